// Spectra on their way home, with what the operator has said of them.
#pragma once

#include "service/requests/request.h"
#include "service/service.h"

namespace libsadapt {

// The `spectra` request: a page of kept or labelled shots, on one axis.
Json spectra_page(Store& store, const Request& request);

// The `spectra_facts` request: what brings spectra that were pulled before up to date.
Json spectra_facts(Service& service, const Request& request);

}  // namespace libsadapt
