// What the model says of one spectrum.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/evidence.h"
#include "model/warning.h"
#include "spectrum/reference.h"
#include "spectrum/status.h"

namespace libsadapt {

// For each oxide, an answer holds these, as rows of `Answer::oxides`.
enum OxideRow { kContent, kLow, kHigh, kModelSpread, kDataSpread, kOxideRows };

// What the model cannot give, or the shot does not allow, is -1 or NaN.
struct Answer {
  Status status = Status::kOk;
  int64_t generation = 0;
  int label = -1;
  // The names for `label` and `probabilities`, while the generation that answered is there.
  const std::vector<std::string>* classes = nullptr;
  float confidence = 0, novelty = 0;
  bool novel = false;
  // Above 1, the spectrum shows a drift that is not corrected.
  float drift_score = 0;
  uint32_t warnings = 0;
  Floats oxides;
  std::vector<Mark> marks;
  // The factor by which its novelty has widened the intervals.
  float widening = 1;

  Evidence evidence;

  // The stages on the way. `binned` is repaired, but otherwise as recorded.
  Floats binned, prepared, features, probabilities;
  // Where the classes are grades: what the contents were read from, and `oxides` before the
  // contents' drift was taken out.
  Floats scores, as_read;
  // The bins that clipped, if any did and the generation fills them.
  Flags clipped;
};

}  // namespace libsadapt
