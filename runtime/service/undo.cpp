#include "service/undo.h"

#include <algorithm>

#include "adaptation/new_classes.h"
#include "base/names.h"
#include "service/revision.h"

namespace libsadapt {
namespace {

// The reply waits for these, and the scheduler gives the rest again afterwards.
constexpr size_t kShotsRevisedAtOnce = 2048;

// The facts that there is less of `after`.
std::vector<int64_t> diminished(const Shares& before, const Shares& after) {
  std::vector<int64_t> ids;
  for (const auto& [id, share] : before) {
    if (share > share_of(after, id)) ids.push_back(id);
  }
  return ids;
}

Json not_carried(int64_t id, const char* kind, const std::string& reason) {
  return {{"id", id}, {"kind", kind}, {"reason", reason}};
}

bool rests_on_a_lost_fact(Service& service) {
  return !diminished(service.learnt.provenance().facts, service.store.facts.shares()).empty();
}

void step_back_before(Service& service, const Fact& standardization) {
  Learnt& learnt = service.learnt;
  int64_t basis = standardization.basis;
  Generation before = learnt.initial().generation;
  try {
    before = learnt.as_of(basis).generation;
  } catch (const Error&) {
    // Then the earlier standardizations are fitted again too.
    basis = 0;
  }
  Provenance provenance = learnt.generations.provenance(basis);
  service.store.facts.return_checks_to(provenance.facts, provenance.corrected_by);
  service.store.facts.reload();

  Generation candidate = learnt.generation();
  if (before.standardization.instrument.same_fit(candidate.standardization.instrument)) {
    // What has been learnt of drift and of labels since owes nothing to a correction of contents.
    candidate.standardization = before.standardization;
    provenance.learnt = learnt.provenance().learnt;
  } else {
    before.added = std::move(candidate.added);
    candidate = std::move(before);
    learnt.timeline.undo_after(basis);
  }
  for (const auto& [id, share] : learnt.provenance().facts) {
    const std::optional<Fact> fact = service.store.facts.find(id);
    if (fact && fact->corrects()) continue;
    provenance.facts[id] = std::max(provenance.facts[id], share);
  }
  // A basis that was itself refitted may be the younger, and must not lead round in a circle.
  provenance.facts.erase(standardization.id);
  service.pipeline.accept(std::move(candidate), std::move(provenance));
}

// Gives those that it could not fit, as `not_carried` lists them.
Json refit_standardizations(Service& service) {
  Learnt& learnt = service.learnt;
  const Shares applied = learnt.provenance().facts;
  for (int64_t id : diminished(applied, service.store.facts.shares())) {
    const std::optional<Fact> lost = service.store.facts.find(id);
    const bool rests_on_it = share_of(learnt.provenance().facts, id) > 0;
    if (lost && lost->corrects() && rests_on_it) step_back_before(service, *lost);
  }

  Json refused = Json::array();
  for (const Fact& fact : std::vector(service.store.facts.standardizations())) {
    const bool was_refused = applied.count(fact.id) && applied.at(fact.id) == 0;
    if (was_refused || share_of(learnt.provenance().facts, fact.id) > 0) continue;
    // An assay that corrects nothing is still in force.
    if (fact.kind == "assay") {
      service.standards.apply_assays(fact.id);
      continue;
    }
    const Json detail = parse_object(fact.detail);
    std::string why = "its shots were not kept";
    try {
      if (detail.contains("standards")) {
        const int64_t since = integer(detail, "shot", 0, kLargestId);
        const auto id = [&] { return fact.id; };
        const Json verdict = service.standards.standardize(fact.id, detail["standards"], since, id);
        if (verdict["accepted"] == true) continue;
        why = verdict["reason"];
      }
    } catch (const StoreFailed&) {
      throw;
    } catch (const Error& error) {
      why = error.what();
    }
    learnt.record_unused(fact.id);
    refused.push_back(not_carried(fact.id, "standardization",
                                  "Standardization " + std::to_string(fact.id) +
                                      " does not apply to this model: " + why + "."));
  }
  return refused;
}

std::string why_not_carried(Service& service, const Fact& label) {
  Learnt& learnt = service.learnt;
  if (!service.model.classifier()) return "this model names no classes";
  if (learnt.labels.foreign(label)) return "its spectra were not kept";
  size_t usable = label.feature_rows;
  learnt.labels.answer(label, [&](const Answer&) { ++usable; });
  if (usable == 0) return "this model cannot read its spectra";
  if (learnt.labels.class_of(label.name) >= 0) {
    return service.pipeline.learns_labels() ? "" : "only --adapt guarded learns labels";
  }
  const std::vector<std::string>& added = learnt.generation().added.names;
  if (std::count(added.begin(), added.end(), label.name)) return "";
  return format("this model lacks that class, and can add only %zu, each from %zu shots or more",
                kMostAddedClasses, kFewestShotsOfNewClass);
}

// Runs `change`, which gives the entry to log, and then all that follows from it.
Json carry_out(Service& service, const char* kind,
               const std::function<Json(const Shares&)>& change) {
  Store& store = service.store;
  Facts& facts = store.facts;
  const Shares before = facts.shares();
  const int64_t marked_before = store.history.count(kMarked);
  const Json entry = change(before);
  service.learnt.labels.refresh();
  for (int64_t id : diminished(before, facts.shares())) {
    store.history.undo(facts.find(id)->given_after, id, std::nullopt);
  }
  refit_standardizations(service);
  Json reply = service.learnt.log(kind, entry);
  if (rests_on_a_lost_fact(service)) service.scheduler.learn_labels_anew("unlabelled");

  const int64_t due = store.history.count(kToGiveAgain);
  service.pipeline.pool_again();
  revise_undone(service.pipeline, kShotsRevisedAtOnce);
  const int64_t marked =
      store.history.count(kToGiveAgain) + store.history.count(kMarked) - marked_before;
  reply.update({{"generation", service.learnt.generation().number},
                {"answered_again", due - marked},
                {"marked", marked}});
  return reply;
}

}  // namespace

Json add_label(Service& service, Fact label, Json entry) {
  Store& store = service.store;
  service.scheduler.finish();
  return carry_out(service, "label", [&](const Shares& before) {
    entry["time"] = store.log.now();
    label.id = store.log.next_id();
    label.given_after = service.learnt.generations.newest();
    label.detail = to_text({{"time", entry["time"]},
                            {"source", entry["source"]},
                            {"answers", entry.value("answers", Json())}});
    store.facts.add(label);
    store.facts.settle(label.id);
    size_t total = 0;
    for (const Fact& each : store.facts.labels()) total += each.shots.size();
    require(
        total <= kMostLabelledShots,
        "at most 4,096 labelled shots are kept; pull the spectra and train again, or unlabel some");
    for (const FactShot& shot : label.shots) entry["hashes"].push_back(shot.hash);
    entry["replaced"] = diminished(before, store.facts.shares());
    return entry;
  });
}

Json unlabel(Service& service, const std::vector<int64_t>& ids) {
  Store& store = service.store;
  const std::vector<Fact>& labels = store.facts.labels();
  for (int64_t id : ids) {
    if (std::none_of(labels.begin(), labels.end(), [&](auto& label) { return label.id == id; })) {
      throw Error("no label in force has the id " + std::to_string(id) + "; `labels` lists them");
    }
  }
  service.scheduler.finish();
  return carry_out(service, "retraction", [&](const Shares& before) {
    store.facts.retract(ids, store.log.next_id());
    return Json{{"labels", diminished(before, store.facts.shares())}};
  });
}

Json take_back(Service& service, const std::string& kind) {
  Store& store = service.store;
  const int64_t id = store.facts.newest(kind);
  if (id == 0) throw Error("no " + kind + " is in force");
  service.scheduler.finish();
  return carry_out(service, kind.c_str(), [&](const Shares&) {
    store.facts.retract({id}, store.log.next_id());
    if (kind == "assay") return Json{{"undoes", id}, {"reason", "took back the newest assays"}};
    const Json undone = store.log.entry(id);
    const std::string by = undone.is_null() ? "" : " by " + joined(texts(undone, "standards"));
    return Json{{"undoes", id}, {"reason", "took back the standardization" + by}};
  });
}

Json roll_back(Service& service, int64_t number) {
  Store& store = service.store;
  Learnt& learnt = service.learnt;
  const std::vector<int64_t> kept = learnt.generations.kept();
  if (!std::binary_search(kept.begin(), kept.end(), number)) {
    throw Error("generation " + std::to_string(number) +
                " is not kept; these are: " + to_text(kept));
  }
  const std::vector<std::string> had = learnt.as_of(number).generation.added.names;
  return carry_out(service, "rollback", [&](const Shares& before) {
    Facts& facts = store.facts;
    std::vector<std::string> classes = learnt.labels.new_classes();
    classes.insert(classes.end(), had.begin(), had.end());
    learnt.return_to(number);
    // Learning again from the same spectra would undo the rollback.
    service.pipeline.renew_adapter();
    facts.return_to(learnt.provenance().facts);
    facts.return_checks_to(learnt.provenance().facts, learnt.provenance().corrected_by);
    facts.settle(store.log.next_id());
    store.history.redo(number, service.model.bundle().id());
    store.history.undo(number, 0, service.model.bundle().id());

    const Json none = Json::array();
    Json entry = {
        {"labels", none}, {"standardizations", none}, {"assays", none}, {"classes", none}};
    for (int64_t id : diminished(before, facts.shares())) {
      entry[facts.find(id)->kind + "s"].push_back(id);
    }
    entry["restored"] = diminished(facts.shares(), before);
    entry["drift"] = learnt.generation().drift;
    std::vector<std::string> seen = learnt.labels.new_classes();
    for (const std::string& name : classes) {
      if (std::count(seen.begin(), seen.end(), name)) continue;
      entry["classes"].push_back(seen.emplace_back(name));
    }
    return entry;
  });
}

void take_over(Service& service) {
  Learnt& learnt = service.learnt;
  Facts& facts = service.store.facts;
  const std::string earlier = service.store.database.get_text("model");
  if (earlier == service.model.bundle().id()) {
    // The generation in force may have been damaged, and given way to its parent.
    refit_standardizations(service);
    if (rests_on_a_lost_fact(service)) service.scheduler.learn_labels_anew("unlabelled");
    return;
  }
  const int64_t check = facts.check();
  learnt.begin_anew();
  facts.set_aside_corrected_passes();
  facts.reload();
  if (earlier.empty() && facts.shares().empty()) return;

  const Json none = Json::array();
  Json entry = {{"from", earlier}, {"labels", none}, {"standardizations", none}, {"assays", none}};
  Json& left = entry["not_carried"] = refit_standardizations(service);
  for (const Fact& fact : facts.standardizations()) {
    if (share_of(learnt.provenance().facts, fact.id)) entry[fact.kind + "s"].push_back(fact.id);
  }
  const bool learns = service.pipeline.learns_labels() || !learnt.labels.new_classes().empty();
  if (service.model.classifier() && learns && !facts.labels().empty()) {
    service.scheduler.learn_labels_anew("taken-over");
  }
  for (const Fact& label : facts.labels()) {
    if (const std::string why = why_not_carried(service, label); why.empty()) {
      entry["labels"].push_back(label.id);
    } else {
      const std::string which = "Label " + std::to_string(label.id) + ", " + label.name;
      left.push_back(not_carried(label.id, "label", which + ", is not learnt: " + why + "."));
    }
  }
  if (facts.check() != check) {
    left.push_back(not_carried(check, "check",
                               "The last check passed under a correction of the earlier model, "
                               "and does not count for this one. Check again."));
  }
  entry["classes"] = learnt.generation().added.names;
  service.store.database.set("takeover", int64_t(learnt.log("takeover", std::move(entry))["id"]));
}

}  // namespace libsadapt
