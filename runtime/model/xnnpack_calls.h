// Sparing XNNPACK the work that ExecuTorch asks of it before and after each run.
//
// It has every operator's shapes and addresses worked out anew, and times each one, which costs
// more than our small operators do. The loader binds those calls to the functions in this file's
// source, which pass on only what can change something. Where it does not, a run is merely slower.
#pragma once

namespace libsadapt {

// What the method that is running has in common with its own last run.
enum class Unchanged { kNothing, kShapes, kShapesAndMemory };

extern thread_local Unchanged unchanged_since_last_run;

}  // namespace libsadapt
