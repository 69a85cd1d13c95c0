#include "spectrum/channel_faults.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {
namespace {

constexpr float kBridgeError = 0.03f;  // of the mean training spectrum
constexpr float kLowerCeiling = 0.9f;

// Calls `visit(first, end, left, right)` for each stretch of `broken`, with the good channels on
// either side. At the end of a segment both are the same channel.
template <typename Visit>
void for_each_stretch(const Binning& binning, const std::vector<size_t>& broken, Visit visit) {
  auto segment = binning.segments.begin();
  for (size_t n = 0; n < broken.size();) {
    const size_t first = broken[n];
    while (segment->end_channel() <= first) ++segment;
    size_t end = first;
    while (n < broken.size() && broken[n] == end && end < segment->end_channel()) ++n, ++end;
    const bool has_left = first > segment->first_channel, has_right = end < segment->end_channel();
    const size_t left = has_left ? first - 1 : has_right ? end : first;
    visit(first, end, left, has_right ? end : left);
  }
}

// The value at `channel` on the straight line between two others, which may be the same.
float between(const float* values, size_t left, size_t right, size_t channel) {
  if (left == right) return values[left];
  return values[left] + (values[right] - values[left]) * (channel - left) / (right - left);
}

}  // namespace

void bridge(const Binning& binning, const std::vector<size_t>& broken, float* channels) {
  for_each_stretch(binning, broken, [&](size_t first, size_t end, size_t left, size_t right) {
    for (size_t c = first; c < end; ++c) channels[c] = between(channels, left, right, c);
  });
}

Flags spoilt_bins(const Reference& reference, const std::vector<size_t>& broken) {
  Flags bins(reference.bins());
  const float* usual = reference.channel_mean.data();
  const auto check = [&](size_t first, size_t end, size_t left, size_t right) {
    for (size_t c = first; c < end; ++c) {
      const float error = std::abs(usual[c] - between(usual, left, right, c));
      if (error > kBridgeError * std::abs(usual[c])) reference.binning.flag_bins(c, bins);
    }
  };
  for_each_stretch(reference.binning, broken, check);
  return bins;
}

bool find_clipping(const Reference& reference, const float* channels, Flags& bins) {
  const size_t count = reference.binning.channels();
  float top = channels[0];
#pragma omp simd reduction(max : top)
  for (size_t c = 0; c < count; ++c) top = channels[c] > top ? channels[c] : top;
  int at_top = 0;
#pragma omp simd reduction(+ : at_top)
  for (size_t c = 0; c < count; ++c) at_top += channels[c] == top;
  bins.clear();
  if (at_top < 2 || top >= kLowerCeiling * reference.ceiling) return false;
  bins.resize(reference.bins());
  for (size_t c = 0; c < count; ++c) {
    if (channels[c] == top) reference.binning.flag_bins(c, bins);
  }
  return true;
}

}  // namespace libsadapt
