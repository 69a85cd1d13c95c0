// A drift correction in an operator's terms.
#pragma once

#include "adaptation/findings.h"
#include "model/generation.h"
#include "spectrum/reference.h"

namespace libsadapt {

// Its drift since any standards, such as "+0.15 nm; blue response down 40%". Empty if there is
// nothing to correct.
std::string describe(const Reference& reference, const Generation& generation);

// The same in numbers, which findings.cpp lists under "instrument".
Finding instrument_finding(const Generation& generation);

}  // namespace libsadapt
