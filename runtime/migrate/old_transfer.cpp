// Those formats undid two things in series. First the `unit_` that standards had shown, in counts:
// a shift in bins, a dark level, a blur and a gain. Then the drift, in the root of what was left
// above a second dark level: a shift in nm, a blur, a gain and an offset.
//
// The shifts add up. The rest has no exact counterpart, so today's gain and background are fitted
// to what the two steps made of spectra that span the training samples.
#include "migrate/old_transfer.h"

#include <algorithm>
#include <cmath>

#include "adaptation/standards/transfer_fit.h"
#include "base/error.h"
#include "base/json.h"
#include "spectrum/continuum.h"

namespace libsadapt {
namespace {

constexpr size_t kProbes = 64;
// A blur of the counts widens a weak line's root as much, and a strong one's twice as much.
constexpr float kRootsBlur = 1.5f;

// With no drift, or no unit, its fields are zeros.
struct OldStep {
  Floats shift, blur, gain, offset;
  float dark;
};

// Takes `sign` times the blur off.
Floats sharpened(const Binning& binning, const Floats& values, const Floats& blur, float sign) {
  Floats result = values;
  for (const Segment& segment : binning.segments) {
    for (size_t i = segment.first_bin + 1; i + 1 < segment.end_bin(); ++i) {
      result[i] -= sign * blur[i] * (values[i - 1] + values[i + 1] - 2 * values[i]);
    }
  }
  return result;
}

// A spectrum as it might have been recorded, but for the shifts, and what the steps made of it.
// The probes' scores have the signs of a Hadamard matrix.
SpectrumPair probe(const Reference& reference, const OldStep& unit, const OldStep& drift,
                   const Floats& floor, size_t number) {
  const size_t bins = reference.bins();
  const Floats& channels = reference.channel_mean;
  const float level = std::abs(total(channels.data(), channels.size())) / channels.size();
  Floats root(bins), now(bins);
  for (size_t k = 0; k < reference.rank; ++k) {
    const float sign = __builtin_parityl(number & (k + 1)) ? -1 : 1;
    add_scaled(root.data(), sign * reference.spread[k], reference.direction(k), bins);
  }
  for (size_t i = 0; i < bins; ++i) {
    root[i] = std::max(reference.mean[i] + reference.tolerance[i] * root[i], floor[i] / 2);
    root[i] = (root[i] + drift.offset[i]) * std::exp(drift.gain[i]);
  }
  root = sharpened(reference.binning, root, drift.blur, -1);
  for (size_t i = 0; i < bins; ++i) {
    now[i] = (level * root[i] * root[i] + drift.dark) * std::exp(unit.gain[i]) + unit.dark;
  }
  now = sharpened(reference.binning, now, unit.blur, -1);

  Floats home = sharpened(reference.binning, now, unit.blur, 1);
  for (size_t i = 0; i < bins; ++i) home[i] = (home[i] - unit.dark) * std::exp(-unit.gain[i]);
  take_root(home.data(), root, drift.dark);
  root = sharpened(reference.binning, root, drift.blur, 1);
  for (size_t i = 0; i < bins; ++i) {
    home[i] = std::pow(std::max(root[i] * std::exp(-drift.gain[i]) - drift.offset[i], 0.f), 2);
  }
  return {std::move(home), std::move(now)};
}

// Fills in the fit of `transfer`.
void join(const Reference& reference, OldStep unit, const OldStep& drift, Transfer& transfer) {
  const size_t bins = reference.bins();
  const Doubles& nm = reference.binning.wavelength;
  const Floats source = reference.binning.sources(drift.shift);
  Floats shift(bins);
  transfer.shift = transfer.gain = transfer.background = transfer.width = shift;
  const OldStep stored = unit;
  for (const Segment& segment : reference.binning.segments) {
    const size_t first = segment.first_bin, last = segment.end_bin() - 1;
    for (size_t i = first; i <= last; ++i) {
      // The unit's fields are read where the drift had moved this bin to.
      const float place = std::clamp<float>(source[i], first, last);
      const size_t left = place, right = std::min(left + 1, last), before = right - (right > first);
      for (auto field : {&OldStep::shift, &OldStep::blur, &OldStep::gain}) {
        const Floats& values = stored.*field;
        (unit.*field)[i] = values[left] + (place - left) * (values[right] - values[left]);
      }
      shift[i] = drift.shift[i] + unit.shift[i] * (nm[right] - nm[before]);
      transfer.width[i] = drift.blur[i] + kRootsBlur * unit.blur[i];
    }
  }
  transfer.dark = unit.dark + drift.dark * std::exp(median(unit.gain));
  const Floats floor = floor_of(reference.binning, reference.mean);
  std::vector<SpectrumPair> pairs;
  for (size_t n = 0; n < kProbes; ++n) pairs.push_back(probe(reference, unit, drift, floor, n));
  fit_light(reference, pairs, GainFrom::kDifferences, transfer);
  // Clipped lines are filled in at the level that the old gain left.
  float light = 0;
  for (const SpectrumPair& pair : pairs) light += level_of(pair.home) / kProbes;
  for (float& gain : transfer.gain) gain -= std::log(light);
  transfer.shift = std::move(shift);
}

}  // namespace

void upgrade_transfer(const Reference& reference, Record& record) {
  Json fields = parse_object(record.fields);
  const auto stored = [&](const char* name) { return !record.arrays[name].empty(); };
  const bool standardized = stored("unit_shift"), drifted = stored("shift");
  const Floats zeros(reference.bins());
  const auto array = [&](const char* name) {
    const Floats values = stored(name) ? record.arrays[name] : zeros;
    record.arrays.erase(name);
    const auto moderate = [](float value) { return std::abs(value) < 1e3f; };
    require(values.size() == zeros.size() && std::all_of(values.begin(), values.end(), moderate),
            "its drift correction does not fit the model");
    return values;
  };
  const auto scalar = [&](const char* name) -> float {
    return fields.contains(name) ? number(fields, name) : 0;
  };
  const OldStep unit{array("unit_shift"), array("unit_blur"), array("unit_gain"), zeros,
                     scalar("unit_dark")};
  const OldStep drift{array("shift"), Floats(zeros.size(), scalar("blur")), array("gain"),
                      array("offset"), scalar("dark")};
  if (!standardized && !drifted) return;
  require(reference.rank > 0, "it corrects drift, and the model has no reference");

  // The borders, the fringes and the damage are stored as they were.
  Transfer whole = transfer_from(record), of_standards;
  join(reference, unit, drift, whole);
  if (standardized) join(reference, unit, {zeros, zeros, zeros, zeros, 0}, of_standards);
  PartRecord part(fields, record.arrays, /*loading=*/false);
  whole.store(part);
  of_standards.store(part, "standardized_");
  record.fields = to_text(fields);
}

}  // namespace libsadapt
