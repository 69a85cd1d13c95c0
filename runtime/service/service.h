// All that one runtime has, which requests and the unattended loop both work on.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "service/inbox.h"
#include "service/process.h"
#include "service/scheduler.h"
#include "service/standards.h"

namespace libsadapt {

// The command line.
struct Options {
  std::string bundle, state, inbox, attach, stop;
  AdapterSettings adapter;
  uint64_t seed = 0;
  bool detach = false;
  // Seconds without a spectrum before a dormant retraining; none if it must be ordered.
  std::optional<double> idle = 300;
  StoreLimits limits;
};

struct Service {
  // It loads the model of `options`, unless it is given that `loaded`.
  explicit Service(const Options& options, std::shared_ptr<Model> loaded = nullptr);

  // As the pipeline's, and then any drift correction that falls due.
  void take(RecordedShot shot, const Place& place, const Listener& listener = {});
  void close_spot(const Listener& listener = {});

  // Logs a few of the inbox's answers. False if there were none, or they are held up.
  bool work_on_inbox();

  // Finishes the inbox's file in hand, so that a request's answers can be logged. Or it throws.
  void clear_way_to_log();

  void require_state() const;

  const Options options;
  // With a state folder it is deployed: it keeps its log and spectra, and retrains when dormant.
  std::optional<StateFolder> state;
  const std::shared_ptr<Model> owned_model;
  Model& model;
  const std::vector<std::string> lost_in_upgrade;
  Store store;
  Learnt learnt;
  Pipeline pipeline;
  Scheduler scheduler;
  Standards standards;
  std::optional<Inbox> inbox;

  // Why the inbox is held up. Empty if it is not.
  std::string blocked;
  bool stopping = false;
};

}  // namespace libsadapt
