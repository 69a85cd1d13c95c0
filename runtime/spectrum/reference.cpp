#include "spectrum/reference.h"

#include <algorithm>
#include <cmath>

#include "base/lanes.h"

namespace libsadapt {

double Binning::step(size_t first, size_t end) const {
  Floats steps;
  end = std::min(end, bins());
  for (size_t i = first + 1; i < end; ++i) steps.push_back(wavelength[i] - wavelength[i - 1]);
  return median(steps);
}

Floats Binning::sources(const Floats& shift) const {
  Floats source(bins());
  for (const Segment& segment : segments) {
    if (segment.end_bin() - segment.first_bin == 1) {
      source[segment.first_bin] = segment.first_bin;
      continue;
    }
    size_t left = segment.first_bin;
    for (size_t i = segment.first_bin; i < segment.end_bin(); ++i) {
      const double wanted = wavelength[i] + shift[i];
      while (left + 2 < segment.end_bin() && wavelength[left + 1] <= wanted) ++left;
      while (left > segment.first_bin && wavelength[left] > wanted) --left;
      source[i] = left + (wanted - wavelength[left]) / (wavelength[left + 1] - wavelength[left]);
    }
  }
  return source;
}

void Binning::flag_bins(size_t channel, Flags& bins) const {
  const auto ends_after = [](size_t c, const Segment& segment) {
    return c < segment.end_channel();
  };
  const Segment& segment = *std::upper_bound(segments.begin(), segments.end(), channel, ends_after);
  const size_t within = channel - segment.first_channel, margin = (taps - width) / 2;
  const size_t first = segment.first_bin + (within - std::min(within, margin)) / width;
  const size_t end = std::min(segment.end_bin(), segment.first_bin + (within + margin) / width + 1);
  std::fill(bins.begin() + first, bins.begin() + end, 1);
}

Floats Reference::deviation(const Floats& root) const {
  Floats apart(bins());
  const auto tolerances = [](auto value, auto usual, auto unit) { return (value - usual) / unit; };
  map_lanes(apart.data(), root.size(), tolerances, root.data(), mean.data(), tolerance.data());
  return apart;
}

Floats Reference::scores(const Floats& deviation) const {
  Floats all(rank);
  multiply_rows(direction(0), rank, deviation.data(), bins(), all.data());
  return all;
}

Floats Reference::misfit(const Floats& root) const {
  Floats rest = deviation(root);
  const Floats explained = scores(rest);
  for (size_t k = 0; k < rank; ++k) add_scaled(rest.data(), -explained[k], direction(k), bins());
  return rest;
}

void Reference::measure_variance() {
  variance.assign(bins(), 1);
  for (size_t k = 0; k < rank; ++k) {
    for (size_t i = 0; i < bins(); ++i) variance[i] += std::pow(spread[k] * direction(k)[i], 2.f);
  }
  for (size_t i = 0; i < bins(); ++i) {
    const float of_root = variance[i] * tolerance[i] * tolerance[i];
    variance[i] = of_root * (4 * mean[i] * mean[i] + 2 * of_root);
  }
}

Floats Reference::mean_light(const Floats& background, const Floats& gain) const {
  constexpr float kLeast = 1e-3f;
  Floats light(bins());
  for (size_t i = 0; i < bins(); ++i) {
    light[i] = std::max(mean[i] * mean[i] + (background.empty() ? 0 : background[i]), kLeast);
    if (!gain.empty()) light[i] *= std::exp(gain[i]);
  }
  return light;
}

float Reference::light_gained(const Floats& background, const Floats& gain) const {
  return total(mean_light(background, gain)) / total(mean_light());
}

Floats Reference::brightness_meter(const Floats& background) const {
  // No bin is steadier than this share of its light, or a few would decide.
  constexpr float kSteadiest = 0.2f;
  Floats weights = mean_light(background);
  double usual = 0;
  for (size_t i = 0; i < bins(); ++i) {
    const float light = weights[i];
    weights[i] = light / (variance[i] + kSteadiest * kSteadiest * light * light);
    usual += weights[i] * light;
  }
  return scaled(std::move(weights), 1 / usual);
}

static float level_of(const float* binned, size_t bins, float dark) {
  const auto light = [dark](auto count) { return positive(count - dark); };
  return std::max(sum_lanes(bins, light, binned) / bins, 1e-30f);
}

float level_of(const Floats& binned, float dark) {
  return level_of(binned.data(), binned.size(), dark);
}

float take_root(const float* binned, Floats& root, float dark) {
  const float level = level_of(binned, root.size(), dark), scale = 1 / level;
  const auto rooted = [=](auto count) { return root_of(positive(count - dark) * scale); };
  map_lanes(root.data(), root.size(), rooted, binned);
  return level;
}

}  // namespace libsadapt
