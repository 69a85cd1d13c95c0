#include "core/calibration.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace libsadapt {

Corrector::Corrector(const FrontEnd& front_end, const Calibration& calibration)
    : bins_(front_end.bins()) {
  const auto& [shift, gain, broken] = calibration;
  require(shift.size() == gain.size() && (shift.empty() || shift.size() == bins_),
          "the calibration has another number of bins than the model");
  require(std::is_sorted(broken.begin(), broken.end()), "the broken channels are out of order");
  for (Floats& weights : weights_) weights.resize(shift.size());
  for (const Segment& segment : front_end.segments()) {
    plan_repair(segment, broken);
    if (!shift.empty()) plan_warp(segment, calibration);
  }
}

void Corrector::plan_repair(const Segment& segment, const std::vector<uint32_t>& broken) {
  const size_t low = segment.first_channel, high = low + segment.channels;
  auto next = std::lower_bound(broken.begin(), broken.end(), low);
  while (next != broken.end() && *next < high) {
    const size_t first = *next;
    size_t end = first;
    for (; next != broken.end() && *next <= end && *next < high; ++next) end = *next + 1;
    if (first == low && end == high) continue;
    bridges_.push_back({first, end, first > low ? first - 1 : end, end < high ? end : first - 1});
  }
}

void Corrector::plan_warp(const Segment& segment, const Calibration& calibration) {
  const ptrdiff_t low = segment.first_bin, high = low + segment.bins - 1;
  for (ptrdiff_t bin = low; bin <= high; ++bin) {
    const float shift = calibration.shift[bin], gain = calibration.gain[bin];
    require(std::abs(shift) < bins_ && std::isfinite(gain), "the calibration is out of range");
    const float whole = std::floor(shift), t = shift - whole;
    // Catmull-Rom.
    weights_[0][bin] = gain * t * (t * (2 - t) - 1) / 2;
    weights_[1][bin] = gain * (t * t * (3 * t - 5) + 2) / 2;
    weights_[2][bin] = gain * t * (t * (4 - 3 * t) + 1) / 2;
    weights_[3][bin] = gain * t * t * (t - 1) / 2;
    const ptrdiff_t offset = static_cast<ptrdiff_t>(whole) - 1;
    const bool inside = bin + offset >= low && bin + offset + 3 <= high;
    if (bin == low || runs_.back().offset != offset || runs_.back().inside != inside) {
      runs_.push_back({bin, bin, offset, low, high, inside});
    }
    ++runs_.back().end;
  }
}

void Corrector::repair(float* channels) const {
  for (const auto& [first, end, left, right] : bridges_) {
    const float from = channels[left], rise = (channels[right] - from) / (end - first + 1);
    for (size_t i = first; i < end; ++i) channels[i] = from + rise * (i - first + 1);
  }
}

void Corrector::apply(const float* binned, float* calibrated) const {
  if (runs_.empty()) std::copy_n(binned, bins_, calibrated);
  const float *w0 = weights_[0].data(), *w1 = weights_[1].data();
  const float *w2 = weights_[2].data(), *w3 = weights_[3].data();
  for (const Run& run : runs_) {
    const ptrdiff_t end = run.end, offset = run.offset;
    if (run.inside) {
#pragma omp simd
      for (ptrdiff_t i = run.first; i < end; ++i) {
        const float* at = binned + (i + offset);
        calibrated[i] = w0[i] * at[0] + w1[i] * at[1] + w2[i] * at[2] + w3[i] * at[3];
      }
      continue;
    }
    for (ptrdiff_t i = run.first; i < end; ++i) {
      const auto at = [&](int k) { return binned[std::clamp(i + offset + k, run.low, run.high)]; };
      calibrated[i] = w0[i] * at(0) + w1[i] * at(1) + w2[i] * at(2) + w3[i] * at(3);
    }
  }
}

}  // namespace libsadapt
