// From an instrument's wavelength axis to the model's. The twin of libsadapt/spectra/axis.py.
#pragma once

#include <cstdint>
#include <vector>

#include "base/floats.h"

namespace libsadapt {

constexpr size_t kMostChannels = 1 << 19;

class Resampler {
 public:
  // `source` is as recorded: it may fall, and its detectors may overlap. `target` rises.
  // Throws unless the source covers 98% of the target.
  Resampler(const std::vector<double>& source, const std::vector<double>& target);

  // The spectrum on the target axis: valid until the next call, and while `recorded` is.
  const float* apply(const float* recorded);

 private:
  // Target channels that lie between successive source channels, and so need no gather.
  struct Run {
    uint32_t target, source, length;
    // From each channel's left source to its right one. 0 copies.
    int32_t right;
  };

  std::vector<Run> runs_;
  Floats share_, resampled_;
};

}  // namespace libsadapt
