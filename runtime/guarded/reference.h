// What rocks can look like on the instrument as trained. `training/reference.py` fits it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "guarded/algebra.h"

namespace libsadapt::guarded {

// One flag for each bin, or for each channel.
using Flags = std::vector<uint8_t>;

// A run of channels with no gap in it, and its bins. Filters never reach across its ends.
struct Run {
  size_t first_channel, end_channel, first_bin, end_bin;
};

// How the front end turns channels into bins.
struct Binning {
  std::vector<Run> runs;
  size_t width;        // channels in a bin
  size_t taps;         // channels that a bin's filter reads
  Doubles wavelength;  // each bin's centre, in nm

  size_t channels() const { return runs.back().end_channel; }
  size_t bins() const { return runs.back().end_bin; }

  // The usual distance between bins, in nm.
  double step() const;

  // Where each bin's wavelength plus its `shift` in nm lies, in bins. May be beyond the bin's run.
  Floats sources(const Floats& shift) const;

  // Raises the flag of every bin that reads `channel`.
  void flag_bins(size_t channel, Flags& bins) const;
};

// root = mean + tolerance * (scores * basis + misfit), where a root is the square root of a
// binned spectrum of unit mean. The arrays belong to the bundle.
struct Reference {
  Binning binning;
  size_t rank;
  const float* mean;
  const float* tolerance;
  const float* basis;   // [rank, bins], orthonormal
  const float* spread;  // of each score
  float rock_misfit;    // the mean squared misfit that an unseen sample brings
  const float* channel_mean;
  const float* channel_spread;
  float ceiling;  // where training spectra clipped, or infinity

  size_t bins() const { return binning.bins(); }
  const float* direction(size_t k) const { return basis + k * bins(); }

  // What no mixture of the training rocks explains of `root`, in tolerances.
  Floats misfit(const Floats& root) const;
};

// Writes the root of `binned`, and returns the mean by which it was divided.
float take_root(const float* binned, Floats& root);

}  // namespace libsadapt::guarded
