// A standard that has just been shot: what it should read, and what it did.
#pragma once

#include <string>
#include <vector>

#include "adaptation/standards/scatter.h"
#include "model/model.h"

namespace libsadapt {

// What one generation answered for a standard's good shots.
struct Reading {
  explicit Reading(size_t analytes) : contents(analytes), reach(analytes) {}

  void add(const Answer& answer);
  size_t shots() const { return contents.count(); }

  Scatter contents;
  // Half the interval that a familiar spectrum would have. NaN where the model gives none.
  Scatter reach;
  size_t novel = 0, drifting = 0;
  Floats novelty;  // each shot's
};

struct Standard {
  std::string name;
  std::string label;   // its class, or empty
  Floats certificate;  // NaN where it gives no content

  // What it was at home, in training or in the first check that it passed: its mean binned
  // spectrum of so many shots, and its certificate.
  Floats trained = {}, trained_certificate = {};
  size_t trained_shots = 0;
  // Each content's variance from spot to spot. Empty or NaN unless training saw several.
  Floats spot_variance = {};
  // Assays correct what the model had wrong at home too, so they move what it should read.
  bool assays_in_force = false;

  size_t shots = 0;  // good or not, but without those that clear dust
  // Its first good shots as recorded, if it is to standardize.
  std::vector<Floats> binned = {};
  // Of all its good shots: the sum of each over its level, and of one over its level.
  Floats shapes = {};
  double inverse_levels = 0;

  bool known() const { return !trained.empty(); }

  // Counts a good shot, binned as recorded, towards the mean.
  void add(const Floats& shot);

  // In counts, with every shot weighing the same however bright it was.
  Floats mean() const;
};

// The mean of the light, which is above 0.
float level_of(const Floats& binned);

// Answers a spectrum that is binned as recorded.
const Answer& answer_binned(Model& model, const ActiveGeneration& active, const Floats& binned,
                            Answer& answer);

}  // namespace libsadapt
