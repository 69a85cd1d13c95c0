// Fitting a drift to the mean root of recent spectra, with no labels and no class balance.
#pragma once

#include <array>
#include <optional>

#include "adaptation/drift/drift_terms.h"
#include "adaptation/drift/misfit.h"

namespace libsadapt {

// Gauss-Newton over the drift's terms and the samples' scores together, so that what a mixture of
// samples can explain is not blamed on the instrument. Bins that fit badly lose their weight.
// A fit never starts from an earlier drift, so errors cannot pile up.
class DriftFit {
 public:
  explicit DriftFit(DriftEvidence evidence)
      : reference_(evidence.reference), evidence_(std::move(evidence)) {}

  // Works for a few milliseconds. Returns whether there is more to do.
  bool advance();

  const DriftEvidence& evidence() const { return evidence_; }
  // What standards showed, and the drift since.
  Transfer transfer() const;

  // Whether the response and the dark level keep within what their priors allow.
  bool plausible() const;

 private:
  void start();
  void linearise(const Transfer& transfer);
  bool step();
  bool add_term();
  // By how much it would lower chi-squared, and its bin.
  std::pair<double, size_t> best_border() const;

  const Reference& reference_;
  const DriftEvidence evidence_;
  float dark_guess_ = 0, light_ = 0;  // in counts; the second is the mean above the first
  DriftTerms terms_{reference_};
  Doubles scores_ = Doubles(reference_.rank);  // in their own standard deviations
  int steps_ = 0;
  bool settled_ = false, seeks_term_ = false;

  // The weighted linear problem: a row of `jacobian_` for each term, then one for each score.
  std::array<Floats, kEffects> sensitivity_;
  Floats jacobian_, residual_;
  std::optional<Cholesky> normal_;
};

}  // namespace libsadapt
