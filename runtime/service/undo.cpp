#include "service/undo.h"

#include <algorithm>

#include "adaptation/new_classes.h"
#include "base/clock.h"
#include "base/error.h"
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

}  // namespace

Json Undo::carry_out(const char* kind, const std::function<Json(const Shares&)>& change) {
  Facts& facts = store_.facts;
  const Shares before = facts.shares();
  const int64_t marked_before = store_.history.count(kMarked);
  const Json entry = change(before);
  learnt_.labels.refresh();
  for (int64_t id : diminished(before, facts.shares())) {
    store_.history.undo(facts.find(id)->given_after, id, std::nullopt);
  }
  refit_standardizations();
  Json reply = learnt_.log(kind, entry);
  if (rests_on_a_lost_fact()) scheduler_.learn_labels_anew("unlabelled");

  const int64_t due = store_.history.count(kToGiveAgain);
  pipeline_.pool_again();
  revise_undone(model_, store_, learnt_, pipeline_.adapter(), kShotsRevisedAtOnce);
  const int64_t marked =
      store_.history.count(kToGiveAgain) + store_.history.count(kMarked) - marked_before;
  reply.update({{"generation", learnt_.generation().number},
                {"answered_again", due - marked},
                {"marked", marked}});
  return reply;
}

Json Undo::add_label(Fact label, Json entry) {
  scheduler_.finish();
  return carry_out("label", [&](const Shares& before) {
    entry["time"] = time_stamp();
    label.id = store_.log.next_id();
    label.given_after = learnt_.generations.newest();
    label.detail = to_text({{"time", entry["time"]},
                            {"source", entry["source"]},
                            {"answers", entry.value("answers", Json())}});
    store_.facts.add(label);
    store_.facts.settle(label.id);
    size_t total = 0;
    for (const Fact& each : store_.facts.labels()) total += each.shots.size();
    require(
        total <= kMostLabelledShots,
        "at most 4,096 labelled shots are kept; pull the spectra and train again, or unlabel some");
    for (const FactShot& shot : label.shots) entry["hashes"].push_back(shot.hash);
    entry["replaced"] = diminished(before, store_.facts.shares());
    return entry;
  });
}

Json Undo::unlabel(const std::vector<int64_t>& ids) {
  const std::vector<Fact>& labels = store_.facts.labels();
  for (int64_t id : ids) {
    if (std::none_of(labels.begin(), labels.end(), [&](auto& label) { return label.id == id; })) {
      throw Error("no label in force has the id " + std::to_string(id) + "; `labels` lists them");
    }
  }
  scheduler_.finish();
  return carry_out("retraction", [&](const Shares& before) {
    for (int64_t id : ids) store_.facts.retract(id);
    store_.facts.settle(store_.log.next_id());
    store_.facts.drop_unused_spectra();
    return Json{{"labels", diminished(before, store_.facts.shares())}};
  });
}

Json Undo::take_back(const std::string& kind) {
  const int64_t id = store_.facts.newest(kind);
  if (id == 0) throw Error("no " + kind + " is in force");
  scheduler_.finish();
  return carry_out(kind.c_str(), [&](const Shares&) {
    store_.facts.retract(id);
    store_.facts.settle(store_.log.next_id());
    store_.facts.drop_unused_spectra();
    if (kind == "assay") return Json{{"undoes", id}, {"reason", "took back the newest assays"}};
    const Json undone = store_.log.entry(id);
    const std::string by = undone.is_null() ? "" : " by " + joined(texts(undone, "standards"));
    return Json{{"undoes", id}, {"reason", "took back the standardization" + by}};
  });
}

Json Undo::roll_back(int64_t number) {
  const std::vector<int64_t> kept = learnt_.generations.kept();
  if (!std::binary_search(kept.begin(), kept.end(), number)) {
    throw Error("generation " + std::to_string(number) +
                " is not kept; these are: " + to_text(kept));
  }
  const std::vector<std::string> had = learnt_.as_of(number).generation.added.names;
  return carry_out("rollback", [&](const Shares& before) {
    Facts& facts = store_.facts;
    std::vector<std::string> classes = learnt_.labels.new_classes();
    classes.insert(classes.end(), had.begin(), had.end());
    learnt_.return_to(number);
    // Learning again from the same spectra would undo the rollback.
    pipeline_.renew_adapter();
    facts.return_to(learnt_.provenance().facts);
    facts.return_checks_to(learnt_.provenance().facts, learnt_.provenance().corrected_by);
    facts.settle(store_.log.next_id());
    store_.history.redo(number, model_.bundle().id());
    store_.history.undo(number, 0, model_.bundle().id());

    const Json none = Json::array();
    Json entry = {
        {"labels", none}, {"standardizations", none}, {"assays", none}, {"classes", none}};
    for (int64_t id : diminished(before, facts.shares())) {
      entry[facts.find(id)->kind + "s"].push_back(id);
    }
    entry["restored"] = diminished(facts.shares(), before);
    entry["drift"] = learnt_.generation().drift;
    std::vector<std::string> seen = learnt_.labels.new_classes();
    for (const std::string& name : classes) {
      if (std::count(seen.begin(), seen.end(), name)) continue;
      entry["classes"].push_back(seen.emplace_back(name));
    }
    return entry;
  });
}

