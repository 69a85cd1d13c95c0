#include "model/novelty.h"

#include <cmath>

#include "base/json.h"
#include "spectrum/algebra.h"

namespace libsadapt {
namespace {

constexpr int64_t kMostDriftScores = 64;

}  // namespace

Novelty::Novelty(const Bundle& bundle, size_t bins) : bins_(bins) {
  if (bundle.has("density")) {
    projection_.emplace(bundle, "density", "density", bins);
    density_.emplace(bundle.path("density.pte"), "novelty", std::vector{projection_->size()},
                     std::vector{score_.size()});
  }
  if (bundle.has("reference") && bundle.settings("reference").contains("drift_scores")) {
    const size_t count = integer(bundle.settings("reference"), "drift_scores", 1, kMostDriftScores);
    drift_weights_ = bundle.floats("drift_weights.f32", count * bins);
    drift_centre_ = bundle.floats("drift_centre.f32", count);
  }
}

float Novelty::score(Views& views) {
  if (!density_) return NAN;
  density_->run({projection_->apply(views)}, {score_.data()});
  return score_[0];
}

float Novelty::drift_score(const float* prepared) const {
  const size_t count = drift_centre_.size();
  float scores[kMostDriftScores];
  multiply_rows(drift_weights_.data(), count, prepared, bins_, scores);
  float squares = 0;
  for (size_t k = 0; k < count; ++k) squares += std::pow(scores[k] - drift_centre_[k], 2.f);
  return std::sqrt(squares);
}

}  // namespace libsadapt
