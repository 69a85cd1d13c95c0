#include "model/content_drift.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"

namespace libsadapt {
namespace {

// A hair under 100, so that rounding never lifts the sum past it.
constexpr float kWhole = 99.9998f;

}  // namespace

TrainedContents::TrainedContents(const Bundle& bundle, size_t classes, size_t analytes,
                                 size_t most_scores)
    : analytes(analytes) {
  const Json& settings = bundle.settings("content_drift");
  scores = integer(settings, "scores", 0, most_scores);
  usual_density = number(settings, "usual_density");
  density_spread = number(settings, "density_spread");
  if (!grades()) return;
  origin = bundle.floats("grade_origin.f32", scores);
  covariance = bundle.floats("grade_covariance.f32", scores * scores);
  homes = bundle.floats("grade_homes.f32", classes * place_size());
  scatter = bundle.floats("grade_scatter.f32", analytes);
  ceilings = bundle.floats("grade_ceilings.f32", analytes);
  parts = bundle.floats("grade_parts.f32", analytes);
}

void TrainedContents::validate(const ContentDrift& drift) const {
  const Floats& weights = drift.weights;
  require((weights.empty() || weights.size() == analytes * scores) && all_finite(weights),
          "its drift of the contents does not fit the model");
}

void TrainedContents::correct(const ContentDrift& drift, const Floats& all_scores,
                              Answer& answer) const {
  if (!grades()) return;
  answer.scores.assign(all_scores.begin(), all_scores.begin() + scores);
  add_scaled(answer.scores, -1, origin);
  const Floats& read = answer.as_read = answer.oxides;
  if (drift.weights.empty()) return;

  float* content = &answer.oxides[kContent * analytes];
  for (size_t k = 0; k < analytes; ++k) {
    const float added = dot(&drift.weights[k * scores], answer.scores.data(), scores);
    const float root = std::max(std::sqrt(content[k]) - added, 0.f);
    content[k] = std::min(root * root, ceilings[k]);
  }
  const float excess = std::max(dot(content, parts.data(), analytes) / kWhole, 1.f);
  for (size_t k = 0; k < analytes; ++k) {
    if (parts[k] > 0) content[k] /= excess;
    // No standard vouches for the correction, so an interval is moved but never narrowed.
    const float found = read[kContent * analytes + k];
    const float reach =
        std::max(found - read[kLow * analytes + k], read[kHigh * analytes + k] - found);
    if (std::isnan(reach)) continue;
    answer.oxides[kLow * analytes + k] = std::max(content[k] - reach, 0.f);
    answer.oxides[kHigh * analytes + k] = std::min(content[k] + reach, ceilings[k]);
  }
}

}  // namespace libsadapt
