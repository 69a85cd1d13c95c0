#include "model/composition.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/lanes.h"

namespace libsadapt {
namespace {

constexpr size_t kStretches = 16;

float number_or_nan(const Json& object, const char* key) {
  return member(object, key).is_null() ? NAN : number(object, key);
}

}  // namespace

Composition::Composition(const Bundle& bundle, size_t bins)
    : projection_(bundle, "composition", "composition", bins),
      standards_projection_(bundle, "composition", "own_density", bins) {
  const Json& settings = bundle.settings("composition");
  oxides_ = texts(settings, "oxides");
  has_interval_ = member(settings, "has_interval").get<std::vector<bool>>();
  require(has_interval_.size() == oxides_.size(), "the oxides' settings differ in number");
  if (settings.contains("analytes")) {
    for (const Json& each : member(settings, "analytes")) {
      limits_.push_back({number_or_nan(each, "detection_limit"),
                         number_or_nan(each, "quantification_limit"), number(each, "lowest"),
                         number(each, "highest"), !text(each, "unreliable").empty(),
                         !text(each, "inferred").empty()});
    }
    require(limits_.size() == oxides_.size(), "the oxides' limits differ in number");
  }
  limits_.resize(oxides_.size());
  const Json uncertified = settings.value("uncertified", Json::array());
  require(uncertified.size() <= oxides_.size(), "the oxides' settings differ in number");
  for (size_t k = 0; k < uncertified.size(); ++k) uncertified.at(k).get_to(limits_[k].uncertified);
  for (const Json& each : member(settings, "scatter")) {
    scatter_.push_back({number(each, "factor"), number(each, "share")});
  }
  require(scatter_.size() == oxides_.size(), "the oxides' scatters differ in number");
  most_roughness_ = number_or_nan(settings, "most_roughness");
  learnt_from_spots_ = flag(settings, "learnt_from_spots");

  const std::string program = bundle.path("composition.pte");
  const size_t one = 1;
  std::vector<size_t> inputs{projection_.size(), one};
  if (settings.contains("windows")) inputs.push_back(lines_.emplace(bundle, bins).size());
  for (const Json& each : member(settings, "detectors")) {
    require(lines_.has_value(), "an analyte is detected at a line, and the model reads none");
    detectors_.push_back({size_t(integer(each, "analyte", 0, int64_t(oxides_.size()) - 1)),
                          size_t(integer(each, "window", 0, int64_t(lines_->size()) - 1)),
                          float(number(each, "least"))});
  }
  compose_.emplace(program, "compose", inputs, std::vector<size_t>{kOxideRows * oxides_.size()});
  if (flag(settings, "own_density")) {
    standards_novelty_.emplace(program, "novelty", std::vector{standards_projection_.size()},
                               std::vector{one});
  }
}

// The twin of libsadapt/training/composition/shots.py.
float Composition::roughness(const Floats& prepared) const {
  if (!(most_roughness_ > 0) || prepared.size() < kStretches + 2) return 0;
  const size_t length = (prepared.size() - 2) / kStretches;
  const auto bend = [](auto before, auto here, auto after) {
    return distance(before + after, here + here);
  };
  float least = INFINITY;
  for (size_t n = 0; n < kStretches; ++n) {
    const float* first = prepared.data() + n * length;
    const float sum = sum_lanes(length, bend, first, first + 1, first + 2);
    if (sum > 0) least = std::min(least, sum);
  }
  return std::isfinite(least) ? least / length / most_roughness_ : 0;
}

bool Composition::prefers_mean(float shots, float mean) const {
  return learnt_from_spots_ || shots * mean > 1;
}

float Composition::novelty(Views& views) {
  if (!standards_novelty_) return 0;
  standards_novelty_->run({standards_projection_.apply(views)}, {scalar_.data()});
  return scalar_[0];
}

void Composition::compose(Views& views, float widening, Floats& rows) {
  scalar_[0] = widening;
  const float* scores = projection_.apply(views);
  if (lines_) {
    compose_->run({scores, scalar_.data(), lines_->read(views.light())}, {rows.data()});
  } else {
    compose_->run({scores, scalar_.data()}, {rows.data()});
  }
  const size_t count = oxides_.size();
  for (size_t k = 0; k < count; ++k) {
    if (!has_interval_[k]) rows[kLow * count + k] = rows[kHigh * count + k] = NAN;
  }
}

void Composition::signals(Floats& signals) const {
  signals.assign(oxides_.size(), NAN);
  for (const Detector& each : detectors_) {
    signals[each.analyte] = lines_->last_reading(each.window) / each.least;
  }
}

}  // namespace libsadapt
