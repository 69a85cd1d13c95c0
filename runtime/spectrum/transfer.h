// How the instrument differs from the one that the model was trained on. `Corrector` undoes it.
// adaptation/drift estimates it with no labels, and adaptation/standards from standards.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/record.h"
#include "spectrum/algebra.h"

namespace libsadapt {

// The part that single channels show.
struct Damage {
  std::vector<size_t> broken;  // stuck, dead and hot channels, rising
  bool clips = false;          // lines clip that did not in training

  bool none() const { return broken.empty() && !clips; }
  bool operator==(const Damage& other) const {
    return broken == other.broken && clips == other.clips;
  }
};

// A spectrum as recorded is the trained instrument's at unit mean, plus `background`, times
// exp(`gain`), widened by `width`, moved by `shift`, times the shot's brightness, plus `dark`.
struct Transfer {
  // Each has a value for every bin, or none has any.
  Floats shift;  // nm
  Floats width;  // the share of its second difference that the spectrum's root has gained
  Floats gain, background;
  float dark = 0;                    // counts
  std::vector<size_t> borders = {};  // the first bins of detectors that have drifted apart
  float fringe_depth = 0;            // the strongest ripple in `gain`, as a share of the light
  float fringe_period = 0;           // in nm, at mid-axis
  Damage damage = {};

  // One that changes nothing, with a value for each bin.
  static Transfer zeros(size_t bins);

  bool fitted() const { return !shift.empty(); }
  bool none() const { return !fitted() && damage.none(); }
  bool same_fit(const Transfer& other) const;

  // Adds `times` the other's fit to this one's, which must be `fitted`.
  void add(const Transfer& other, float times = 1);

  // Saves or loads it, with `prefix` before each name.
  void store(PartRecord& record, const std::string& prefix = "");
};

// A transfer by itself. The record of a generation reads as its transfer too.
Record to_record(Transfer transfer);
Transfer transfer_from(Record record);

}  // namespace libsadapt
