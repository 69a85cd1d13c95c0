// Assays are standards that were shot before their certificates came.
#include "adaptation/standards/entries.h"
#include "base/error.h"
#include "service/standards.h"

namespace libsadapt {

Json Standards::assays(int64_t through, bool with_set_aside) const {
  Json newest = Json::object();
  for (auto row = store_.database.query(
           "SELECT id, detail FROM facts WHERE kind = 'assay' AND NOT retracted AND id <= ?"
           " AND (? OR NOT set_aside) ORDER BY id",
           through, int64_t(with_set_aside));
       row.next();) {
    const Json detail = parse_object(row.text(1));
    size_t place = 0;
    for (const Json& given : member(detail, "assays")) {
      Json& assay = newest[text(given, "name")];
      assay["certificate"].update(member(given, "certificate"));
      assay["name"] = given["name"], assay["id"] = row.number(0);
      if (given["shots"] > 0) assay["shots"] = {row.number(0), place};
      ++place;
    }
  }
  return newest;
}

// Once standards have corrected the contents, earlier shots say nothing of what is left to correct.
int64_t Standards::first_shot_for_assays() const {
  int64_t first = 0;
  for (const Fact& fact : store_.facts.standardizations()) {
    if (fact.kind == "assay" || !share_of(learnt_.provenance().facts, fact.id)) continue;
    const Json detail = parse_object(fact.detail);
    first = detail.value("assays_from", detail.value("shot", int64_t(0)));
  }
  return first;
}

// With its shots as the trained instrument would have recorded them.
Standard Standards::assayed(const Json& assay, int64_t first_shot) {
  Standard standard{assay["name"], "", certificate_of(assay)};
  if (!assay.contains("shots")) return standard;
  std::vector<size_t> unreliable(standard.certificate.size());
  Answer answer;
  Floats home;
  for (const FactShot& shot : store_.facts.shots_of(assay["shots"][0])) {
    if (assay["shots"][1] != shot.standard || shot.as_of < first_shot) continue;
    try {
      const ActiveGeneration& then =
          learnt_.timeline.corrected_as(learnt_.timeline.generation_at(shot.as_of));
      store_.facts.with_spectrum(
          shot, [&](const RecordedShot& each) { answer_shot(model_, {then}, each, answer); });
      if (!trainable(answer.status)) continue;
      then.corrector.bring_home(answer.binned, {}, home);
      standard.add(home, /*keep=*/true);
      ++standard.shots;
      for (size_t k = 0; k < unreliable.size(); ++k) {
        unreliable[k] += answer.marks[k] == Mark::kUnreliable;
      }
    } catch (const StoreFailed&) {
      throw;
    } catch (const Error& error) {
      store_.warn(std::string("an assayed spectrum is left out: ") + error.what());
    }
  }
  // An analyte that the model cannot read in this sample says nothing of the others.
  for (size_t k = 0; k < unreliable.size(); ++k) {
    if (2 * unreliable[k] > standard.shots) standard.certificate[k] = NAN;
  }
  return standard;
}

// Applies the earlier assays again after a new transfer. True if they corrected, and now do not.
bool Standards::drops_assays(int64_t standardization, int64_t basis) {
  int64_t newest = 0;
  bool corrected = false;
  for (const Fact& fact : store_.facts.standardizations()) {
    if (fact.kind != "assay" || fact.id > standardization) continue;
    // Taking them back must lead to a generation that has neither them nor this standardization.
    if (share_of(learnt_.provenance().facts, fact.id)) corrected = true, basis = fact.basis;
    learnt_.record_unused(newest = fact.id);
  }
  return newest > 0 && !flag(apply_assays(newest, basis), "accepted") && corrected;
}

Json Standards::apply_assays(int64_t id, std::optional<int64_t> basis) {
  const int64_t first_shot = first_shot_for_assays();
  std::vector<Standard> standards;
  Json left_out = Json::object();
  for (const Json& assay : assays(id)) {
    Standard standard = assayed(assay, first_shot);
    if (standard.shots > 0 && !is_blank(standard.certificate)) {
      standards.push_back(std::move(standard));
    } else {
      left_out[standard.name] = standard.shots > 0 ? "the model cannot read those contents in it"
                                : first_shot > 0
                                    ? "it has no usable shot since standards corrected the contents"
                                    : "no usable shot of it is kept";
    }
  }
  learnt_.timeline.forget();
  // A drift that was not corrected at the time is the drift correction's to take out, now or later.
  // If the assays took it out too, it would be corrected twice.
  if (model_.reference().rank > 0) take_out_drift(model_.reference(), standards);

  const Generation& now = learnt_.generation();
  Generation at_home = now;
  at_home.transfer = at_home.standardization.instrument = {};
  const ActiveGeneration judged = model_.activate(std::move(at_home));
  // One sample that the guard refuses does not spoil a laboratory's whole table.
  while (!standards.empty() && model_.reference().rank > 0) {
    StandardizeVerdict verdict = libsadapt::standardize(model_, library(), judged, standards, true);
    std::optional<Generation>& found = verdict.generation;
    const Json entry = standardization_entry(model_, standards, verdict, false);
    if (found) {
      found->transfer = now.transfer;
      found->standardization.instrument = now.standardization.instrument;
      put_in_force(id, basis.value_or(now.number), std::move(*found), store_.kept.last() + 1);
    } else if (entry["code"] == "not-needed" || entry["code"] == "no-better") {
      learnt_.record_unused(id);
    } else {
      left_out[standards[verdict.culprit].name] = entry["reason"];
      standards.erase(standards.begin() + verdict.culprit);
      continue;
    }
    return {{"accepted", entry["accepted"]}, {"code", entry["code"]}, {"left_out", left_out}};
  }
  learnt_.record_unused(id);
  return {{"accepted", false}, {"code", "unusable"}, {"left_out", left_out}};
}

}  // namespace libsadapt
