#include "adaptation/standards/identity.h"

#include <cmath>

#include "spectrum/continuum.h"

namespace libsadapt {
namespace {

// Another standard is taken for the one that was shot if it is this many times closer: as a whole,
// or in its minor lines, whose mismatch is first raised by what a transfer leaves over.
constexpr float kCloserAsWhole = 3, kCloserInLines = 2.3f, kLeftOver = 0.002f;
// Above this mismatch, two spectra are of different materials.
constexpr float kLargestMismatch = 0.12f;
// Of the mean light. The logarithm of fainter bins would be one of noise.
constexpr float kFaint = 0.05f;

// A whole spectrum's root shows the least change of contents, where the transfer is good. Its lines
// alone do not depend on the continuum. Relatives differ in their minor lines, and in the logarithm
// those count as much as the main ones.
enum class View { kWhole, kMainLines, kMinorLines };

Floats pattern_of(const Binning& binning, const Floats& binned, View view) {
  Floats values(binned.size());
  take_root(binned.data(), values);
  if (view == View::kMinorLines) {
    for (float& value : values) value = std::log(value * value + kFaint);
  }
  return of_unit_length(view == View::kWhole ? values : lines_of(binning, values));
}

}  // namespace

std::optional<Impostor> find_impostor(const StandardLibrary& library, const Binning& binning,
                                      const Floats& seen, const Standard& claimed,
                                      const std::vector<const Standard*>& given) {
  const Floats patterns[] = {pattern_of(binning, seen, View::kWhole),
                             pattern_of(binning, seen, View::kMainLines),
                             pattern_of(binning, seen, View::kMinorLines)};
  const auto mismatch = [&](const Floats& home, View view) {
    Floats apart = pattern_of(binning, home, view);
    add_scaled(apart, -1, patterns[int(view)]);
    return dot(apart, apart) / 2;
  };
  const auto alike = [&](const Floats& home) {
    return mismatch(home, View::kMainLines) < kLargestMismatch;
  };
  // Fewer than two others leave too rough a transfer to compare whole spectra by.
  const float whole = given.size() > 2 ? mismatch(claimed.trained, View::kWhole) : 0;
  Impostor found{"", mismatch(claimed.trained, View::kMinorLines)};
  float closest = 1;
  const auto compare = [&](const std::string& name, const Floats& home) {
    const float distance =
        std::fmin(kCloserAsWhole * mismatch(home, View::kWhole) / whole,
                  kCloserInLines * (mismatch(home, View::kMinorLines) + kLeftOver) /
                      (found.mismatch + kLeftOver));
    if (distance < closest && alike(home)) closest = distance, found.resembles = name;
  };
  for (const Standard* other : given) compare(other->name, other->trained);
  for (const KnownStandard& each : library.known) compare(each.standard.name, each.spectrum());
  return found.resembles.empty() && alike(claimed.trained) ? std::nullopt : std::optional(found);
}

}  // namespace libsadapt
