// What spectra can look like on the instrument as trained. `training/reference/fitting.py` fits it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "spectrum/algebra.h"

namespace libsadapt {

// One flag for each bin, or for each channel.
using Flags = std::vector<uint8_t>;

// A run of channels with no gap or mask in it. Filters never reach across its ends.
struct Segment {
  size_t first_channel, channels, first_bin, bins, detector;

  size_t end_channel() const { return first_channel + channels; }
  size_t end_bin() const { return first_bin + bins; }
};

// How the front end turns channels into bins.
struct Binning {
  std::vector<Segment> segments;
  size_t width;        // channels in a bin
  size_t taps;         // channels that a bin's filter reads
  Doubles wavelength;  // each bin's centre, in nm

  size_t channels() const { return segments.back().end_channel(); }
  size_t bins() const { return segments.back().end_bin(); }

  // The usual distance between bins, in nm: between all, or some.
  double step(size_t first = 0, size_t end = SIZE_MAX) const;

  // Where each bin's wavelength plus its `shift` in nm lies, in bins. May be beyond the bin's
  // segment.
  Floats sources(const Floats& shift) const;

  // Raises the flag of every bin that reads `channel`.
  void flag_bins(size_t channel, Flags& bins) const;
};

// root = mean + tolerance * (scores * basis + misfit), where a root is the square root of a
// binned spectrum of unit mean. A bundle with no reference has the binning alone, and rank 0.
struct Reference {
  Binning binning;
  size_t rank;
  Floats mean, tolerance;
  Floats basis;         // [rank, bins], orthonormal
  Floats spread;        // of each score
  float sample_misfit;  // the mean squared misfit that an unseen sample brings
  Floats channel_mean, channel_spread;
  float ceiling;  // where training spectra clipped, or infinity
  // Each bin's light at unit mean, from sample to sample. `measure_variance` works it out.
  Floats variance = {};

  size_t bins() const { return binning.bins(); }
  const float* direction(size_t k) const { return &basis[k * bins()]; }

  // How far `root` is from the mean, in tolerances.
  Floats deviation(const Floats& root) const;

  // Its coordinates in the basis.
  Floats scores(const Floats& deviation) const;

  // What no mixture of the training samples explains of that.
  Floats misfit(const Floats& root) const;

  void measure_variance();

  // The light of the mean at unit mean, with this background and gain, either of which may be
  // empty.
  Floats mean_light(const Floats& background = {}, const Floats& gain = {}) const;
  // The factor by which they raise its total.
  float light_gained(const Floats& background, const Floats& gain) const;

  // Weights whose product with a spectrum is its brightness: 1 for the mean plus `background`.
  // They trust the bins that all samples have alike, as an analyst trusts an internal standard.
  Floats brightness_meter(const Floats& background) const;
};

// The mean of the light above `dark`, which is never quite 0.
float level_of(const Floats& binned, float dark = 0);

// Writes the root of `binned` less `dark`, and returns the level by which it was divided.
float take_root(const float* binned, Floats& root, float dark = 0);

}  // namespace libsadapt
