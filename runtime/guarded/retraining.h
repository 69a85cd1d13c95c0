// Self-training: LLTM's labels and the model's own sure answers, both under the stream's variation.
#pragma once

#include <optional>

#include "core/trainer.h"
#include "guarded/lessons.h"
#include "guarded/settings.h"
#include "guarded/weights_guard.h"

namespace libsadapt {

// It starts from generation 0's weights every time, so errors cannot pile up.
class Retraining {
 public:
  Retraining(Classifier& classifier, const GuardedSettings& settings, const Floats& current,
             Lessons lessons, uint64_t seed);

  // Works for a few milliseconds. The last slice gives the verdict.
  std::optional<WeightsVerdict> advance();

 private:
  void step();

  Classifier& classifier_;
  const GuardedSettings settings_;
  const Floats current_;
  Lessons lessons_;
  Random random_;
  Trainer trainer_;
  bool prepared_ = false;
  size_t steps_ = 0;
};

}  // namespace libsadapt
