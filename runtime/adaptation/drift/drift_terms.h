// A drift as a sum of shapes, each scaled so that its coefficient has a standard normal prior.
#pragma once

#include "spectrum/reference.h"
#include "spectrum/transfer.h"

namespace libsadapt {

enum Effect { kShift, kGain, kBackground, kWidth, kDark, kEffects };

// So many standard deviations are no chance.
constexpr float kSignificant = 5;

struct Term {
  Effect effect;
  Floats shape;
  double coefficient = 0;
  float period = 0;  // in nm at mid-axis, for the first term of a fringe
};

// Starts with smooth terms alone. Borders and fringes are added as the spectra call for them.
class DriftTerms {
 public:
  explicit DriftTerms(const Reference& reference);

  // The standard deviation of an effect's Legendre coefficient of this degree.
  float prior(Effect effect, int degree) const;

  // Lets the bins from `first` on shift, stretch and respond on their own.
  void add_border(size_t first);

  // Lets the gain ripple with this phase, at a depth that may change along the axis.
  void add_fringe(const Doubles& phase);

  Transfer drift() const;

  std::vector<Term> terms;
  // The root of the light beneath the lines. A background is counted in it.
  const Floats floor;

 private:
  template <typename Shape>
  void add(Effect effect, int as_degree, Shape shape);

  const Doubles& nm_;
  const float step_;
  Doubles place_;  // each bin's wavelength, from -1 to 1
  std::vector<size_t> borders_;
};

}  // namespace libsadapt
