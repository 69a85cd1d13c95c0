// Correcting a deployment by standards, and the guard that a correction has to pass.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adaptation/standards/check.h"

namespace libsadapt {

constexpr size_t kMostToStandardize = 5;
constexpr size_t kFewestShotsToStandardize = 5, kMostShotsToStandardize = 50;

enum class StandardizeCode {
  kAccepted,
  kNotNeeded,
  kFewShots,
  kWrongStandard,
  kWrongCertificate,
  kImplausible,
  kNoBetter,
};

// How each standard came out under the transfer that the others gave.
struct LeftOut {
  // The contents' error, over the model's own at home: as things were, and then.
  float error_before, error;
  // The share of the squared difference from their spectra at home that was left.
  float unexplained;
};

struct StandardizeVerdict {
  StandardizeCode code;
  // The cause of a refusal: which standard, and what was wrong with it.
  size_t culprit = 0;
  std::optional<Comparison> comparison = {};
  std::string resembles = {};

  // If it is accepted. Its number is the store's to give.
  std::optional<Generation> generation = {};
  bool new_transfer = false;
  std::optional<LeftOut> left_out = {};
  // The generation is the trained model on another instrument, without earlier corrections.
  bool starts_anew = false;
};

// Standards with a spectrum from home give the transfer. Certificates then correct the contents,
// if a bias remains. Shots that are not of today may correct `contents_only`.
StandardizeVerdict standardize(Model& model, const StandardLibrary& library,
                               const ActiveGeneration& current, std::vector<Standard> standards,
                               bool contents_only = false);

// For standards that are not known: corrects their shots for any drift that they show, together or
// each alone.
void take_out_drift(const Reference& reference, std::vector<Standard>& standards);

}  // namespace libsadapt
