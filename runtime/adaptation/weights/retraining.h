// One training of the classifier on the device, and the guard on the weights that it gives.
//
// It starts from generation 0's weights. Half of each batch is LLTM, and half is every class as it
// is now, in equal shares: its shots in USTM or, where it has been absent, its rows in LLTM moved
// by what the present classes share. So a long run of one class does not outweigh the others.
#pragma once

#include <vector>

#include "adaptation/trainer.h"
#include "adaptation/weights/ustm.h"

namespace libsadapt {

using FeatureRows = LabelledSpectra::Rows;

// The classes that `weights` give to rows which the user has labelled otherwise.
std::vector<bool> disputed(Classifier& classifier, const Floats& weights, const FeatureRows& given);

class Retraining {
 public:
  // Unless it `follows_drift`, USTM only shows the shots' noise.
  Retraining(Classifier& classifier, const GuardedSettings& settings, FeatureRows given,
             const Ustm& ustm, bool follows_drift, uint64_t seed);

  // Works for a few milliseconds, and says whether it has finished.
  bool advance();

  // Puts the new weights in `learnt` if the guard passes them, and says whether it did.
  bool judge(LearntClassifier& learnt, Findings& findings);

 private:
  template <typename Item>
  const Item& any(const std::vector<Item>& all) {
    return all[random_.below(all.size())];
  }
  void draw_noise();
  void step();
  float least_kept(const Floats& weights);

  Classifier& classifier_;
  const GuardedSettings& settings_;
  const FeatureRows given_;
  const std::vector<Ustm::Shot> recent_;
  const bool follows_drift_;
  // Each class's trained rows in LLTM, and its shots in `recent_`.
  std::vector<std::vector<uint32_t>> known_, seen_;
  Row shared_shift_{};
  std::vector<std::vector<Row>> noise_;
  Random random_;
  Trainer trainer_;
  size_t steps_ = 0;
};

}  // namespace libsadapt
