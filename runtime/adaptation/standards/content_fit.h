// Correcting the contents by certificates.
#pragma once

#include "adaptation/standards/check.h"

namespace libsadapt {

// What the standards say of each analyte's bias.
class ContentEvidence {
 public:
  // Of all, or of all but standard `out`.
  ContentEvidence(const StandardLibrary& library, const std::vector<CheckedStandard>& results,
                  size_t out = SIZE_MAX);

  // The analytes' mean squared bias, each over all standards and in its standard errors.
  float strength() const;

  // Bayesian lines, whose prior is as wide as the biases show it to be (empirical Bayes). So a bias
  // that chance could explain is corrected little, and a plain one fully. An analyte that no
  // certificate gives keeps its line in `earlier`.
  ContentCorrection fit(ContentCorrection earlier = {}) const;

 private:
  // One analyte's weighted sums over the standards, of x: the root found, and y: what it lacks.
  struct Sums {
    double w = 0, x = 0, xx = 0, y = 0, xy = 0;

    double squared_bias() const { return w > 0 ? y * y / w : 0; }
  };

  std::vector<Sums> sums_;
};

}  // namespace libsadapt
