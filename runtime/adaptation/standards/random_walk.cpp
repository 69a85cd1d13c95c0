#include "adaptation/standards/random_walk.h"

#include <cmath>

namespace libsadapt {
namespace {

constexpr int kHalvings = 10;
// Keeps a field that nothing shows at zero.
constexpr double kRidge = 1e-8;

}  // namespace

Field RandomWalk::fit(const Binning& binning, const Field& precision, const Field& evidence) const {
  const size_t bins = binning.bins();
  Field best(bins);
  double least_cost = INFINITY;
  for (int halvings = 0; halvings < kHalvings; ++halvings) {
    // `stiffness[i]` ties bin i to the one before it.
    Doubles stiffness(bins + 1, std::pow(std::ldexp(largest_step, -halvings), -2));
    stiffness.front() = stiffness.back() = 0;
    for (size_t s = 1; s < binning.segments.size(); ++s) {
      if (binning.segments[s].detector == binning.segments[s - 1].detector) continue;
      stiffness[binning.segments[s].first_bin] = 1 / (jump * jump);
    }
    // Thomas's algorithm. The cost is minus twice the log of the marginal likelihood.
    Field pivot = precision + kRidge, right = evidence;
    double cost = 0;
    for (size_t i = 0; i < bins; ++i) {
      pivot[i] += stiffness[i] + stiffness[i + 1];
      if (i > 0) {
        pivot[i] -= stiffness[i] * stiffness[i] / pivot[i - 1];
        right[i] += stiffness[i] * right[i - 1] / pivot[i - 1];
      }
      cost += std::log(pivot[i] / (i > 0 ? stiffness[i] : 1)) - right[i] * right[i] / pivot[i];
    }
    if (!(cost < least_cost)) continue;
    least_cost = cost;
    double next = 0;
    for (size_t i = bins; i-- > 0;)
      best[i] = next = (right[i] + stiffness[i + 1] * next) / pivot[i];
  }
  return best;
}

}  // namespace libsadapt
