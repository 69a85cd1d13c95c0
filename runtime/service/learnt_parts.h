// The learnt parts that no adapter knows, fitted to the facts in force. A new part is added here.
#pragma once

#include "store/learnt.h"

namespace libsadapt {

// Completes what an adapter has proposed. An unlearning always gets a generation.
void refit_parts(Learnt& learnt, Scope scope, Proposal& proposal);

}  // namespace libsadapt
