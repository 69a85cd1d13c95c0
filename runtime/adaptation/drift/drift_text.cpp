#include "adaptation/drift/drift_text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace libsadapt {
namespace {

// The least that is worth an operator's attention: a shift in bins, and any other change.
constexpr double kLeastShift = 0.1, kLeastChange = 0.05;
// The axis is told of in tenths.
constexpr size_t kBands = 10;

double mean(const Floats& values, size_t first, size_t end) {
  end = std::max(end, first + 1);
  return std::accumulate(&values[first], values.data() + end, 0.0) / (end - first);
}

// A spectrum's overall strength is free, so the reddest band is the standard.
double log_response(const Transfer& drift, size_t band) {
  const auto gain = [&, bins = drift.gain.size()](size_t n) {
    return mean(drift.gain, n * bins / kBands, (n + 1) * bins / kBands);
  };
  return gain(band) - gain(kBands - 1);
}

std::string describe_shift(const Binning& binning, const Transfer& drift) {
  const Floats& shift = drift.shift;
  const double least = kLeastShift * binning.step();
  const int digits = std::max<int>(2, std::ceil(-std::log10(2 * least)));
  std::string text;
  size_t first = 0;
  for (size_t border : drift.borders) {
    if (border == 0 || std::abs(shift[border] - shift[border - 1]) / 2 < least) continue;
    text += format("%+.*f nm up to %.0f nm, ", digits, mean(shift, first, border),
                   binning.wavelength[border]);
    first = border;
  }
  const double middle = mean(shift, first, shift.size());
  if (first > 0) return text + format("%+.*f nm beyond", digits, middle);
  if (std::abs(shift.back() - shift.front()) / 2 > least) {
    return format("%+.*f nm (%+.*f in the blue, %+.*f in the red)", digits, middle, digits,
                  shift.front(), digits, shift.back());
  }
  return std::abs(middle) < least ? "" : format("%+.*f nm", digits, middle);
}

std::string describe_response(const Binning& binning, const Transfer& drift) {
  const auto size = [&](size_t band) { return std::abs(log_response(drift, band)); };
  size_t most = 0;
  for (size_t n = 1; n < kBands; ++n) most = size(n) > size(most) + kLeastChange ? n : most;
  const double change = std::expm1(log_response(drift, most));
  if (std::abs(change) < kLeastChange) return "";
  const double nm = binning.wavelength[(2 * most + 1) * binning.bins() / (2 * kBands)];
  return (most == 0 ? "blue response" : format("response near %.0f nm", nm)) +
         format(" %s %.0f%%", change < 0 ? "down" : "up", 100 * std::abs(change));
}

Transfer drift_of(const Generation& generation) {
  Transfer drift = generation.transfer;
  if (drift.fitted()) drift.add(generation.standardization.instrument, -1);
  return drift;
}

}  // namespace

std::string describe(const Reference& reference, const Generation& generation) {
  const Binning& binning = reference.binning;
  const Transfer drift = drift_of(generation);
  const Damage& damage = drift.damage;
  std::string text;
  if (generation.drifted()) {
    append_clause(text, describe_shift(binning, drift));
    append_clause(text, describe_response(binning, drift));
    if (std::lround(100 * drift.fringe_depth) > 0) {
      append_clause(text, format("fringes of %.0f%%, %.1f nm apart", 100 * drift.fringe_depth,
                                 drift.fringe_period));
    }
    if (const float width = median(drift.width); std::abs(width) > kLeastChange) {
      append_clause(text, width > 0 ? "lines broader" : "lines sharper");
    }
    // A dark level is told if it is more than the noise of the quietest tenth of the channels.
    if (std::abs(drift.dark) > quantile(reference.channel_spread, 1.f / kBands)) {
      append_clause(text, format("dark level %+.4g", drift.dark));
    }
    if (text.empty()) text = "slight changes of background and line shape";
  }
  if (const size_t count = damage.broken.size()) {
    append_clause(text, format("%zu broken channel%s masked", count, count == 1 ? "" : "s"));
  }
  if (damage.clips) append_clause(text, "strong lines clip");
  return text;
}

Finding instrument_finding(const Generation& generation) {
  const Transfer drift = drift_of(generation);
  const Damage& damage = drift.damage;
  const double broken = damage.broken.size();
  if (!generation.drifted()) return {"instrument", {0, 0, 0, 0, 0, 0, 0, broken}};
  return {"instrument",
          {drift.shift.front(), mean(drift.shift, 0, drift.shift.size()), drift.shift.back(),
           std::expm1(log_response(drift, 0)), median(drift.width), drift.dark, drift.fringe_depth,
           broken}};
}

}  // namespace libsadapt
