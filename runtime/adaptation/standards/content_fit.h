// Correcting the contents by certificates.
#pragma once

#include "model/model.h"

namespace libsadapt {

// The tables are [standards, analytes], and `wanted` is NaN where a certificate is silent.
struct ContentEvidence {
  size_t analytes;
  Floats found, wanted, deviation;

  // The analytes' mean squared bias, each over all standards and in its standard errors.
  float strength() const;

  // Bayesian lines, whose prior is as wide as the biases show it to be (empirical Bayes). So a bias
  // that chance could explain is corrected little, and a plain one fully. An analyte that no
  // certificate gives keeps its line in `earlier`.
  ContentCorrection fit(ContentCorrection earlier = {}) const;
};

}  // namespace libsadapt
