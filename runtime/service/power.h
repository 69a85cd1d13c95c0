// Whether the phone can afford to retrain, as Android's `dumpsys` tells it.
#pragma once

#include <optional>
#include <string>

#include "service/wakeup.h"

namespace libsadapt {

// Why it should not retrain now, or "" if nothing that the device reports speaks against it.
// Empty if `wakeup` found other work first.
std::optional<std::string> power_objection(Wakeup& wakeup);

}  // namespace libsadapt
