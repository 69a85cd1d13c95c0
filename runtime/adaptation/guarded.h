// `--adapt guarded`: notice, correct, retrain, and keep only what the evidence supports.
#pragma once

#include <memory>

#include "adaptation/adapter.h"

namespace libsadapt {

// `ustm` is 0 for the default.
std::unique_ptr<Adapter> make_guarded(Model& model, size_t ustm, LabelledSpectra& labelled);

}  // namespace libsadapt
