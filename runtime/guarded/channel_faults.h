// Faults of single channels: pixels that stick, die or run hot, and lines that clip.
#pragma once

#include <cstddef>
#include <vector>

#include "guarded/calibration.h"
#include "guarded/reference.h"

namespace libsadapt::guarded {

// Replaces each run of `broken` channels with a straight line between its neighbours.
void bridge(const Binning& binning, const std::vector<size_t>& broken, float* channels);

// The bins in which bridging is not good enough, because a broken channel lies on a line.
Flags spoilt_bins(const Reference& reference, const std::vector<size_t>& broken);

// Whether `channels` clip lower than the training spectra did. If so, flags the bins that suffer.
bool find_clipping(const Reference& reference, const float* channels, Flags& bins);

// Finds broken channels by how they vary: light changes from shot to shot, and they do not follow.
class ChannelWatch {
 public:
  explicit ChannelWatch(const Reference& reference);

  // Counts one shot, as recorded.
  void add(const float* channels);

  // The channels that are broken now, given those that were. Then starts counting anew.
  std::vector<size_t> review(const std::vector<size_t>& broken);

 private:
  const Reference* reference_;
  Flags broken_in_training_;
  size_t shots_ = 0;
  Floats first_, sum_, squares_;  // of departures from the first shot, which keep their precision
};

}  // namespace libsadapt::guarded
