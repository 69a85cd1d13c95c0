// The corrections of formats 1 and 2, as one transfer.
#pragma once

#include "base/record.h"
#include "spectrum/reference.h"

namespace libsadapt {

// Rewrites a generation, or the part of one that a timeline kept. Throws if it does not fit.
void upgrade_transfer(const Reference& reference, Record& record);

}  // namespace libsadapt
