#include "adaptation/standards/identity.h"

#include <algorithm>
#include <cmath>

#include "spectrum/continuum.h"

namespace libsadapt {
namespace {

// Another standard must be this many times closer, once every mismatch is raised by what a
// transfer leaves over.
constexpr float kCloser = 2.3f, kLeftOver = 0.002f;
// Above this mismatch, two spectra are of different materials.
constexpr float kLargestMismatch = 0.12f;
// Of the mean light. The logarithm of fainter bins would be one of noise.
constexpr float kFaint = 0.05f;

// In the root, the main lines decide. Relatives differ in their minor lines, and in the logarithm
// those count as much.
enum class Scale { kRoot, kLogarithm };

Floats pattern_of(const Binning& binning, const Floats& binned, Scale scale) {
  Floats values(binned.size());
  take_root(binned.data(), values);
  if (scale == Scale::kLogarithm) {
    for (float& value : values) value = std::log(value * std::max(value, 0.f) + kFaint);
  }
  Floats lines = lines_of(binning, values);
  const float length = std::sqrt(dot(lines.data(), lines.data(), lines.size())) + 1e-20f;
  for (float& value : lines) value /= length;
  return lines;
}

float mismatch(const Floats& a, const Floats& b) { return 1 - dot(a.data(), b.data(), a.size()); }

}  // namespace

std::optional<Impostor> find_impostor(const StandardLibrary& library, const Binning& binning,
                                      const Floats& seen, const Standard& claimed,
                                      const std::vector<const Standard*>& given) {
  const Floats fine = pattern_of(binning, seen, Scale::kLogarithm);
  const auto fine_mismatch = [&](const Floats& home) {
    return mismatch(fine, pattern_of(binning, home, Scale::kLogarithm));
  };
  const auto alike = [&](const Floats& home) {
    return mismatch(pattern_of(binning, seen, Scale::kRoot),
                    pattern_of(binning, home, Scale::kRoot)) < kLargestMismatch;
  };
  const float own = fine_mismatch(claimed.trained);
  Impostor found{"", own};
  float to_beat = (own + kLeftOver) / kCloser - kLeftOver;
  const auto compare = [&](const std::string& name, const Floats& home) {
    const float other = fine_mismatch(home);
    if (other < to_beat) to_beat = other, found.resembles = alike(home) ? name : "";
  };
  for (const Standard* other : given) compare(other->name, other->trained);
  for (size_t row = 0; row < library.size(); ++row)
    compare(library.name(row), library.spectrum(row));
  return found.resembles.empty() && alike(claimed.trained) ? std::nullopt : std::optional(found);
}

}  // namespace libsadapt
