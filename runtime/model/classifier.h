// The encoder, and MLP-LIBS under any generation's weights.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bundle.h"
#include "base/floats.h"
#include "base/record.h"
#include "base/stopwatch.h"
#include "model/answer.h"
#include "model/class_geometry.h"
#include "model/lltm.h"
#include "model/method.h"
#include "model/projection.h"

namespace libsadapt {

constexpr size_t kHidden = 64;
constexpr size_t kStepRows = 128;

// A generation's part.
struct LearntClassifier {
  // MLP-LIBS-ADAPT's, flat. Empty without a classifier.
  Floats weights;
  // Whether the weights learnt from drifting spectra, and should go when the drift does.
  bool fits_drift = false;
  // The usual `ClassGeometry::noise` of those spectra.
  float noise = 0;
  // [classes, features] where the user's labels have each class. Empty if there are none.
  Floats labelled = {};

  void transfer(PartRecord& record) {
    record("weights", weights);
    record("fits_drift", fits_drift);
    record("learnt_noise", noise);
    record("labelled_places", labelled);
  }
};

// How far from its class's mean nearly every left-out sample lay. The mean of n shots is within
// reach up to a squared distance of `sample + shot / n` times the class's scatter.
struct Reach {
  float sample, shot;
};

class Classifier {
 public:
  Classifier(const Bundle& bundle, size_t bins);

  const std::vector<std::string>& classes() const { return classes_; }
  const Floats& initial_weights() const { return initial_weights_; }
  const Lltm& lltm() const { return lltm_; }
  const ClassGeometry& geometry() const { return geometry_; }
  float dropout() const { return dropout_; }

  // Empty if training had too few spectra to tell.
  const std::optional<Reach>& reach() const { return reach_; }

  // Whether noise and novelty lower its confidence. The paper's is left as the network gives it.
  bool tempered() const { return tempered_; }

  void encode(Views& views, float* features);

  // Class probabilities for one row of features, for `kStepRows` of them, or for any number.
  void classify(const float* features, const Floats& weights, float* probabilities);
  void classify_rows(const float* features, const Floats& weights, float* probabilities);
  Floats classify_all(const Floats& features, const Floats& weights);

  // The factor by which the spectra that these weights learnt from scatter more than LLTM. 0 if
  // they learnt no drift, or the features cannot tell.
  float added_scatter(const LearntClassifier& learnt) const;

  // The training step, for `Trainer`, and how long its calls have taken.
  Method& step();
  MedianTime& step_time() { return step_time_; }

 private:
  std::vector<std::string> classes_;
  std::string network_;
  Floats initial_weights_;
  float dropout_;
  std::optional<Reach> reach_;
  bool tempered_;
  Lltm lltm_;
  ClassGeometry geometry_;
  // A linear encoder is all projection, and any other a program.
  Projection projection_;
  std::optional<Method> encode_;
  Method classify_;
  // Loaded when first needed, which a runtime that only answers never does.
  std::optional<Method> classify_rows_, step_;
  MedianTime step_time_;
};

}  // namespace libsadapt
