#include "spectrum/views.h"

#include <algorithm>

#include "base/lanes.h"
#include "spectrum/algebra.h"
#include "spectrum/continuum.h"

namespace libsadapt {

void Views::show(const float* prepared) {
  prepared_ = prepared;
  has_light_ = false;
  in_view_.reset();
}

const float* Views::light() {
  if (!rooted_) return prepared_;
  if (!has_light_) map_lanes(light_.data(), light_.size(), [](auto x) { return x * x; }, prepared_);
  has_light_ = true;
  return light_.data();
}

const float* Views::scaled(Scaling scaling) {
  float* view = view_.data();
  const size_t bins = view_.size();
  if (!in_view_ || in_view_->reach != scaling.reach || in_view_->roots > scaling.roots) {
    const float* lines = scaling.reach ? view : light();
    if (scaling.reach) subtract_rolling_minimum(light(), bins, scaling.reach, minima_, view);
    const float scale = 1 / std::max(total(lines, bins), 1e-20f);
    if (scaling.roots) {
      map_lanes(view, bins, [scale](auto x) { return root_of(x * scale); }, lines);
    } else {
      map_lanes(view, bins, [scale](auto x) { return x * scale; }, lines);
    }
    in_view_ = {scaling.reach, scaling.roots > 0};
  }
  for (; in_view_->roots < scaling.roots; ++in_view_->roots) {
    map_lanes(view, bins, [](auto x) { return root_of(x); }, view);
  }
  return view;
}

}  // namespace libsadapt
