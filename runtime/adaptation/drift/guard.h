// Chooses between a fitted drift correction, the one in force, and none.
#pragma once

#include <optional>

#include "adaptation/drift/drift_fit.h"
#include "adaptation/findings.h"

namespace libsadapt {

// The most that a fit may leave of the misfit which it is to explain. It takes a third off what any
// strange material shares.
constexpr float kMostUnexplained = 0.55f;

struct DriftVerdict {
  std::optional<Transfer> transfer;  // empty to keep the one in force
  float misfit;                      // shared by the groups afterwards
  Finding finding;
};

// Takes `fit` one slice further. The last gives the verdict.
std::optional<DriftVerdict> advance_to_verdict(DriftFit& fit, bool guards);

// All the slices at once, for evidence of a few shots. Empty if the guard refuses the fit.
std::optional<Transfer> fit_at_once(DriftEvidence evidence);

}  // namespace libsadapt
