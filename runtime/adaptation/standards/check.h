// Whether the instrument still reads its standards as it did.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "adaptation/standards/library.h"

namespace libsadapt {

// The user's, around the certified content: in the analyte's unit, or as a share of that content.
struct Tolerance {
  float absolute = NAN, relative = NAN;
};

struct Comparison {
  size_t analyte;
  float certified, found;
  // Half the model's interval for one shot, and for the mean of these shots.
  float reach, reach_of_mean;
  // How far from its certificate the model may read a sample on a steady instrument.
  float models_tolerance = NAN;
  // What it is held to: its reading at home, or else its certificate.
  float expected = NAN, tolerance = NAN;
  // The least change that fails nineteen checks in twenty.
  float detectable = NAN;

  float bias() const { return found - certified; }
  float change() const { return found - expected; }
  bool passed() const { return std::abs(change()) <= tolerance; }
  bool within_models_error() const { return std::abs(bias()) <= models_tolerance; }
};

// Worst last.
enum class CheckCode { kPassed, kBiased, kMisnamed, kDrifting, kNovel, kFewShots };

struct CheckedStandard {
  CheckCode code = CheckCode::kPassed;
  std::string label;  // that the mean of its shots is given
  std::vector<Comparison> analytes;

  // The one that is furthest out, in tolerances. There must be one.
  const Comparison& worst() const;

  bool within_models_error() const;
};

// A result for each standard. The tolerances are set for all of the comparisons together, so that
// a steady instrument fails at most one check in twenty, however many there are. Their readings are
// `active`'s, and `tolerances` is empty or has one for each analyte.
std::vector<CheckedStandard> check_standards(Model& model, const StandardLibrary& library,
                                             const ActiveGeneration& active,
                                             const std::vector<Standard>& standards,
                                             const std::vector<Tolerance>& tolerances = {});

}  // namespace libsadapt
