// A standard that has just been shot: what it should read, and what it did.
#pragma once

#include <string>
#include <vector>

#include "model/model.h"

namespace libsadapt {

// The running mean and variance of rows of numbers (Welford's method).
struct RunningMean {
  void add(const Floats& row);
  // 0 for a single row.
  float variance(size_t i) const { return count > 1 ? squares[i] / (count - 1) : 0; }

  size_t count = 0;
  Floats mean, squares;
};

// What one generation answered for a standard's good shots.
struct Reading {
  void add(const Answer& answer);
  size_t shots() const { return contents.count; }

  RunningMean contents;
  // Half the interval that a familiar spectrum would have. NaN where the model gives none.
  RunningMean reach;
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
  Reading reading = {};
  // Of all its good shots: the sum of each over its level, and of one over its level.
  Floats shapes = {};
  double inverse_levels = 0;

  bool known() const { return !trained.empty(); }

  // Counts a good shot, binned as recorded, towards the mean, and perhaps among `binned`.
  void add(const Floats& shot, bool keep);

  // In counts, with every shot weighing the same however bright it was. The harmonic mean of
  // the levels leaves a dark level as it was.
  Floats mean() const { return scaled(shapes, 1 / inverse_levels); }
};

// Answers a spectrum that is binned as recorded.
Answer answer_binned(Model& model, const ActiveGeneration& active, const Floats& binned);

}  // namespace libsadapt
