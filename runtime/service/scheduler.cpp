#include "service/scheduler.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "service/revision.h"

namespace libsadapt {
namespace {

constexpr size_t kListedDecisions = 50, kRevisedShotsInSlice = 16;
// How soon a blocked inbox, an unfinished file or the battery is looked at again.
constexpr double kRetrySeconds = 5, kPowerRetrySeconds = 60;

}  // namespace

void Scheduler::hold(bool held) {
  if (held && pipeline_.job) {
    pipeline_.job.reset();
    pipeline_.news = true;
  }
  if (held == this->held()) return;
  store_.database.set("held", held);
  learnt_.log("hold", {{"held", held}});
  correct_drift_if_due();
}

bool Scheduler::has_news() const {
  return pipeline_.adapter() &&
         (pipeline_.news || (pipeline_.learns_labels() && learnt_.labels.unlearnt()));
}

void Scheduler::correct_drift_if_due(const Listener& listener) {
  const auto due = [&] {
    return pipeline_.adapter() && pipeline_.adapter()->wants_correction() && !held();
  };
  const auto decided = [&](const Json& decision) {
    if (listener.decided) listener.decided(decision);
  };
  if (!due()) return;
  // The answers so far must not depend on the decision being stored.
  pipeline_.commit();
  if (pipeline_.job) decided(finish());
  if (!due()) return;
  begin(Scope::kDrift);
  decided(finish());
}

void Scheduler::start() {
  require(pipeline_.adapter(), "this runtime was started with --adapt none");
  deferred.clear();
  if (pipeline_.job) return;
  // No checkpoint can be taken while a job lives.
  while (pipeline_.checkpoint_waits()) pipeline_.checkpoint_in_slices();
  begin(Scope::kEverything);
}

void Scheduler::begin(Scope scope) {
  const Stopwatch stopwatch;
  const uint64_t seed =
      Random(seed_ + (pipeline_.shots_seen() << 20) + learnt_.generations.newest()).next();
  pipeline_.job = pipeline_.adapter()->start(learnt_.generation(), scope, seed);
  scope_ = scope;
  proposal_.reset();
  if (scope == Scope::kEverything) pipeline_.news = false;
  job_microseconds_ = stopwatch.microseconds();
}

void Scheduler::advance() {
  const Stopwatch stopwatch;
  try {
    proposal_ = pipeline_.job->advance();
  } catch (const Error& error) {
    proposal_ = Proposal{std::nullopt, {{"failed", {}, error.what()}}};
  }
  job_microseconds_ += stopwatch.microseconds();
}

Json Scheduler::finish() {
  if (!pipeline_.job) return nullptr;
  while (!proposal_) advance();
  return settle(Pipeline::Checkpointing::kNow);
}

void Scheduler::learn_labels_anew(const char* finding) {
  pipeline_.checkpoint_with_commit();
  scope_ = Scope::kUnlearn;
  proposal_ = Proposal();
  job_microseconds_ = 0;
  if (pipeline_.learns_labels()) begin(Scope::kUnlearn);
  while (!proposal_) advance();
  proposal_->findings.insert(proposal_->findings.begin(), {finding});
  decide(*std::exchange(proposal_, std::nullopt));
}

Json Scheduler::settle(Pipeline::Checkpointing checkpointing) {
  try {
    const Json decision = decide(*std::exchange(proposal_, std::nullopt));
    pipeline_.commit(checkpointing);
    return decision;
  } catch (const Error& error) {
    pipeline_.recover();
    pipeline_.news = false;
    return unstored_ = decision(false, {{"not-stored", {}, error.what()}});
  }
}

Json Scheduler::decide(Proposal proposal) {
  pipeline_.job.reset();
  untrimmed_ = true;
  pipeline_.checkpoint_with_commit();
  learnt_.refit_parts(scope_, proposal);

  Provenance provenance = learnt_.provenance();
  if (scope_ == Scope::kUnlearn) {
    // This alone does not inherit the labels that its parent rested on.
    provenance.learnt.clear();
    Shares standardizations;
    for (const Fact& each : store_.facts.standardizations()) {
      standardizations[each.id] = provenance.facts[each.id];
    }
    provenance.facts = std::move(standardizations);
  }
  if (scope_ != Scope::kDrift && pipeline_.learns_labels()) {
    for (const Fact& label : store_.facts.labels()) provenance.learnt.insert(label.id);
  }
  const bool accepted = proposal.generation.has_value();
  if (accepted) {
    pipeline_.accept(std::move(*proposal.generation), std::move(provenance), proposal.since);
  } else {
    learnt_.revise_provenance(std::move(provenance));
  }
  unstored_ = nullptr;
  const Json entry = learnt_.log("decision", decision(accepted, proposal.findings));
  if (accepted && proposal.since) revise_since(pipeline_, *proposal.since);
  return entry;
}

Json Scheduler::decision(bool accepted, const Findings& findings) const {
  Json decision = {{"time", store_.log.now()},
                   {"spectra", pipeline_.answers()},
                   {"generation", learnt_.generation().number},
                   {"accepted", accepted},
                   {"findings", Json::array()},
                   {"reason", reason_for(findings)},
                   {"drift", learnt_.generation().drift},
                   {"milliseconds", std::round(job_microseconds_) / 1000}};
  for (const Finding& finding : findings) {
    decision["findings"].push_back({{"code", finding.code}, {"numbers", finding.numbers}});
  }
  return decision;
}

std::vector<Json> Scheduler::decisions() const {
  std::vector<Json> decisions;
  if (!unstored_.is_null()) decisions.push_back(unstored_);
  for (auto each = store_.log.entries({"decision", "rollback"}, {0, INT64_MAX, true});
       decisions.size() < kListedDecisions && each.next();) {
    Json& entry = each.entry();
    if (entry["model"] != pipeline_.model.bundle().id()) break;
    if (entry["kind"] == "rollback") {
      Json listed = decision(false, {{"rolled-back"}});
      listed.update({{"spectra", 0}, {"milliseconds", 0}, {"drift", ""}});
      entry.insert(listed.begin(), listed.end());
    }
    decisions.insert(decisions.begin(), std::move(entry));
  }
  return decisions;
}

bool Scheduler::answer_again() {
  try {
    if (!store_.history.has_undone()) return false;
    store_.require_room();
    revise_undone(pipeline_, kRevisedShotsInSlice);
    pipeline_.commit();
    return true;
  } catch (const Error&) {
    // They stay marked until there is room.
    pipeline_.recover();
    return false;
  }
}

double Scheduler::work(Wakeup& wakeup) {
  const int64_t answers = pipeline_.answers();
  if (std::exchange(answers_, answers) != answers) quiet_ = Stopwatch();
  if (pipeline_.job && !proposal_) {
    advance();
  } else if (pipeline_.job) {
    settle(Pipeline::Checkpointing::kLater);
  } else if (std::exchange(untrimmed_, false)) {
    // Otherwise the process stays as large as the most demanding fit so far.
    if (Classifier* classifier = pipeline_.model.classifier()) classifier->lltm().release();
    malloc_trim(0);
  } else if (pipeline_.checkpoint_waits()) {
    pipeline_.checkpoint_in_slices();
  } else if (!answer_again()) {
    return std::min(start_if_dormant(wakeup), kRetrySeconds);
  }
  return 0;
}

double Scheduler::start_if_dormant(Wakeup& wakeup) {
  if (!store_.on_storage() || !idle_ || !has_news() || held()) return kRetrySeconds;
  const double wait = std::max(*idle_ - quiet_.seconds(), retry_seconds_ - tried_.seconds());
  if (wait > 0) return wait;
  const std::optional<std::string> objection = power_objection(wakeup);
  if (!objection) return 0;
  deferred = *objection;
  tried_ = Stopwatch();
  retry_seconds_ = std::clamp(*idle_, 1.0, kPowerRetrySeconds);
  if (objection->empty()) start();
  return 0;
}

}  // namespace libsadapt
