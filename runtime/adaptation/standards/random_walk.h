// A quantity that wanders along the axis, estimated from noisy observations of it.
#pragma once

#include <valarray>

#include "spectrum/reference.h"

namespace libsadapt {

// A value for each bin.
using Field = std::valarray<double>;

// The prior, as standard deviations.
struct RandomWalk {
  double largest_step;  // from one bin to the next
  double jump;          // from one detector to the next

  // The posterior mean (Whittaker's smoother), for the step with the greatest marginal likelihood.
  // `precision` is each observation's, and `evidence` the observation times that.
  Field fit(const Binning& binning, const Field& precision, const Field& evidence) const;
};

}  // namespace libsadapt
