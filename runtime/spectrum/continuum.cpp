#include "spectrum/continuum.h"

#include <algorithm>

#include "base/lanes.h"

namespace libsadapt {

Floats floor_of(const Binning& binning, const Floats& values) {
  constexpr size_t kReach = 12;  // bins to either side
  Floats floor = values, scratch;
  // A pass gives the rolling minimum, negated, so the second gives the first's rolling maximum.
  for (int pass = 0; pass < 2; ++pass) {
    const Floats before = floor;
    for (const Segment& segment : binning.segments) {
      const size_t first = segment.first_bin;
      subtract_rolling_minimum(&before[first], segment.bins, kReach, scratch, &floor[first]);
    }
    add_scaled(floor, -1, before);
  }
  return floor;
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
