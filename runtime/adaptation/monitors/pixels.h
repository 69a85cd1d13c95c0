// Do the pixels follow the light? It changes from shot to shot, and one that is stuck, dead, hot or
// clipped does not vary with it.
#pragma once

#include "base/checkpoint.h"
#include "model/answer.h"
#include "spectrum/corrector.h"

namespace libsadapt {

// It takes each channel's mean and spread over a run of shots. That is costly, so it looks at one
// run in a few.
class PixelMonitor {
 public:
  explicit PixelMonitor(const Reference& reference);

  // Counts a good shot, as recorded. `corrector` is the one in force.
  void observe(const float* channels, const Answer& answer, const Corrector& corrector);

  // Begins a run now, and looks at it.
  void look() { shots_ = clipped_shots_ = runs_to_skip_ = 0; }

  // What whole runs have shown, which may differ from what is corrected.
  const Damage& damage() const { return damage_; }

  // Whether the run so far shows more.
  bool suspects_damage() const;

  // The damage that is corrected has changed.
  void follow(const Damage& damage) { damage_ = damage, look(); }

  void transfer(Checkpoint& checkpoint);

 private:
  void add(const float* channels);
  std::vector<size_t> broken_in_run() const;
  void close_run(const Damage& corrected);

  const Reference* reference_;
  std::vector<size_t> broken_in_training_;
  Damage damage_;
  size_t shots_ = 0, clipped_shots_ = 0, runs_to_skip_ = 0, runs_unclipped_ = 0;
  Floats first_, sum_, squares_;  // of departures from the first shot, which keep their precision
};

}  // namespace libsadapt
