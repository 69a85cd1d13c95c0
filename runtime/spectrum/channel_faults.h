// Faults of single channels: pixels that stick, die or run hot, and lines that clip.
#pragma once

#include <cstddef>
#include <vector>

#include "spectrum/reference.h"
#include "spectrum/transfer.h"

namespace libsadapt {

// Replaces each run of `broken` channels with a straight line between its neighbours.
void bridge(const Binning& binning, const std::vector<size_t>& broken, float* channels);

// The bins in which bridging is not good enough, because a broken channel lies on a line.
Flags spoilt_bins(const Reference& reference, const std::vector<size_t>& broken);

// Whether `channels` clip lower than the training spectra did. If so, flags the bins that suffer.
bool find_clipping(const Reference& reference, const float* channels, Flags& bins);

}  // namespace libsadapt
