// A way of learning from recent spectra. It proposes generations; the store keeps them.
//
// An adapter is a function of the shots and orders that it is given: it has no clock and no
// storage. That is what makes a deployment answer as an evaluation does, across restarts too.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "adaptation/findings.h"
#include "base/checkpoint.h"
#include "model/model.h"

namespace libsadapt {

// The fewest classes that speak for all. What one or two show may be an odd sample's doing.
constexpr size_t kQuorum = 3;

struct Proposal {
  // Empty to keep the current generation. Its number is the store's to give.
  std::optional<Generation> generation;
  Findings findings;
  // The first shot that it is right for, if that is past. Answers are given again from there.
  std::optional<int64_t> since = {};
};

// An adaptation in slices. In the background, spectra are answered and observed between any two
// of them, and the job may be dropped there. The generation and the labels do not change
// while it lives.
class Job {
 public:
  virtual ~Job() = default;

  // A few milliseconds of work. The last slice gives the proposal.
  virtual std::optional<Proposal> advance() = 0;
};

enum class Scope {
  // Between two answers, because the adapter asked. Later spectra wait for it.
  kDrift,
  // At the end of a chunk, when dormant, or when ordered.
  kEverything,
  // A label has gone. Propose a generation that owes nothing to it, with the same transfer.
  kUnlearn,
};

// The spectra whose class the user has given, each under the transfer of its own time.
class LabelledSpectra {
 public:
  struct Rows {
    Floats features;
    std::vector<int> labels;
  };

  virtual ~LabelledSpectra() = default;

  virtual bool empty() const = 0;

  // Whether some came after the last whole adaptation.
  virtual bool unlearnt() const = 0;

  // The newest 256, balanced over the classes, oldest first. The first call after a change or a
  // restart answers them all, so make it from a job.
  virtual const Rows& rows() = 0;

  // The same with their answers, but for those that an old release kept only as features.
  virtual void for_each(const std::function<void(const Answer&, int label)>& visit) = 0;
};

// Drift that is suspected, and not yet corrected.
struct DriftAlarm {
  bool suspected = false;
  // How many more good shots a correction needs. 0 if more would not help, or it is held.
  size_t shots_needed = 0;
};

class Adapter {
 public:
  virtual ~Adapter() = default;

  // How many spectra USTM holds.
  virtual size_t ustm() const = 0;

  virtual bool learns_labels() const { return false; }

  // Adds what it knows to the evidence on an answerable shot or spot, which is then qualified.
  virtual void weigh(const Generation& /*current*/, Answer& /*answer*/) {}

  // Sees every answerable shot once it is qualified, and never a spot's mean. `channels` is on the
  // model's axis, and not repaired. `shot` rises, and is only for `Proposal::since`.
  virtual void observe(const float* channels, const Answer& answer, int64_t shot) = 0;

  // While it is raised, answers are warned of as `drifting`.
  virtual DriftAlarm alarm() const { return {}; }

  // Asked after each answer. It must be false once a job has run.
  virtual bool wants_correction() const { return false; }

  virtual std::unique_ptr<Job> start(const Generation& current, Scope scope, uint64_t seed) = 0;

  // Told of the generation in force: when it is new, and after each change.
  virtual void follow(const Generation& /*current*/) {}

  // Saves or restores all that later answers depend on, while no job lives. A new adapter is
  // restored after `follow`, with the generation that was in force when it was saved.
  virtual void transfer(Checkpoint& checkpoint) = 0;
};

struct AdapterSettings {
  // `guarded`, `dann` or `none`.
  std::string method = "guarded";
  // How many spectra USTM holds; 0 for the method's own default.
  size_t ustm = 0;
};

// `ustm` is 0 for the method's own default.
std::unique_ptr<Adapter> make_guarded(Model& model, size_t ustm, LabelledSpectra& labelled);
std::unique_ptr<Adapter> make_dann(Model& model, size_t ustm);

// Null for `none`.
inline std::unique_ptr<Adapter> make_adapter(const AdapterSettings& settings, Model& model,
                                             LabelledSpectra& labelled) {
  if (settings.method == "none") return nullptr;
  if (settings.method == "dann") return make_dann(model, settings.ustm);
  require(settings.method == "guarded", "--adapt must be guarded, dann or none");
  return make_guarded(model, settings.ustm, labelled);
}

}  // namespace libsadapt
