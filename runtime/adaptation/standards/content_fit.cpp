#include "adaptation/standards/content_fit.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {

// Squared standard errors that the largest of a few analytes' biases reaches by chance.
constexpr double kChance = 4;

ContentEvidence::ContentEvidence(const StandardLibrary& library,
                                 const std::vector<CheckedStandard>& results, size_t out)
    : sums_(library.errors.size()) {
  for (size_t standard = 0; standard < results.size(); ++standard) {
    for (const Comparison& each : results[standard].analytes) {
      const double deviation = each.reach_of_mean / library.deviations_in_reach();
      if (standard == out || !(deviation > 0)) continue;
      const double found = std::sqrt(std::max(each.found, 0.f));
      const double wanted = std::sqrt(std::max(each.certified, 0.f));
      const double weight = (std::pow(found + wanted, 2) + deviation) / std::pow(deviation, 2);
      Sums& s = sums_[each.analyte];
      s.w += weight, s.x += weight * found, s.xx += weight * found * found;
      s.y += weight * (wanted - found), s.xy += weight * found * (wanted - found);
    }
  }
}

float ContentEvidence::strength() const {
  double sum = 0, count = 0;
  for (const Sums& s : sums_) sum += s.squared_bias(), count += s.w > 0;
  return count > 0 ? sum / count : 0;
}

ContentCorrection ContentEvidence::fit(ContentCorrection earlier) const {
  ContentCorrection correction = std::move(earlier);
  correction.offset.resize(sums_.size(), 0), correction.slope.resize(sums_.size(), 1);
  const double shared = strength() - 1;
  for (size_t k = 0; k < sums_.size(); ++k) {
    const Sums& s = sums_[k];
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
