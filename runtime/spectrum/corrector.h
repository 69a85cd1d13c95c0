// Undoing a transfer: from a spectrum as recorded to what the trained instrument would give.
#pragma once

#include <cstddef>
#include <vector>

#include "spectrum/interpolation.h"
#include "spectrum/transfer.h"

namespace libsadapt {

// Bins with nothing to go on (shifted off a detector, on a broken channel's line, or clipped) are
// filled with what the reference expects, given all the other bins.
class Corrector {
 public:
  // Throws if the transfer does not fit the reference, or is not finite.
  Corrector(const Reference& reference, const Transfer& transfer);

  const Damage& damage() const { return damage_; }
  // To be taken off the counts before their root.
  float dark() const { return dark_; }
  bool masks() const { return !damage_.broken.empty(); }
  bool clips() const { return damage_.clips; }

  // Makes `apply` cheaper where few bins are lost, at the cost of many calls to it.
  void tabulate();

  // Draws a straight line across each run of broken channels.
  void repair(float* channels) const;

  // From a binned spectrum as recorded, to `home`, with about as much light. `clipped` flags bins
  // as recorded, and may be empty.
  void bring_home(const Floats& binned, const Flags& clipped, Floats& home) const;

  // The same for a root, in place. Returns the factor by which it was scaled at the end.
  float apply(Floats& root, const Flags& clipped) const;

  // The first step of that, for a `fitted` transfer: undoes the shift and the width.
  void move(Floats& root) const;

  // The corrected bins that the last `apply` filled.
  const std::vector<size_t>& filled() const { return filled_; }

 private:
  void prepare_taps(const Transfer& transfer);
  void find_lost_bins(const Transfer& transfer);
  bool reads(size_t bin, const Flags& recorded) const;
  Doubles loadings(size_t bin) const;
  void leave_out(size_t bin, Doubles& precision) const;
  float relight(Floats& root, float light) const;
  void fill(Floats& root) const;

  const Reference* reference_;
  Damage damage_;
  Floats source_;  // where each corrected bin lies among the recorded ones
  Interpolation<6> unshift_;
  Floats width_, scale_, background_, meter_;
  float dark_, light_gained_ = 1;
  Flags lost_;
  size_t lost_count_ = 0;
  Doubles precision_;    // of the scores, given every bin but the lost ones
  Floats fill_weights_;  // [lost bins, bins], from the other bins' deviations to each one's

  // Scratch.
  mutable std::vector<size_t> filled_;
  mutable Floats work_;
};

}  // namespace libsadapt
