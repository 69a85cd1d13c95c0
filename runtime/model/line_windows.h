// The net areas of the analytes' lines: a sparse product, for which XNNPACK has no operator.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bundle.h"

namespace libsadapt {

class LineWindows {
 public:
  LineWindows(const Bundle& bundle, size_t bins);

  size_t size() const { return readings_.size(); }

  // One reading for each window, valid until the next call.
  const float* read(const float* light);
  float last_reading(size_t window) const { return readings_[window]; }

 private:
  // Window w sums the terms from `starts_[w]` to `starts_[w + 1]`.
  std::vector<uint32_t> starts_, bins_;
  // The first window with the same terms. Many analytes share their references.
  std::vector<uint32_t> first_alike_;
  Floats weights_, readings_;
};

}  // namespace libsadapt
