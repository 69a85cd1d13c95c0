// A bundle, loaded: from a spectrum on the model's axis to an answer, under any generation.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/bundle.h"
#include "model/answer.h"
#include "model/classifier.h"
#include "model/composition.h"
#include "model/generation.h"
#include "spectrum/corrector.h"
#include "spectrum/front_end.h"

namespace libsadapt {

// A generation that is ready to answer.
struct ActiveGeneration {
  Generation generation;
  Corrector corrector;
  // The trained classes, and then the added ones.
  std::vector<std::string> classes;
};

class Model {
 public:
  explicit Model(const std::string& folder);

  const Bundle& bundle() const { return bundle_; }
  FrontEnd& front_end() { return front_end_; }
  const Reference& reference() const { return reference_; }
  const std::vector<std::string>& oxides() const { return oxides_; }

  // Null if the bundle has none.
  Classifier* classifier() { return classifier_ ? &*classifier_ : nullptr; }
  const Classifier* classifier() const { return classifier_ ? &*classifier_ : nullptr; }
  const Composition* composition() const { return composition_ ? &*composition_ : nullptr; }
  const TrainedContents* trained_contents() const { return trained_ ? &*trained_ : nullptr; }

  const Novelty& novelty() const { return novelty_; }

  // NaN if the bundle has no density.
  float novelty_threshold() const { return novelty_.has_density() ? 1 : NAN; }

  Generation initial_generation();

  // Throws if the generation does not fit this model, or is not finite.
  ActiveGeneration activate(Generation generation);

  // Repairs and bins `channels` into `answer.binned`, and gives the status.
  Status bin(const float* channels, const Corrector& corrector, Answer& answer);

  // Fills `answer`, which allocates only on its first use.
  void answer(const float* channels, const ActiveGeneration& active, Answer& answer);

  // The rest of that, for an answer that `bin` has begun.
  void interpret(const ActiveGeneration& active, Answer& answer);

  // From `prepared` to the label and the votes. The model must have a classifier.
  void classify(const Generation& generation, Answer& answer);

 private:
  Bundle bundle_;
  FrontEnd front_end_;
  Reference reference_;
  std::optional<Classifier> classifier_;
  Novelty novelty_;
  std::optional<Composition> composition_;
  std::optional<TrainedContents> trained_;
  std::vector<std::string> oxides_;
  Views views_;
  Floats repaired_;
};

}  // namespace libsadapt
