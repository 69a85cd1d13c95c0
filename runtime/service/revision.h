// Giving answers again from their kept spectra, each under the drift correction of its time.
#pragma once

#include "service/pipeline.h"

namespace libsadapt {

// Those from this shot on, which came before their drift correction could be fitted.
void revise_since(Pipeline& pipeline, int64_t shot);

// Those that rested on what was undone: the newest spots, up to about so many shots. An answer
// whose spectra have gone stays marked.
void revise_undone(Pipeline& pipeline, size_t shots);

}  // namespace libsadapt
