// The coarse search that starts a fit: it finds shifts of many line widths, detector by detector.
#pragma once

#include "spectrum/reference.h"

namespace libsadapt {

struct Alignment {
  Floats shift;               // nm for each bin, to half a bin
  std::vector<size_t> jumps;  // bins at which it changes by more than a stretch would explain
};

// Correlates the lines of `root` with those of `home`, block by block and at every lag, and takes
// the path through those tables that agrees best and changes least (Viterbi's algorithm).
Alignment align(const Reference& reference, const Floats& home, const Floats& root);

}  // namespace libsadapt
