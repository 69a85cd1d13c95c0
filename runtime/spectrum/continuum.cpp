#include "spectrum/continuum.h"

#include <algorithm>
#include <functional>

#include "base/lanes.h"

namespace libsadapt {
namespace {

constexpr size_t kReach = 12;  // bins to either side

template <typename Order>
Floats extremes(const Binning& binning, const Floats& values, Order order) {
  Floats result(values.size());
  for (const Segment& segment : binning.segments) {
    for (size_t i = segment.first_bin; i < segment.end_bin(); ++i) {
      const size_t first = i - std::min(i - segment.first_bin, kReach);
      const size_t end = std::min(segment.end_bin(), i + kReach + 1);
      result[i] = *std::min_element(values.begin() + first, values.begin() + end, order);
    }
  }
  return result;
}

}  // namespace

Floats floor_of(const Binning& binning, const Floats& values) {
  return extremes(binning, extremes(binning, values, std::less()), std::greater());
}

Floats lines_of(const Binning& binning, const Floats& values) {
  Floats lines = floor_of(binning, values);
  for (size_t i = 0; i < lines.size(); ++i) lines[i] = values[i] - lines[i];
  return lines;
}

void subtract_rolling_minimum(const float* values, size_t count, size_t reach, Floats& scratch,
                              float* to) {
  const size_t window = 2 * reach + 1;
  if (scratch.size() < count + window) scratch.resize(count + window);
  float* minima = scratch.data();
  // Each pass doubles the span that a minimum covers; unlike a running one, that vectorises.
  const auto least = [](auto a, auto b) { return lesser(a, b); };
  std::fill_n(minima, reach, values[0]);
  map_lanes(minima + reach, count - 1, least, values, values + 1);
  std::fill_n(minima + reach + count - 1, reach, values[count - 1]);
  size_t span = 2;
  for (; 2 * span < window; span *= 2) {
    map_lanes(minima, count + window - 2 * span, least, minima, minima + span);
  }
  const auto above = [](auto value, auto a, auto b) { return value - lesser(a, b); };
  map_lanes(to, count, above, values, minima, minima + (window - span));
}

}  // namespace libsadapt
