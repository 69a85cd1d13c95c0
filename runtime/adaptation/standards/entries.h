// The log's entries for checks and standardizations, and the one place that words them.
#pragma once

#include <string>
#include <vector>

#include "adaptation/standards/standardize.h"
#include "base/json_fwd.h"

namespace libsadapt {

// Without `analytes` that are NaN.
Json certificate_as_json(const std::vector<std::string>& analytes, const Floats& certificate);

// Checks them. `tried` is the most known standards that a standardization has had since the last
// pass, and at least 1 if there was one.
Json check_entry(Model& model, const StandardLibrary& library, const ActiveGeneration& active,
                 const std::vector<Standard>& standards, const std::vector<Tolerance>& tolerances,
                 size_t tried);

Json standardization_entry(Model& model, const std::vector<Standard>& standards,
                           const StandardizeVerdict& verdict, bool check_failed);

}  // namespace libsadapt
