#include "model/line_windows.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace libsadapt {
namespace {

constexpr int64_t kMostWindows = 1 << 20;

// Throws unless the file holds `count` indices, all below `end`.
std::vector<uint32_t> read_indices(const std::string& path, size_t count, size_t end) {
  const File file = File::for_reading(path);
  require(file.size() == count * sizeof(uint32_t), "the line windows' files differ in length");
  std::vector<uint32_t> indices(count);
  file.read_at(0, indices.data(), count * sizeof(uint32_t));
  require(std::all_of(indices.begin(), indices.end(), [&](uint32_t each) { return each < end; }),
          "a line window lies outside the spectrum");
  return indices;
}

}  // namespace

LineWindows::LineWindows(const Bundle& bundle, size_t bins) {
  const size_t windows = integer(bundle.settings("composition"), "windows", 1, kMostWindows);
  starts_ = read_indices(bundle.path("window_starts.i32"), windows + 1, INT32_MAX);
  require(std::is_sorted(starts_.begin(), starts_.end()), "the line windows are out of order");
  bins_ = read_indices(bundle.path("window_bins.i32"), starts_.back(), bins);
  weights_ = bundle.floats("window_weights.f32", starts_.back());
  readings_.resize(windows);
  std::map<std::string, uint32_t> seen;
  for (size_t window = 0; window < windows; ++window) {
    const size_t first = starts_[window], bytes = (starts_[window + 1] - first) * sizeof(float);
    std::string terms(reinterpret_cast<const char*>(bins_.data() + first), bytes);
    terms.append(reinterpret_cast<const char*>(weights_.data() + first), bytes);
    first_alike_.push_back(seen.emplace(std::move(terms), window).first->second);
  }
}

const float* LineWindows::read(const float* light) {
  const uint32_t* bins = bins_.data();
  const float* weights = weights_.data();
  for (size_t window = 0; window < size(); ++window) {
    if (first_alike_[window] < window) {
      readings_[window] = readings_[first_alike_[window]];
      continue;
    }
    float sum = 0;
    for (size_t term = starts_[window], end = starts_[window + 1]; term < end; ++term) {
      sum += weights[term] * light[bins[term]];
    }
    readings_[window] = sum;
  }
  return readings_.data();
}

}  // namespace libsadapt
