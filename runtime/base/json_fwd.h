// The name of the JSON type, for headers. Sources that use it include base/json.h.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace libsadapt {

using Json = nlohmann::json;

}  // namespace libsadapt
