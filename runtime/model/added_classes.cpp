#include "model/added_classes.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/lanes.h"
#include "model/lltm.h"

namespace libsadapt {

float AddedClass::log_odds(const float* features) const {
  float least = INFINITY;
  for (size_t first = 0; first < discriminants.size(); first += kFeatures + 1) {
    const float* row = &discriminants[first];
    least = std::min(least, dot(row, features, kFeatures) + row[kFeatures]);
  }
  return least;
}

float AddedClass::novelty(const Floats& prepared) const {
  const auto square = [](auto x, auto usual) { return (x - usual) * (x - usual); };
  return std::sqrt(sum_lanes(centre.size(), square, prepared.data(), centre.data())) / radius;
}

void AddedClasses::validate(size_t bins) const {
  const auto fits = [&](const AddedClass& added) {
    const Floats& rows = added.discriminants;
    return added.centre.size() == bins && added.radius > 0 && !rows.empty() &&
           rows.size() % (kFeatures + 1) == 0 && all_finite(rows);
  };
  require(std::all_of(classes.begin(), classes.end(), fits),
          "its added classes do not fit the model");
}

void AddedClasses::extend(const float* features, Floats& probabilities) const {
  // Beyond this a probability underflows, and the runners-up would lose their order.
  constexpr float kLargestLogOdds = 40;
  if (classes.empty()) return;
  float total = 1;
  for (const AddedClass& added : classes) {
    const float log_odds = std::clamp(added.log_odds(features), -kLargestLogOdds, kLargestLogOdds);
    total += probabilities.emplace_back(std::exp(log_odds));
  }
  for (float& probability : probabilities) probability /= total;
}

void AddedClasses::transfer(PartRecord& record) {
  record("added_classes", names);
  require(names.size() <= kMostAddedClasses, "it has too many added classes");
  classes.resize(names.size());
  for (size_t k = 0; k < classes.size(); ++k) {
    const std::string prefix = "added_" + std::to_string(k);
    record(prefix + "_discriminants", classes[k].discriminants);
    record(prefix + "_centre", classes[k].centre);
    record(prefix + "_radius", classes[k].radius);
  }
}

}  // namespace libsadapt
