// The runtime's one loop, which takes requests from its standard input and from its mailbox.
#pragma once

#include "service/service.h"

namespace libsadapt {

// Spectra and requests come first, and learning fills the time between. It returns when told to
// stop or, unless detached, when the standard input ends. Nothing is saved on the way out, since
// all is saved as it happens: the process may be killed at any time.
void serve(Service& service);

}  // namespace libsadapt
