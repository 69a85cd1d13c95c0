// Whether a spectrum is one that the model can speak for: a known material, on a known instrument.
#pragma once

#include <optional>

#include "base/bundle.h"
#include "base/record.h"
#include "model/method.h"
#include "model/projection.h"

namespace libsadapt {

// A generation's part.
struct NoveltyLimit {
  // The density's score at which a spectrum is novel. Answers give their score over this.
  float limit = 1;

  void transfer(PartRecord& record) { record("novelty_limit", limit); }
};

// Both scores take a prepared spectrum, and are 1 at the limits that training set.
class Novelty {
 public:
  Novelty(const Bundle& bundle, size_t bins);

  bool has_density() const { return density_.has_value(); }

  // How unlike the training spectra it is. NaN if the bundle has no density.
  float score(Views& views);

  // How far it has moved in the ways that an instrument drifts, as fitted in
  // training/reference/drift_scores.py. 0 if the bundle cannot tell.
  float drift_score(const float* prepared) const;

 private:
  size_t bins_;
  std::optional<Projection> projection_;
  std::optional<Method> density_;
  Floats score_ = Floats(1);
  Floats drift_weights_, drift_centre_;
};

}  // namespace libsadapt
