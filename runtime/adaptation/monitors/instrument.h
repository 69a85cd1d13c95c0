// Has the instrument changed? It has when shots share a misfit that no sample would bring.
#pragma once

#include "adaptation/adapter.h"
#include "adaptation/drift/guard.h"
#include "adaptation/monitors/pixels.h"
#include "adaptation/settings.h"

namespace libsadapt {

// It watches the shared misfit at two time scales. The newest two blocks show a sudden change, and
// raise the alarm. A long window of groups shows one that is too slight or too slow for that.
class InstrumentMonitor {
 public:
  InstrumentMonitor(const Reference& reference, const GuardedSettings& settings);

  // Takes a `trainable` shot, however novel.
  void observe(const float* channels, const Answer& answer, int64_t shot);

  // The correction in force has changed.
  void follow(const Generation& current);

  // What the channels show now, which may differ from what is corrected.
  const Damage& damage() const { return pixels_.damage(); }

  DriftAlarm alarm() const;

  // The first shot of a sudden change, until that has been looked into.
  std::optional<int64_t> onset() const {
    return rise_.blocks ? std::optional(rise_.onset) : std::nullopt;
  }

  // Whether there is damage to mask or evidence to fit, that has not been taken yet.
  bool due() const { return due_; }

  // With `thorough`, a correction in force is worth fitting again even if nothing is due.
  std::optional<DriftEvidence> take_evidence(bool thorough);

  // A fit has been judged, on evidence that was `sudden` or not.
  void settle(bool sudden, const DriftVerdict& verdict);

  // Whether the instrument differs from the trained one. Empty until enough spectra have come.
  std::optional<bool> differs() const;

  void transfer(Checkpoint& checkpoint);

 private:
  // A rise of the newest blocks' misfit, which a strange material causes too.
  struct Rise {
    size_t blocks = 0;  // that have shown it
    int64_t onset = 0;
    bool told = false;  // it is put down to the instrument
  };

  void close_block();
  void measure_window();
  Group& block(size_t blocks_ago);
  const Misfit& misfit(size_t blocks_ago);
  float score(size_t blocks_ago) const;
  size_t novel_shots() const;
  bool instrument_explains() const;
  int64_t find_onset();
  bool unmasked() const { return !(damage() == correction_.damage); }
  bool drifted() const { return !correction_.same_fit(standardized_); }
  bool fit_due() const;

  const Reference& reference_;
  const GuardedSettings settings_;
  // What standards showed of the instrument, and the transfer in force.
  Transfer standardized_, correction_;
  Corrector corrector_;
  PixelMonitor pixels_;

  RecentShots shots_;  // a group's worth
  Groups window_;
  // The newest whole blocks of `shots_`, oldest first. Each is worked out when it is first needed.
  Groups blocks_ = Groups(kParts);
  size_t open_shots_ = 0, open_blocks_ = 0, groups_since_fit_ = 0, groups_corrected_ = 0;
  Rise rise_;
  float sudden_misfit_ = 0, window_misfit_ = 0;
  // What the last fit left at each scale. It calls for no other, unless shots stay novel.
  float left_sudden_ = 0, left_in_window_ = 0;
  bool due_ = false;
};

}  // namespace libsadapt
