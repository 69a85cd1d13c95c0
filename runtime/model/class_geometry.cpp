#include "model/class_geometry.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/lanes.h"
#include "base/random.h"
#include "spectrum/algebra.h"

namespace libsadapt {
namespace {

constexpr size_t kMostRows = 4096, kRowsMapped = 16;
// Noise is harmless up to this factor on the usual variance, or while so many of its deviations
// lie between a class and the nearest other.
constexpr float kHarmlessNoise = 2, kDeviationsInGap = 6;

Row difference(const float* a, const float* b) {
  Row row;
  for (size_t i = 0; i < kFeatures; ++i) row[i] = a[i] - b[i];
  return row;
}

// The same rows each time. LLTM may be far larger than the memory that it is allowed.
template <typename Visit>
void sample(const Lltm& lltm, Visit visit) {
  const size_t stride = (lltm.rows() + kMostRows - 1) / kMostRows;
  Random random(0);
  for (size_t n = 0; n < lltm.rows() / stride; ++n) {
    const size_t row = n * stride + random.below(stride);
    visit(lltm.features(row), lltm.label(row));
    if (n % kRowsMapped == 0) lltm.release();
  }
  lltm.release();
}

}  // namespace

Row row_of(const float* features) {
  Row row;
  std::copy_n(features, kFeatures, row.begin());
  return row;
}

void move_towards(Row& row, const float* to, float share) {
  const auto moved = [share](auto x, auto y) { return x + share * (y - x); };
  map_lanes(row.data(), kFeatures, moved, row.data(), to);
}

float squared_distance(const float* a, const float* b) {
  return sum_lanes(kFeatures, [](auto x, auto y) { return (x - y) * (x - y); }, a, b);
}

ClassGeometry::ClassGeometry(const Lltm& lltm, size_t classes)
    : means_(classes * kFeatures), ends_(2 * means_.size()), gaps_(classes) {
  std::vector<size_t> sizes(classes), present;
  sample(lltm, [&](const float* features, size_t label) {
    const Row step = difference(features, mean(label));
    add_scaled(&means_[label * kFeatures], 1.f / ++sizes[label], step.data(), kFeatures);
  });
  for (size_t label = 0; label < classes; ++label) {
    if (sizes[label]) present.push_back(label);
  }
  origin_.assign(mean(present[0]), mean(present[0]) + kFeatures);
  Floats steps;
  for (size_t label : present) {
    for (float step : difference(mean(label), origin_.data())) steps.push_back(step);
  }
  axes_ = orthonormal_span(steps.data(), present.size(), kFeatures);
  for (size_t label : present) {
    if (sizes[label] < kFewestClassRows || present.size() < 2) continue;
    float nearest = INFINITY;
    for (size_t other : present) {
      if (other == label) continue;
      nearest = std::min(nearest, squared_distance(mean(label), mean(other)));
    }
    gaps_[label] = std::sqrt(nearest);
  }

  size_t rows = 0;
  std::vector<Floats> squares(classes);
  sample(lltm, [&](const float* features, size_t label) {
    const size_t place = squares[label].size(), third = (sizes[label] + 2) / 3;
    float* first = &ends_[2 * label * kFeatures];
    if (place < third) add_scaled(first, 1.f / third, features, kFeatures);
    if (place + third >= sizes[label])
      add_scaled(first + kFeatures, 1.f / third, features, kFeatures);
    squares[label].push_back(squared_distance(features, mean(label)));
    if (knows(label)) usual_noise_ += (noise(features) - usual_noise_) / ++rows;
  });
  for (Floats& each : squares) scatters_.push_back(each.empty() ? 0 : median(std::move(each)));
}

float ClassGeometry::noise(const float* features) const {
  const size_t outside = kFeatures - axes_.size() / kFeatures;
  const Row step = difference(features, origin_.data());
  float squares = dot(step.data(), step.data(), kFeatures);
  for (size_t at = 0; at < axes_.size(); at += kFeatures) {
    squares -= std::pow(dot(&axes_[at], step.data(), kFeatures), 2);
  }
  return outside > 0 ? std::max(squares, 0.f) / outside : 0;
}

float ClassGeometry::excess_noise(const float* features, size_t label, float learnt) const {
  const float deviation = gap(label) / kDeviationsInGap;
  return noise(features) /
         std::max(kHarmlessNoise * std::max(usual_noise_, learnt), deviation * deviation);
}

}  // namespace libsadapt
