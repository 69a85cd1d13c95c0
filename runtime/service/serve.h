// The runtime's one loop, and the two ways to it: its standard input, and a mailbox.
#pragma once

#include "service/service.h"

namespace libsadapt {

// Spectra and requests come first, and learning fills the time between. It returns when told to
// stop or, unless detached, when the standard input ends. Nothing is saved on the way out, since
// all is saved as it happens: the process may be killed at any time.
void serve(Service& service);

// Passes frames between the standard streams and the mailbox of the runtime that holds `state`.
// Throws NotRunning if there is none, or it dies.
void attach(const std::string& state);

}  // namespace libsadapt
