// Telling a spectrum's lines from the light beneath them.
#pragma once

#include "spectrum/reference.h"

namespace libsadapt {

// The opening: the highest floor that no peak narrower than a few lines holds up.
Floats floor_of(const Binning& binning, const Floats& values);

// How far each bin stands above that.
Floats lines_of(const Binning& binning, const Floats& values);

// Takes from each value the least of those within `reach` of it, which is 1 or more. `to` may be
// `values`.
void subtract_rolling_minimum(const float* values, size_t count, size_t reach, Floats& scratch,
                              float* to);

}  // namespace libsadapt
