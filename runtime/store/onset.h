// Since when a transfer has been right, where its estimator cannot say.
#pragma once

#include "store/store.h"
#include "store/timeline.h"

namespace libsadapt {

// The first shot, `latest` at most, from which the kept shots look more like training's under
// `corrector` than under the timeline's transfers. A label that came from files just then may be
// of either side, and is dated to the one that it fits.
int64_t find_onset(Model& model, Store& store, Timeline& timeline, const Corrector& corrector,
                   int64_t latest);

}  // namespace libsadapt
