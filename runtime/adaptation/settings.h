// `GuardedSettings` of libsadapt/lowering/reference.py, which says what each means.
#pragma once

#include <cstddef>

namespace libsadapt {

struct GuardedSettings {
  bool masks, corrects, retrains, guards, tracks, strangers, balances;
  size_t steps;
  float rate, confidence, noise;
  // The classifier's: the median squared distance of unseen shots from their class, in scatters.
  float usual_distance = 1;
};

}  // namespace libsadapt
