// Estimating the transfer from standards that both instruments have recorded.
#pragma once

#include <vector>

#include "adaptation/standards/standard.h"

namespace libsadapt {

struct TransferFit {
  Transfer whole;
  // For each standard, with the gain and the background that the others give. One alone has none.
  std::vector<Transfer> by_others;
};

// Each standard must be `known`. The dark level comes from how its shots differ, and the rest from
// its mean: shift and width as random walks along the axis, and then `fit_light`, in the way
// that brings left-out standards closest.
TransferFit fit_transfer(const Reference& reference, const std::vector<const Standard*>& standards);

// One material's binned spectra: at home, in any unit, and now, in counts.
struct SpectrumPair {
  Floats home, now;
};

// What tells a gain from a background. Each has more to go on than the last, and more to go wrong.
enum class GainFrom {
  kRatio,        // of the two means, which leaves no background to speak of
  kLines,        // the heights of the means' lines above their floors
  kDifferences,  // between the pairs, since a background drops out of them
};

// Gives `transfer` the gain and the background that go with its shift, width and dark level. They
// bring the pairs' mean home exactly.
void fit_light(const Reference& reference, const std::vector<SpectrumPair>& pairs, GainFrom source,
               Transfer& transfer);

}  // namespace libsadapt
