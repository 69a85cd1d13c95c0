#include "adaptation/standards/content_fit.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {
namespace {

// Squared standard errors that the largest of a few analytes' biases reaches by chance.
constexpr double kChance = 4;

// One analyte's weighted sums over the standards, of x: the root found, and y: what it lacks.
struct Sums {
  double w = 0, x = 0, xx = 0, y = 0, xy = 0;

  Sums(const ContentEvidence& evidence, size_t analyte) {
    for (size_t i = analyte; i < evidence.found.size(); i += evidence.analytes) {
      if (std::isnan(evidence.wanted[i]) || !(evidence.deviation[i] > 0)) continue;
      const double found = std::sqrt(std::max(evidence.found[i], 0.f));
      const double wanted = std::sqrt(std::max(evidence.wanted[i], 0.f));
      const double weight = (std::pow(found + wanted, 2) + evidence.deviation[i]) /
                            std::pow(evidence.deviation[i], 2);
      w += weight, x += weight * found, xx += weight * found * found;
      y += weight * (wanted - found), xy += weight * found * (wanted - found);
    }
  }

  double squared_bias() const { return w > 0 ? y * y / w : 0; }
};

}  // namespace

float ContentEvidence::strength() const {
  double sum = 0, count = 0;
  for (size_t k = 0; k < analytes; ++k) {
    const Sums sums(*this, k);
    sum += sums.squared_bias(), count += sums.w > 0;
  }
  return count > 0 ? sum / count : 0;
}

ContentCorrection ContentEvidence::fit(ContentCorrection earlier) const {
  ContentCorrection correction = std::move(earlier);
  correction.offset.resize(analytes, 0), correction.slope.resize(analytes, 1);
  const double shared = strength() - 1;
  for (size_t k = 0; k < analytes; ++k) {
    const Sums s(*this, k);
    if (!(s.w > 0)) continue;
    correction.offset[k] = 0, correction.slope[k] = 1;
    const double signal = std::max(shared, s.squared_bias() - kChance);
    if (!(signal > 0)) continue;
    // At the standards' own level, the prior gives offset and slope half of the bias each.
    const double prior = 2 * s.w / signal;
    const double a = s.w + prior, d = s.xx + prior * (s.xx + 1) / s.w;
    const double determinant = a * d - s.x * s.x;
    correction.offset[k] = (d * s.y - s.x * s.xy) / determinant;
    correction.slope[k] += (a * s.xy - s.x * s.y) / determinant;
  }
  return correction;
}

}  // namespace libsadapt
