// The bundle's named training samples, and what it knows of the model's error.
// training/standards.py gathers them.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "adaptation/standards/standard.h"

namespace libsadapt {

constexpr size_t kFewestShots = 3;

// One with no shots yet, whose spectrum from home stays on storage until it is wanted.
struct KnownStandard {
  Standard standard;
  std::function<Floats()> spectrum;
};

// The one with this name. In `any_spelling`, failing that, the only one that has its letters and
// digits in any case: "Pb 1.5" and "Pb 15" may both be there. Null if there is none.
const KnownStandard* find_known(const std::vector<KnownStandard>& known, const std::string& name,
                                bool any_spelling = true);

// The model's error in one analyte.
struct AnalyteError {
  // On left-out samples, for an analyte with no interval.
  float rmse;
  // The share of an interval's variance that is scatter from shot to shot, and averages out.
  float repeatability = 0;
  Floats variance_terms = {};
  // The training samples' range, or NaN.
  float lowest = NAN, highest = NAN;

  // The RMSE for samples that truly have this content, or 0 if the bundle does not say. An interval
  // is for the content that was read, and a model reads rich samples low.
  float rmse_at(float content) const;

  float beyond_range(float content) const {
    return std::fmax(0, std::fmax(content - highest, lowest - content));
  }
};

struct StandardLibrary {
  explicit StandardLibrary(Model& model);

  // Errors are taken to follow Laplace's distribution, since those of measured contents have far
  // heavier tails than a Gaussian. A reach is half an interval.
  float deviations_in_reach() const { return -std::log(1 - level) / std::sqrt(2.f); }
  float reaches_for(float beyond) const { return std::log(beyond) / std::log(1 - level); }

  std::vector<KnownStandard> known;
  std::vector<AnalyteError> errors;
  float level = 0;  // of the intervals
  // That a check needs. If training had fewer of most samples, each of its spectra was an average.
  size_t fewest_shots = kFewestShots;
};

}  // namespace libsadapt
