#include "store/learnt.h"

#include <algorithm>

#include "base/names.h"

namespace libsadapt {

Learnt::Learnt(Model& model, Store& store)
    : generations(store.database),
      model_(model),
      store_(store),
      initial_(model.activate(model.initial_generation())),
      current_(initial_),
      timeline(store, model, current_),
      labels(model, store, timeline, provenance_) {
  reload();
}

ActiveGeneration Learnt::as_of(int64_t number) const {
  return number == 0 ? initial_ : model_.activate(generations.load(number));
}

void Learnt::reload() {
  timeline.forget();
  labels.refresh();
  const bool own = store_.database.get_text("model") == model_.bundle().id();
  for (int64_t number = own ? store_.database.get("generation") : 0;;) {
    provenance_ = generations.provenance(number);
    try {
      current_ = as_of(number);
      return;
    } catch (const Error& error) {
      store_.warn("generation " + std::to_string(number) + " was passed over: " + error.what());
      number = provenance_.parent < number ? provenance_.parent : 0;
    }
  }
}

void Learnt::begin_anew() {
  store_.database.write("DELETE FROM generations");
  store_.database.write("DELETE FROM timeline");
  store_.database.set("model", model_.bundle().id());
  store_.database.set("generation", 0);
  reload();
}

void Learnt::put_in_force(ActiveGeneration generation) {
  store_.database.set("generation", generation.generation.number);
  current_ = std::move(generation);
  timeline.forget();
}

void Learnt::refit_parts(Scope scope, Proposal& proposal) {
  const Generation& current = generation();
  std::optional<Generation>& candidate = proposal.generation;
  if (scope == Scope::kUnlearn && !candidate) {
    candidate.emplace(current).classifier = initial_.generation.classifier;
  }

  if (candidate) {
    candidate->standardization = current.standardization;
    candidate->added = current.added;
  }

  // The added classes follow the labels.
  const bool relabelled =
      scope == Scope::kUnlearn || (scope == Scope::kEverything && labels.unlearnt());
  if (!relabelled) return;
  AddedClasses added = labels.fit_added_classes();
  if (added.names.empty() && current.added.names.empty()) return;
  if (!added.names.empty()) proposal.findings.push_back({"classes-added", {}, joined(added.names)});
  (candidate ? *candidate : candidate.emplace(current)).added = std::move(added);
}

void Learnt::accept(Generation candidate, Provenance inherits, std::optional<int64_t> since) {
  const int64_t number = candidate.number = generations.newest() + 1;
  Provenance next{generation().number, inherits.corrected_by, store_.facts.shares(),
                  std::move(inherits.learnt)};
  for (const Fact& each : store_.facts.standardizations()) next.facts[each.id] = 0;
  for (const auto& [id, share] : inherits.facts) {
    if (share > 0) next.facts[id] = std::max(next.facts[id], share);
  }

  const Standardization &now = generation().standardization, &then = candidate.standardization;
  const Transfer& transfer = generation().transfer;
  const bool standardized = !now.instrument.same_fit(then.instrument);
  const bool new_transfer =
      !transfer.same_fit(candidate.transfer) || !(transfer.damage == candidate.transfer.damage);
  // Standards do not say since when the instrument has been so, nor does a model's first look.
  const bool undated = standardized ? since.has_value() : !transfer.fitted();
  if (new_transfer || now.contents.offset != then.contents.offset ||
      now.contents.slope != then.contents.slope) {
    next.corrected_by = candidate.transfer.none() && then.none() ? 0 : number;
  }
  ActiveGeneration active = model_.activate(std::move(candidate));
  int64_t first_shot = since.value_or(store_.kept.last() + 1);
  if (undated && active.generation.transfer.fitted()) {
    first_shot = timeline.find_onset(active.corrector, first_shot);
  }
  put_in_force(std::move(active));

  if (new_transfer) {
    timeline.begin(first_shot, generation());
    timeline.prune();
    // Labels that are now read by another transfer are learnt again.
    const auto reread = [&](const FactShot& shot) { return shot.as_of >= first_shot; };
    for (const Fact& label : store_.facts.labels()) {
      if (standardized || std::any_of(label.shots.begin(), label.shots.end(), reread)) {
        next.learnt.erase(label.id);
      }
    }
    labels.refresh();
  }
  if (standardized && !generation().added.names.empty()) {
    // So that they are not lost until the next retraining.
    Generation refitted = generation();
    refitted.added = labels.fit_added_classes();
    put_in_force(model_.activate(std::move(refitted)));
  }
  generations.add(generation(), provenance_ = std::move(next));
}

void Learnt::return_to(int64_t number) {
  timeline.move(generation().number, number);
  put_in_force(as_of(number));
  provenance_ = number > 0 ? generations.provenance(number) : Provenance();
  if (number == 0) generations.update(0, provenance_);
  timeline.begin(store_.kept.last() + 1, generation());
  labels.refresh();
}

Json Learnt::log(const char* kind, Json entry) {
  entry["kind"] = kind;
  entry["model"] = model_.bundle().id();
  entry["generation"] = generation().number;
  return store_.log.add(std::move(entry));
}

void Learnt::record_unused(int64_t fact) {
  provenance_.facts[fact] = 0;
  generations.update(generation().number, provenance_);
}

void Learnt::revise_provenance(Provenance provenance) {
  if (provenance.facts == provenance_.facts && provenance.learnt == provenance_.learnt) return;
  generations.update(generation().number, provenance_ = std::move(provenance));
}

}  // namespace libsadapt
