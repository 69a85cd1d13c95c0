// `--adapt guarded`: notice, correct, retrain, and keep only what the evidence supports.
#include <utility>

#include "adaptation/contents/follower.h"
#include "adaptation/drift/drift_text.h"
#include "adaptation/drift/guard.h"
#include "adaptation/monitors/instrument.h"
#include "adaptation/weights/learner.h"
#include "base/json.h"

namespace libsadapt {
namespace {

constexpr size_t kDefaultUstm = 1024;

GuardedSettings read_settings(const Bundle& bundle) {
  const Json& all = member(bundle.settings("reference"), "guarded");
  const auto on = [&](const char* name) { return flag(all, name); };
  return {on("masks"),
          on("calibrates"),
          on("retrains"),
          on("guards"),
          on("tracks"),
          on("strangers"),
          on("balances"),
          size_t(integer(all, "steps", 1, 100'000)),
          number(all, "rate"),
          number(all, "confidence"),
          number(all, "noise"),
          bundle.has("classifier") ? number(bundle.settings("classifier"), "usual_distance") : 1};
}

class Guarded : public Adapter {
 public:
  Guarded(Model& model, size_t ustm, LabelledSpectra& labelled)
      : reference_(model.reference()),
        settings_(read_settings(model.bundle())),
        monitor_(reference_, settings_) {
    if (model.classifier()) learner_.emplace(*model.classifier(), settings_, ustm, labelled);
    if (const TrainedContents* trained = model.trained_contents()) {
      contents_.emplace(*trained, model.classifier()->classes().size());
    }
  }

  size_t ustm() const override { return learner_ ? learner_->ustm() : 0; }
  bool learns_labels() const override { return true; }
  DriftAlarm alarm() const override { return monitor_.alarm(); }
  bool wants_correction() const override {
    return others_due() || (contents_ && contents_->due() && !awaits_correction());
  }

  void weigh(const Generation& current, Answer& answer) override {
    const bool added = !std::isnan(answer.evidence.added);
    if (learner_ && !added) learner_->classes().weigh(current.classifier, answer);
    // The classes that showed a drift of the contents do not speak for any other material.
    const bool corrected = contents_ && !current.content_drift.weights.empty();
    if (corrected && (added || answer.evidence.strangeness > 1)) answer.oxides = answer.as_read;
  }

  void observe(const float* channels, const Answer& answer, int64_t shot) override {
    // An added class would pass for drift, or for the trained class that is nearest.
    const bool added = !std::isnan(answer.evidence.added);
    if (!trainable(answer.status) || (added && !answer.novel)) return;
    monitor_.observe(channels, answer, shot);
    if (learner_ && !added) learner_->observe(answer, shot);
    if (contents_ && !added) contents_->observe(answer, shot);
  }

  void follow(const Generation& current) override {
    monitor_.follow(current);
    if (learner_) learner_->follow(current);
    if (contents_) contents_->follow(current);
  }

  void transfer(Checkpoint& checkpoint) override {
    checkpoint(monitor_);
    if (learner_) checkpoint(*learner_);
    if (contents_) checkpoint(*contents_);
  }

  std::unique_ptr<Job> start(const Generation& current, Scope scope, uint64_t seed) override;

 private:
  class Adaptation;

  bool others_due() const {
    return monitor_.due() || (learner_ && learner_->due(monitor_.differs() == true));
  }

  // Intervals are widened only for what a drift correction leaves, and so wait for one that is
  // near.
  bool awaits_correction() const {
    return contents_ && contents_->widens() && monitor_.alarm().shots_needed > 0;
  }

  const Reference& reference_;
  const GuardedSettings settings_;
  InstrumentMonitor monitor_;
  std::optional<Learner> learner_;
  std::optional<ContentFollower> contents_;
};

// Masks, or else corrects the drift; then lets novelty, the classifier and the contents follow
// what is left.
class Guarded::Adaptation : public Job {
 public:
  Adaptation(Guarded& owner, const Generation& current, Scope scope, uint64_t seed)
      : owner_(owner), monitor_(owner.monitor_), candidate_(current), scope_(scope), seed_(seed) {
    if (scope == Scope::kUnlearn) return;
    // The other parts keep their own pace when only the contents have asked.
    if (scope == Scope::kDrift && !owner.others_due()) {
      planned_ = true;
      return;
    }
    std::optional<DriftEvidence> evidence = monitor_.take_evidence(scope == Scope::kEverything);
    if (!(monitor_.damage() == current.transfer.damage)) {
      mask();
    } else if (evidence) {
      if (evidence->sudden()) onset_ = monitor_.onset();
      fit_.emplace(std::move(*evidence));
    }
  }

  std::optional<Proposal> advance() override {
    if (fit_) {
      if (auto verdict = advance_to_verdict(*fit_, owner_.settings_.guards)) take(*verdict);
    } else if (!std::exchange(planned_, true)) {
      differs_ = corrected_ ? corrects() : monitor_.differs();
      if (owner_.learner_) plan(*owner_.learner_);
    } else if (!retraining_) {
      return proposal();
    } else if (retraining_->advance()) {
      const Floats before = candidate_.classifier.weights;
      changed_ |= retraining_->judge(candidate_.classifier, findings_);
      owner_.learner_->settle(before, candidate_.classifier.weights);
      retraining_.reset();
    }
    return std::nullopt;
  }

 private:
  void note(Finding finding) { findings_.push_back(std::move(finding)); }

  bool corrects() const { return candidate_.drifted() || !candidate_.transfer.damage.none(); }

  void mask() {
    const Damage before = std::exchange(candidate_.transfer.damage, monitor_.damage());
    const Damage& now = candidate_.transfer.damage;
    if (now.broken != before.broken) {
      note({"channels-masked", {double(now.broken.size()), double(before.broken.size())}});
    }
    if (now.clips != before.clips) note({now.clips ? "clipping-began" : "clipping-ended"});
    onset_ = monitor_.onset();
    change_transfer();
  }

  void take(const DriftVerdict& verdict) {
    monitor_.settle(fit_->evidence().sudden(), verdict);
    fit_.reset();
    note(verdict.finding);
    if (!verdict.transfer) return;
    candidate_.transfer = *verdict.transfer;
    change_transfer();
  }

  void change_transfer() {
    changed_ = corrected_ = true;
    candidate_.drift = describe(owner_.reference_, candidate_);
    if (owner_.contents_) owner_.contents_->transfer_changed(onset_);
    if (!owner_.learner_) return;
    owner_.learner_->unsettle();
    if (onset_) owner_.learner_->classes().forget_since(*onset_);
  }

  void plan(Learner& learner) {
    float& limit = candidate_.novelty.limit;
    const float wanted = learner.classes().density_limit();
    // A slight change is not worth a generation.
    if (std::abs(wanted - limit) > (wanted > 1 ? 0.1f * limit : 0)) {
      note({"novelty-limit", {limit, wanted}});
      limit = wanted;
      changed_ = true;
    }
    const LearntClassifier before = candidate_.classifier;
    LearntClassifier& learnt = candidate_.classifier;
    retraining_ = learner.plan(learnt, scope_, differs_ == true, seed_, findings_);
    changed_ |= scope_ == Scope::kUnlearn || learnt.weights != before.weights ||
                learnt.labelled != before.labelled;
  }

  Proposal proposal() {
    ContentDrift& drift = candidate_.content_drift;
    const bool waits = !corrected_ && scope_ != Scope::kUnlearn && owner_.awaits_correction();
    if (owner_.contents_ && !waits) changed_ |= owner_.contents_->refit(drift, scope_, findings_);
    if (findings_.empty()) {
      note({!differs_ ? "too-few-spectra" : *differs_ ? "nothing-new" : "no-drift"});
    }
    if (corrects()) note(instrument_finding(candidate_));
    if (!changed_) return {std::nullopt, findings_};
    return {std::move(candidate_), findings_, corrected_ ? onset_ : std::nullopt};
  }

  Guarded& owner_;
  InstrumentMonitor& monitor_;
  Generation candidate_;
  const Scope scope_;
  const uint64_t seed_;
  bool changed_ = false, corrected_ = false, planned_ = false;
  std::optional<bool> differs_;
  std::optional<int64_t> onset_;
  Findings findings_;
  std::optional<DriftFit> fit_;
  std::unique_ptr<Retraining> retraining_;
};

std::unique_ptr<Job> Guarded::start(const Generation& current, Scope scope, uint64_t seed) {
  return std::make_unique<Adaptation>(*this, current, scope, seed);
}

}  // namespace

std::unique_ptr<Adapter> make_guarded(Model& model, size_t ustm, LabelledSpectra& labelled) {
  require(model.bundle().has("reference"),
          "--adapt guarded needs a reference to measure drift against, and this model has none");
  return std::make_unique<Guarded>(model, ustm ? ustm : kDefaultUstm, labelled);
}

}  // namespace libsadapt
