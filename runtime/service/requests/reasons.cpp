// Why an answer is what it is: for an entry of the log, from its kept shots, or for the shots of
// one spot, which are sent.
#include "model/explanation.h"
#include "service/requests/request.h"

namespace libsadapt {
namespace {

std::string listed(const std::vector<PeakEvidence>& all) {
  std::string text;
  for (const PeakEvidence& each : all) {
    text += (text.empty() ? "" : ", ") + each.name + (each.name.empty() ? "" : " ");
    text += format("%.1f", each.nm);
  }
  return text + " nm";
}

Json as_json(const std::vector<PeakEvidence>& all, const char* share) {
  Json list = Json::array();
  for (const PeakEvidence& each : all) {
    list.push_back({{"name", each.name}, {"nm", rounded(each.nm)}, {share, rounded(each.share)}});
  }
  return list;
}

Json find_entry(Store& store, const Json& request) {
  const bool by_id = request.contains("id");
  const int64_t wanted = integer(request, by_id ? "id" : "sequence", 1, kLargestId);
  const char* by_sequence = "SELECT id FROM answers WHERE last_sequence = ?1 AND sequence = ?1";
  Json found = store.log.entry(by_id ? wanted : store.database.number(by_sequence, wanted));
  if (found.is_null()) throw Error("the log has no answer " + std::to_string(wanted));
  return found;
}

}  // namespace

Json reasons_for(Model& model, const Generation& generation, const Answer& answer) {
  const Explanation why = explain(model, generation, answer);
  Json reasons = {{"lines", as_json(why.lines, "weight")}, {"peaks", as_json(why.peaks, "height")}};
  std::string text;
  if (answer.novel) {
    text = why.peaks.empty() ? "novel: by the proportions or shapes of its lines"
                             : "novel: no trained material has peaks at " + listed(why.peaks);
  }
  if (why.runner_up >= 0) {
    const std::string &label = (*answer.classes)[answer.label],
                      &rival = (*answer.classes)[why.runner_up];
    reasons.update({{"label", label}, {"label2", rival}});
    append_clause(text, label + " rather than " + rival + ": " +
                            (why.lines.empty() ? "by lines that it lacks" : listed(why.lines)));
  }
  reasons["text"] = std::move(text);
  return reasons;
}

Json explain_answer(const Request& request) {
  Service& service = request.service;
  Model& model = service.model;
  ActiveGeneration then = service.learnt.active();
  Answer answer;
  Spot spot;
  const auto add = [&](const RecordedShot& shot) {
    answer_shot(model, {then}, shot, answer);
    spot.add(shot, answer);
  };
  if (request.frame.data().empty()) {
    service.require_state();
    const Json entry = find_entry(service.store, request.fields);
    require(entry.value("model", "") == model.bundle().id(), "another model gave that answer");
    // Any other generation, or a part of its shots, would explain another answer.
    const std::vector<int64_t> kept = service.learnt.generations.kept();
    const int64_t number = entry.value("generation", int64_t{0});
    if (!std::count(kept.begin(), kept.end(), number)) {
      throw Error("generation " + std::to_string(number) +
                  " gave that answer, and is no longer kept; submit its spectra again");
    }
    then = service.learnt.as_of(number);
    if (entry.contains("corrected_as")) {
      then.generation.transfer = service.learnt.timeline.transfer_of(entry["corrected_as"]);
      then = model.activate(std::move(then.generation));
    }
    const Json shots = entry.value("kept", Json::array({0, 0}));
    for (auto shot = service.store.kept.read(shots[0], shots[1]); shot.next();) {
      if (shot.spot == entry.value("spot", Json())) add(shot);
    }
    require(spot.shots() > 0 && shots[0] >= service.store.kept.first(),
            "the spectra of that answer are not kept");
  } else {
    const RequestRows rows(request);
    for (size_t row = 0; row < rows.size(); ++row) add(rows.at(row, false));
  }
  spot.answer(model, {then}, answer);
  return reasons_for(model, then.generation, answer);
}

}  // namespace libsadapt
