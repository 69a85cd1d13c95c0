#include "spectrum/front_end.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/lanes.h"
#include "spectrum/continuum.h"
#include "spectrum/resampler.h"

namespace libsadapt {
namespace {

constexpr size_t kClippedChannels = 3;
constexpr size_t kMostTaps = 4096;

struct Extent {
  float least, most, sum;
};

float most_of(Lanes lanes) {
  float most = lanes[0];
  for (size_t lane = 1; lane < kLanes; ++lane) most = std::max(most, lanes[lane]);
  return most;
}

Extent measure(const float* values, size_t count) {
  // Two sets of accumulators hide the latency of each.
  Lanes least[2], most[2], sum[2] = {};
  least[0] = least[1] = most[0] = most[1] = splat(values[0]);
  const float* const end = values + count;
  for (size_t turns = count / kQuad; turns > 0; --turns, values += kQuad) {
    const Quad quad = load_quad(values);
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) {
      const Lanes here = quad.val[n];
      least[n % 2] = lesser(least[n % 2], here);
      most[n % 2] = greater(most[n % 2], here);
      sum[n % 2] += here;
    }
  }
  Extent extent{-most_of(-lesser(least[0], least[1])), most_of(greater(most[0], most[1])),
                sum_of(sum[0] + sum[1])};
  for (; values != end; ++values) {
    extent = {std::min(extent.least, *values), std::max(extent.most, *values),
              extent.sum + *values};
  }
  return extent;
}

struct Roughness {
  float most, steps;
};

// The most of `count + 1` values, and the sum of the steps between them.
Roughness measure_steps(const float* values, size_t count) {
  Lanes most[2] = {splat(values[0]), splat(values[0])}, steps[2] = {};
  const float *next = values + 1, *const end = next + count;
#pragma GCC unroll 4
  for (size_t turns = count / kQuad; turns > 0; --turns, values += kQuad, next += kQuad) {
    const Quad before = load_quad(values), here = load_quad(next);
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) {
      most[n % 2] = greater(most[n % 2], here.val[n]);
      steps[n % 2] += distance(here.val[n], before.val[n]);
    }
  }
  Roughness found{most_of(greater(most[0], most[1])), sum_of(steps[0] + steps[1])};
  for (; next != end; ++next) {
    found = {std::max(found.most, *next), found.steps + std::abs(*next - next[-1])};
  }
  return found;
}

size_t count_equal(const float* values, size_t count, float wanted) {
  uint32_t found = 0;
#pragma omp simd reduction(+ : found)
  for (size_t i = 0; i < count; ++i) found += values[i] == wanted;
  return found;
}

// `registers` of bins, whose windows begin `stride` apart and are `length` taps long. A `kLength`
// that is not 0 is the same as that, and lets the taps stay in registers.
template <size_t kLength>
void filter_lanes(const float* __restrict window, size_t stride, const float* __restrict taps,
                  size_t length, float* __restrict binned, size_t registers) {
  for (; registers > 0; --registers, binned += kLanes) {
    Lanes sums[kLanes];
#pragma GCC unroll 8
    for (size_t bin = 0; bin < kLanes; ++bin, window += stride) {
      constexpr size_t kAtOnce = kLength >= kQuad ? kQuad : kLanes;
      if constexpr (kAtOnce == kQuad) {
        const Quad a = load_quad(window), b = load_quad(taps);
        sums[bin] =
            a.val[0] * b.val[0] + a.val[1] * b.val[1] + a.val[2] * b.val[2] + a.val[3] * b.val[3];
      } else {
        sums[bin] = load(taps) * load(window);
      }
#pragma GCC unroll 6
      for (size_t tap = kAtOnce; tap < (kLength ? kLength : length); tap += kLanes) {
        sums[bin] += load(taps + tap) * load(window + tap);
      }
    }
    store(binned, totals(sums));
  }
}

// By the taps' length in registers.
constexpr decltype(&filter_lanes<0>) kFilters[] = {
    filter_lanes<0>,          filter_lanes<kLanes>,     filter_lanes<2 * kLanes>,
    filter_lanes<3 * kLanes>, filter_lanes<4 * kLanes>, filter_lanes<5 * kLanes>,
    filter_lanes<6 * kLanes>};

}  // namespace

