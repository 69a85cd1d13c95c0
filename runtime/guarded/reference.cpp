#include "guarded/reference.h"

#include <algorithm>
#include <cmath>

namespace libsadapt::guarded {

double Binning::step() const {
  Floats steps;
  for (size_t i = 1; i < bins(); ++i) steps.push_back(wavelength[i] - wavelength[i - 1]);
  return median(steps);
}

Floats Binning::sources(const Floats& shift) const {
  Floats source(bins());
  for (const Run& run : runs) {
    if (run.end_bin - run.first_bin == 1) {
      source[run.first_bin] = run.first_bin;
      continue;
    }
    size_t left = run.first_bin;
    for (size_t i = run.first_bin; i < run.end_bin; ++i) {
      const double wanted = wavelength[i] + shift[i];
      while (left + 2 < run.end_bin && wavelength[left + 1] <= wanted) ++left;
      while (left > run.first_bin && wavelength[left] > wanted) --left;
      source[i] = left + (wanted - wavelength[left]) / (wavelength[left + 1] - wavelength[left]);
    }
  }
  return source;
}

void Binning::flag_bins(size_t channel, Flags& bins) const {
  const auto ends_after = [](size_t c, const Run& run) { return c < run.end_channel; };
  const Run& run = *std::upper_bound(runs.begin(), runs.end(), channel, ends_after);
  const size_t within = channel - run.first_channel, margin = (taps - width) / 2;
  const size_t first = run.first_bin + (within - std::min(within, margin)) / width;
  const size_t end = std::min(run.end_bin, run.first_bin + (within + margin) / width + 1);
  std::fill(bins.begin() + first, bins.begin() + end, 1);
}

Floats Reference::misfit(const Floats& root) const {
  Floats rest(bins());
  for (size_t i = 0; i < rest.size(); ++i) rest[i] = (root[i] - mean[i]) / tolerance[i];
  for (size_t k = 0; k < rank; ++k) {
    add_scaled(rest.data(), -dot(rest.data(), direction(k), bins()), direction(k), bins());
  }
  return rest;
}

float take_root(const float* binned, Floats& root) {
  const size_t bins = root.size();
  float* out = root.data();
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < bins; ++i) {
    out[i] = 0.5f * (binned[i] + std::abs(binned[i]));
    sum += out[i];
  }
  const float level = sum / bins, scale = std::isnormal(level) ? 1 / level : 0;
#pragma omp simd
  for (size_t i = 0; i < bins; ++i) out[i] = std::sqrt(out[i] * scale);
  return level;
}

}  // namespace libsadapt::guarded
