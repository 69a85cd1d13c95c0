#include "adaptation/drift/drift_terms.h"

#include <algorithm>
#include <cmath>

#include "spectrum/continuum.h"

namespace libsadapt {
namespace {

// Of each effect as a whole, in the order of `Effect`. The shift's is in bins.
constexpr float kPriors[] = {8, 2.4f, 0.12f, 0.2f};
constexpr int kShiftDegree = 2, kDegree = 5;

}  // namespace

float DriftTerms::prior(Effect effect, int degree) const {
  return kPriors[effect] * (effect == kShift ? step_ : 1) / ((degree + 1) * (degree + 1));
}

template <typename Shape>
void DriftTerms::add(Effect effect, int as_degree, Shape shape) {
  Floats values(nm_.size(), prior(effect, as_degree));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] *= shape(i) * (effect == kBackground ? floor[i] : 1);
  terms.push_back({effect, std::move(values)});
}

DriftTerms::DriftTerms(const Reference& reference)
    : floor(floor_of(reference.binning, reference.mean)),
      nm_(reference.binning.wavelength),
      step_(reference.binning.step()) {
  for (double nm : nm_) place_.push_back(2 * (nm - nm_.front()) / (nm_.back() - nm_.front()) - 1);
  // Legendre's polynomials, by Bonnet's recursion.
  Doubles lower(nm_.size()), polynomial(nm_.size(), 1);
  const auto legendre = [&](size_t i) { return polynomial[i]; };
  for (int degree = 0; degree <= kDegree; ++degree, polynomial.swap(lower)) {
    if (degree == 0) add(kWidth, degree, legendre);
    if (degree <= kShiftDegree) add(kShift, degree, legendre);
    for (Effect effect : {kGain, kBackground}) add(effect, degree, legendre);
    for (size_t i = 0; i < lower.size(); ++i) {
      lower[i] = ((2 * degree + 1) * place_[i] * polynomial[i] - degree * lower[i]) / (degree + 1);
    }
  }
}

// A jump is as likely as a tilt, and a stretch or a ripple as a bow.
void DriftTerms::add_border(size_t first) {
  for (Effect effect : {kShift, kGain, kBackground})
    add(effect, 1, [&](size_t i) { return i >= first; });
  add(kShift, 2, [&](size_t i) { return std::max(place_[i] - place_[first], 0.0); });
  borders_.insert(std::upper_bound(borders_.begin(), borders_.end(), first), first);
}

void DriftTerms::add_fringe(const Doubles& phase) {
  const size_t first = terms.size();
  for (int degree : {0, 1}) {
    for (double turn : {0.0, M_PI / 2}) {
      add(kGain, 2, [&](size_t i) { return std::sin(phase[i] + turn) * (degree ? place_[i] : 1); });
    }
  }
  const size_t i = std::lower_bound(place_.begin(), place_.end(), 0) - place_.begin();
  terms[first].period = 2 * M_PI * std::abs((nm_[i] - nm_[i - 1]) / (phase[i] - phase[i - 1]));
}

Transfer DriftTerms::drift() const {
  std::vector<Floats> effects(kEffects, Floats(nm_.size()));
  for (const Term& term : terms) add_scaled(effects[term.effect], term.coefficient, term.shape);
  // Sharpening by more would amplify noise beyond use.
  const float widest = kSignificant * prior(kWidth, 0);
  for (float& width : effects[kWidth]) width = std::clamp(width, -widest, widest);
  Transfer drift{effects[kShift],      effects[kWidth],   effects[kGain],
                 effects[kBackground], effects[kDark][0], borders_};
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    if (term->period == 0) continue;
    const float depth = prior(kGain, 2) * std::hypot(term[0].coefficient, term[1].coefficient);
    if (depth > drift.fringe_depth) drift.fringe_depth = depth, drift.fringe_period = term->period;
  }
  return drift;
}

}  // namespace libsadapt