FrontEnd::FrontEnd(const Bundle& bundle) {
  const Json& settings = bundle.settings("front_end");
  const Json& preparation = member(settings, "preparation");
  const size_t channels = integer(settings, "channels", 2, kMostChannels);
  wavelength_ = bundle.doubles("wavelength.f64", channels);
  for (size_t i = 1; i < channels; ++i) {
    require(wavelength_[i] > wavelength_[i - 1], "the model's wavelengths do not rise");
  }
  bin_width_ = integer(settings, "bin_width", 1, kMostTaps);
  const size_t taps = integer(settings, "taps", bin_width_, kMostTaps);
  margin_ = (taps - bin_width_) / 2;
  taps_ = bundle.floats("taps.f32", taps);
  taps_.resize((taps + kLanes - 1) / kLanes * kLanes);
  baseline_reach_ = integer(settings, "baseline_reach", 0, kMostChannels);
  weak_below_ = number(settings, "weak_below");
  noise_stretches_ = integer(settings, "noise_stretches", 1, channels - 1);
  root_ = text(preparation, "normalisation") == "root";
  by_detector_ = flag(preparation, "by_detector");
  per_spot_ = flag(preparation, "per_spot");
  drop_first_ = integer(preparation, "drop_first", 0, INT32_MAX);
  const bool clips = !member(preparation, "saturation").is_null();
  saturation_ = clips ? number(preparation, "saturation") : INFINITY;

  size_t channel = 0, bin = 0;
  for (const Json& listed : member(settings, "segments")) {
    const size_t length = integer(listed, "channels", 1, channels - channel);
    const size_t detector = integer(listed, "detector", 0, channels);
    const size_t bins = (length + bin_width_ - 1) / bin_width_;
    if (groups_.empty() || (by_detector_ && detector != segments_.back().detector)) {
      groups_.emplace_back(bin, bin);
    }
    segments_.push_back({channel, length, bin, bins, detector});
    channel += length;
    groups_.back().second = bin += bins;
  }
  require(channel == channels, "the model's segments do not add up to its channels");
}

Binning FrontEnd::binning() const {
  Binning binning{segments_, bin_width_, bin_width_ + 2 * margin_, {}};
  for (const Segment& segment : segments_) {
    const double* nm = &wavelength_[segment.first_channel];
    const size_t last = segment.channels - 1;
    for (size_t start = 0; start <= last; start += bin_width_) {
      const size_t below = start + (bin_width_ - 1) / 2, above = start + bin_width_ / 2;
      binning.wavelength.push_back((nm[std::min(below, last)] + nm[std::min(above, last)]) / 2);
    }
  }
  return binning;
}

Status FrontEnd::bin(const float* channels, float* binned) {
  Roughness raw{channels[0], 0};
  // The mean step between channels, in the quietest stretch that is not dead.
  float noise = INFINITY;
  // From the first to the last stretch that reaches `raw.most`.
  size_t top_first = 0, top_end = 1;
  for (size_t n = 1, first = 0; n <= noise_stretches_; ++n) {
    const size_t steps = n * (this->channels() - 1) / noise_stretches_ - first;
    const Roughness part = measure_steps(channels + first, steps);
    if (part.most > raw.most) top_first = first;
    if (part.most >= raw.most) top_end = first + steps + 1;
    raw = {std::max(raw.most, part.most), raw.steps + part.steps};
    if (part.steps > 0) noise = std::min(noise, part.steps / steps);
    first += steps;
  }
  if (!std::isfinite(raw.steps)) return Status::kNonFinite;
  for (const Segment& segment : segments_) {
    float* bins = binned + segment.first_bin;
    filter(segment, channels + segment.first_channel, bins);
    if (baseline_reach_)
      subtract_rolling_minimum(bins, segment.bins, baseline_reach_, minima_, bins);
  }
  const Extent lines = measure(binned, bins());
  if (!std::isfinite(raw.steps + lines.sum)) return Status::kNonFinite;
  if (raw.steps == 0 || lines.least == lines.most) return Status::kFlat;
  if (lines.most - lines.sum / bins() < weak_below_ * noise) return Status::kWeak;
  if (raw.most >= saturation_ ||
      count_equal(channels + top_first, top_end - top_first, raw.most) >= kClippedChannels) {
    return Status::kSaturated;
  }
  return Status::kOk;
}

void FrontEnd::filter(const Segment& segment, const float* channels, float* binned) const {
  const size_t width = bin_width_, length = taps_.size();
  // The bins before this one read nothing past the segment's end.
  const size_t reach = segment.channels + margin_;
  const size_t inner_end =
      std::min(segment.bins, reach < length ? 0 : (reach - length) / width + 1);
  for (size_t bin = 0; bin < segment.bins;) {
    const size_t start = bin * width;
    if (start >= margin_ && bin + kLanes <= inner_end) {
      const size_t registers = (inner_end - bin) / kLanes;
      kFilters[length / kLanes < std::size(kFilters) ? length / kLanes : 0](
          channels + start - margin_, width, taps_.data(), length, binned + bin, registers);
      bin += registers * kLanes;
      continue;
    }
    float sum = 0;
    for (size_t tap = 0; tap < length; ++tap) {
      const size_t channel = std::max(start + tap, margin_) - margin_;
      sum += taps_[tap] * channels[std::min(channel, segment.channels - 1)];
    }
    binned[bin++] = sum;
  }
}

void FrontEnd::normalise(float* spectrum) const {
  for (const auto& [first, end] : groups_) {
    float* values = spectrum + first;
    const size_t count = end - first;
    if (root_) {
      const float area = sum_lanes(count, [](auto x) { return positive(x); }, values);
      const float scale = area > 0 ? 1 / (area * groups_.size()) : 1;
      map_lanes(values, count, [=](auto x) { return root_of(positive(x) * scale); }, values);
    } else {
      const Extent extent = measure(values, count);
      const float scale = extent.most > extent.least ? 1 / (extent.most - extent.least) : 1;
      map_lanes(values, count, [=](auto x) { return (x - extent.least) * scale; }, values);
    }
  }
}

}  // namespace libsadapt
