// The `assay` and `assays` requests: a laboratory's contents for samples that were shot.
#pragma once

#include "service/requests/request.h"
#include "service/service.h"

namespace libsadapt {

Json add_assays(Service& service, const Json& request);
Json list_assays(Service& service, const Request& request);

}  // namespace libsadapt
