// Whether what was shot is the standard that it is said to be.
#pragma once

#include <optional>

#include "adaptation/standards/library.h"

namespace libsadapt {

struct Impostor {
  // The standard that it resembles instead, or empty if there is none.
  std::string resembles;
  float mismatch;  // with the one that it was said to be: one less the correlation of their lines
};

// Compares the lines of `seen` with those of `claimed` at home, of the standards `given`,
// and of the library's. `seen` is its mean, brought home by what the others say of the instrument.
// So only the way that it differs from them counts, and the instrument may be of any make. A gain
// that was fitted to this standard could make anything fit.
std::optional<Impostor> find_impostor(const StandardLibrary& library, const Binning& binning,
                                      const Floats& seen, const Standard& claimed,
                                      const std::vector<const Standard*>& given);

}  // namespace libsadapt
