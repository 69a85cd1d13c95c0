// What a generation knows of its instrument's drift, and how that is undone.
#pragma once

#include <cstdint>
#include <vector>

#include "base/floats.h"
#include "core/front_end.h"

namespace libsadapt {

struct Calibration {
  // Calibrated bin j is gain[j] times the binned spectrum at j + shift[j]. Both are empty, or
  // both have a value for each bin.
  Floats shift, gain;
  // Channels that are not believed, rising.
  std::vector<uint32_t> broken;
};

// A calibration, laid out to be applied quickly.
class Corrector {
 public:
  // Throws if the calibration does not fit the front end.
  Corrector(const FrontEnd& front_end, const Calibration& calibration);

  bool masks() const { return !bridges_.empty(); }

  // Draws a straight line across each run of broken channels.
  void repair(float* channels) const;

  // Warps by cubic interpolation within each segment, and applies the gain.
  void apply(const float* binned, float* calibrated) const;

 private:
  struct Bridge {
    size_t first, end, left, right;
  };
  // Bins whose four sources begin `offset` from themselves, in a segment from `low` to `high`.
  struct Run {
    ptrdiff_t first, end, offset, low, high;
    bool inside;
  };

  void plan_repair(const Segment& segment, const std::vector<uint32_t>& broken);
  void plan_warp(const Segment& segment, const Calibration& calibration);

  size_t bins_;
  std::vector<Bridge> bridges_;
  std::vector<Run> runs_;
  Floats weights_[4];
};

}  // namespace libsadapt
