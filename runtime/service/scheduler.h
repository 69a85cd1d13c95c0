// When the adapter works, and what becomes of its proposals. A drift correction falls due between
// two spectra, which wait for it. A whole adaptation runs in slices, when ordered or dormant.
#pragma once

#include <optional>

#include "service/pipeline.h"
#include "service/power.h"

namespace libsadapt {

class Scheduler {
 public:
  // `idle` is the seconds without a spectrum before a dormant retraining, if there is to be one.
  Scheduler(Pipeline& pipeline, uint64_t seed, std::optional<double> idle)
      : pipeline_(pipeline), seed_(seed), idle_(idle) {}

  bool held() const { return store_.database.get("held"); }
  void hold(bool held);

  // Until all that it changed is on storage.
  bool adapting() const { return pipeline_.job || pipeline_.checkpoint_waits(); }

  // Whether anything has come since the last whole adaptation.
  bool has_news() const;

  // If the adapter asks to, and is not held.
  void correct_drift_if_due(const Listener& listener = {});

  // Begins a whole adaptation, unless one is running.
  void start();

  // Runs the one that is under way to its end, and gives its decision; or else null.
  Json finish();

  // Puts in force a generation that owes nothing to any label but those in force, with this
  // finding. It does not commit.
  void learn_labels_anew(const char* finding);

  // Does a slice of whatever is to do. Gives how many seconds the loop may then sleep.
  double work(Wakeup& wakeup);

  // The latest of this model's, oldest first.
  std::vector<Json> decisions() const;

  // Why a dormant retraining is held up. Empty if it is not.
  std::string deferred;

 private:
  void begin(Scope scope);
  void advance();
  Json decision(bool accepted, const Findings& findings) const;
  Json decide(Proposal proposal);
  Json settle(Pipeline::Checkpointing checkpointing);
  bool answer_again();
  double start_if_dormant(Wakeup& wakeup);

  Pipeline& pipeline_;
  Store& store_ = pipeline_.store;
  Learnt& learnt_ = pipeline_.learnt;
  const uint64_t seed_;
  const std::optional<double> idle_;

  Scope scope_ = Scope::kEverything;
  std::optional<Proposal> proposal_;
  // Whether a job's memory is still to be given back.
  bool untrimmed_ = false;
  double job_microseconds_ = 0;
  // The newest decision, if it could not be stored.
  Json unstored_;

  int64_t answers_ = 0;
  Stopwatch quiet_, tried_;
  double retry_seconds_ = 0;
};

}  // namespace libsadapt
