// Assays are standards that were shot before their certificates came.
#include <algorithm>

#include "adaptation/standards/entries.h"
#include "base/error.h"
#include "service/standards.h"

namespace libsadapt {

Json Standards::assays(int64_t through) const {
  Json newest = Json::object();
  for (const Fact& fact : store_.facts.standardizations()) {
    if (fact.kind != "assay" || fact.id > through) continue;
    const Json detail = parse_object(fact.detail);
    size_t place = 0;
    for (const Json& given : member(detail, "assays")) {
      Json& assay = newest[text(given, "name")];
      assay["certificate"].update(member(given, "certificate"));
      assay["name"] = given["name"], assay["id"] = fact.id;
      if (given["shots"] > 0) assay["shots"] = {fact.id, place};
      ++place;
    }
  }
  return newest;
}

// With its shots as recorded, or else as the trained instrument would have recorded them.
Standard Standards::assayed(const Json& assay, bool at_home) {
  Standard standard{assay["name"], "", certificate_of(assay)};
  if (!assay.contains("shots")) return standard;
  std::vector<size_t> unreliable(standard.certificate.size());
  Answer answer;
  for (const FactShot& shot : store_.facts.shots_of(assay["shots"][0])) {
    if (assay["shots"][1] != shot.standard) continue;
    try {
      const ActiveGeneration& then =
          learnt_.timeline.corrected_as(learnt_.timeline.generation_at(shot.as_of));
      store_.facts.with_spectrum(
          shot, [&](const RecordedShot& each) { answer_shot(model_, {then}, each, answer); });
      if (!trainable(answer.status)) continue;
      Floats& binned = standard.binned.emplace_back(answer.binned);
      if (at_home) then.corrector.bring_home(answer.binned, {}, binned);
      standard.add(binned);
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

Json Standards::apply_assays(int64_t id) {
  const Json all = assays(id);
  Timeline& timeline = learnt_.timeline;
  // Shots from before the transfer in force say nothing of the instrument as it is now.
  bool at_home = false;
  for (const Json& assay : all) {
    if (!assay.contains("shots")) continue;
    for (const FactShot& shot : store_.facts.shots_of(assay["shots"][0])) {
      at_home = at_home || timeline.generation_at(shot.as_of) != timeline.generation_at(INT64_MAX);
    }
  }
  std::vector<Standard> standards;
  Json left_out = Json::object();
  for (const Json& assay : all) {
    Standard standard = assayed(assay, at_home);
    if (standard.shots > 0 && !is_blank(standard.certificate)) {
      standards.push_back(std::move(standard));
    } else {
      left_out[standard.name] = standard.shots > 0 ? "the model cannot read those contents in it"
                                                   : "no usable shot of it is kept";
    }
  }
  timeline.forget();

  Generation base = learnt_.generation();
  if (at_home) base.transfer = base.standardization.instrument = {};
  const ActiveGeneration judged = model_.activate(std::move(base));
  // One sample that the guard refuses does not spoil a laboratory's whole table.
  while (!standards.empty() && model_.reference().rank > 0) {
    StandardizeVerdict verdict = libsadapt::standardize(model_, library(), judged, standards);
    std::optional<Generation>& found = verdict.generation;
    if (found && at_home) {
      const Generation& now = learnt_.generation();
      found->transfer = now.transfer, found->drift = now.drift;
      found->standardization.instrument = now.standardization.instrument;
      if (found->standardization.contents.offset == now.standardization.contents.offset) {
        verdict = {StandardizeCode::kNoBetter};
      }
    }
    const Json entry = standardization_entry(model_, standards, verdict, false);
    if (found) {
      put_in_force(id, std::move(*found), store_.kept.last() + 1);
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