bool Undo::rests_on_a_lost_fact() const {
  return !diminished(learnt_.provenance().facts, store_.facts.shares()).empty();
}

void Undo::step_back_before(const Fact& standardization) {
  int64_t basis = standardization.basis;
  Generation before = learnt_.initial().generation;
  try {
    before = learnt_.as_of(basis).generation;
  } catch (const Error&) {
    // Then the earlier standardizations are fitted again too.
    basis = 0;
  }
  Provenance provenance = learnt_.generations.provenance(basis);
  store_.facts.return_checks_to(provenance.facts, provenance.corrected_by);
  store_.facts.reload();

  Generation candidate = learnt_.generation();
  if (before.standardization.instrument.same_fit(candidate.standardization.instrument)) {
    // What has been learnt of drift and of labels since owes nothing to a correction of contents.
    candidate.standardization = before.standardization;
    provenance.learnt = learnt_.provenance().learnt;
  } else {
    before.added = std::move(candidate.added);
    candidate = std::move(before);
    learnt_.timeline.undo_after(basis);
  }
  for (const auto& [id, share] : learnt_.provenance().facts) {
    const std::optional<Fact> fact = store_.facts.find(id);
    if (fact && fact->corrects()) continue;
    provenance.facts[id] = std::max(provenance.facts[id], share);
  }
  // A basis that was itself refitted may be the younger, and must not lead round in a circle.
  provenance.facts.erase(standardization.id);
  pipeline_.accept(std::move(candidate), std::move(provenance));
}

Json Undo::refit_standardizations() {
  const Shares applied = learnt_.provenance().facts;
  for (int64_t id : diminished(applied, store_.facts.shares())) {
    const std::optional<Fact> lost = store_.facts.find(id);
    const bool rests_on_it = share_of(learnt_.provenance().facts, id) > 0;
    if (lost && lost->corrects() && rests_on_it) step_back_before(*lost);
  }

  Json refused = Json::array();
  for (const Fact& fact : std::vector(store_.facts.standardizations())) {
    const bool was_refused = applied.count(fact.id) && applied.at(fact.id) == 0;
    if (was_refused || share_of(learnt_.provenance().facts, fact.id) > 0) continue;
    // An assay that corrects nothing is still in force.
    if (fact.kind == "assay") {
      standards_.apply_assays(fact.id);
      continue;
    }
    const Json detail = parse_object(fact.detail);
    std::string why = "its shots were not kept";
    try {
      if (detail.contains("standards")) {
        const int64_t since = integer(detail, "shot", 0, kLargestId);
        const auto id = [&] { return fact.id; };
        const Json verdict = standards_.standardize(fact.id, detail["standards"], since, id);
        if (verdict["accepted"] == true) continue;
        why = verdict["reason"];
      }
    } catch (const StoreFailed&) {
      throw;
    } catch (const Error& error) {
      why = error.what();
    }
    learnt_.record_unused(fact.id);
    refused.push_back(not_carried(fact.id, "standardization",
                                  "Standardization " + std::to_string(fact.id) +
                                      " does not apply to this model: " + why + "."));
  }
  return refused;
}

std::string Undo::why_not_carried(const Fact& label) {
  if (!model_.classifier()) return "this model names no classes";
  if (learnt_.labels.foreign(label)) return "its spectra were not kept";
  size_t usable = label.feature_rows;
  learnt_.labels.answer(label, [&](const Answer&) { ++usable; });
  if (usable == 0) return "this model cannot read its spectra";
  if (learnt_.labels.class_of(label.name) >= 0) {
    return pipeline_.learns_labels() ? "" : "only --adapt guarded learns labels";
  }
  const std::vector<std::string>& added = learnt_.generation().added.names;
  if (std::count(added.begin(), added.end(), label.name)) return "";
  return format("this model lacks that class, and can add only %zu, each from %zu shots or more",
                kMostAddedClasses, kFewestShotsOfNewClass);
}

void Undo::take_over() {
  Facts& facts = store_.facts;
  const std::string earlier = store_.database.get_text("model");
  if (earlier == model_.bundle().id()) {
    // The generation in force may have been damaged, and given way to its parent.
    refit_standardizations();
    if (rests_on_a_lost_fact()) scheduler_.learn_labels_anew("unlabelled");
    return;
  }
  const int64_t check = facts.check();
  learnt_.begin_anew();
  facts.set_aside_corrected_passes();
  facts.reload();
  if (earlier.empty() && facts.shares().empty()) return;

  const Json none = Json::array();
  Json entry = {{"from", earlier}, {"labels", none}, {"standardizations", none}, {"assays", none}};
  Json& left = entry["not_carried"] = refit_standardizations();
  for (const Fact& fact : facts.standardizations()) {
    if (share_of(learnt_.provenance().facts, fact.id)) entry[fact.kind + "s"].push_back(fact.id);
  }
  const bool learns = pipeline_.learns_labels() || !learnt_.labels.new_classes().empty();
  if (model_.classifier() && learns && !facts.labels().empty()) {
    scheduler_.learn_labels_anew("taken-over");
  }
  for (const Fact& label : facts.labels()) {
    if (const std::string why = why_not_carried(label); why.empty()) {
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
  entry["classes"] = learnt_.generation().added.names;
  store_.database.set("takeover", int64_t(learnt_.log("takeover", std::move(entry))["id"]));
}

}  // namespace libsadapt
