// The `label`, `labels` and `unlabel` requests.
#include <algorithm>
#include <map>
#include <utility>

#include "adaptation/new_classes.h"
#include "base/names.h"
#include "service/requests/request.h"
#include "service/undo.h"

namespace libsadapt {
namespace {

// A shot contradicts a label that the model gives less than this probability.
constexpr float kImprobable = 0.1f;
constexpr size_t kLongestClassName = 128;

// A class that the model lacks is added once its labels together have enough.
size_t shots_needed(Service& service, const std::string& name) {
  size_t needed = service.learnt.labels.class_of(name) < 0 ? kFewestShotsOfNewClass : 0;
  for (const Fact& label : service.store.facts.labels()) {
    if (label.name == name) needed -= std::min(needed, label.shots.size());
  }
  return needed;
}

// Throws for an unknown name, which may be a typing error, unless it is meant to be new and can be.
bool adds_class(Service& service, const std::string& name, bool meant) {
  std::vector<std::string> classes = service.model.classifier()->classes();
  const std::vector<std::string> added = service.learnt.labels.new_classes();
  classes.insert(classes.end(), added.begin(), added.end());
  if (std::count(classes.begin(), classes.end(), name)) return false;
  if (!meant) {
    throw Error(to_text(name) + " is not one of the model's classes, " + to_text(classes) +
                "; --new adds it");
  }
  require(!letters_of(name).empty() && name.size() <= kLongestClassName,
          "a new class needs a name with a letter or a digit, of at most 128 bytes");
  for (const std::string& other : classes) {
    if (letters_of(other) == letters_of(name))
      throw Error("the model already has " + to_text(other));
  }
  if (added.size() >= kMostAddedClasses) {
    throw Error(format("at most %zu classes can be added; pull the spectra and train again",
                       kMostAddedClasses));
  }
  return true;
}

// Passes over a shot that is too bad to learn from, or is in the label already.
void gather(Service& service, RecordedShot shot, Client::Label& open) {
  Answer answer;
  answer_shot(service.model, {service.learnt.active()}, shot, answer);
  if (!trainable(answer.status)) return;
  shot.hash = xxh64(shot.bytes());
  std::vector<FactShot>& shots = open.fact.shots;
  if (std::any_of(shots.begin(), shots.end(), [&](auto& one) { return one.hash == shot.hash; })) {
    return;
  }
  require(shots.size() < kMostLabelledShots, "a label may have at most 4,096 shots");
  if (shots.empty()) open.source = parse_object(shot.origin).value("source", "");
  service.store.facts.keep_spectrum(shot);
  shots.push_back({shot.hash, shot.number, shot.number, 0, shot.shot});
}

void gather_answers(Service& service, int64_t first, int64_t last, Client::Label& open) {
  Store& store = service.store;
  int64_t next = first;
  auto row = store.history.where(
      "last_sequence BETWEEN ? AND ? AND sequence ORDER BY last_sequence", first, last);
  for (; row.next() && row.first_sequence == next; ++next) {
    // A refusal has none to lose.
    bool kept = row.first_shot == 0 && store.log.entry(row.id).contains("error");
    for (auto shot = store.kept.read(row.first_shot, row.last_shot); shot.next();) {
      if (shot.spot == row.spot) gather(service, shot, open), kept = true;
    }
    if (!kept) break;
  }
  if (next > last) return;
  throw Error("the spectra of answer " + std::to_string(next) +
              " are not kept; label them from their files");
}

// A shot that was answered is of that time, whatever its file is called now. Any other is new.
void date_shots(Service& service, Fact& label) {
  std::map<std::string, FactShot*> undated;
  for (FactShot& shot : label.shots) {
    if (shot.number > 0) continue;
    auto older = service.store.database.query(
        "SELECT number, as_of FROM fact_shots WHERE hash = ? AND labelled", shot.hash);
    const bool dated = older.next();
    shot.number = dated ? older.number(0) : 0;
    shot.as_of = dated ? older.number(1) : service.store.kept.last() + 1;
    if (!dated) undated[shot.hash] = &shot;
  }
  for (auto kept = service.store.kept.read(1, INT64_MAX, /*with_counts=*/false);
       !undated.empty() && kept.next();) {
    if (auto found = undated.extract(kept.hash)) {
      found.mapped()->number = found.mapped()->as_of = kept.number;
    }
  }
}

Json contradiction(Service& service, const Fact& label) {
  const std::vector<std::string>& classes = service.learnt.active().classes;
  const size_t given = std::find(classes.begin(), classes.end(), label.name) - classes.begin();
  if (given == classes.size()) return nullptr;
  std::map<int, size_t> votes;
  size_t against = 0;
  service.learnt.labels.answer(label, [&](const Answer& answer) {
    if (answer.novel || !(answer.probabilities[given] < kImprobable)) return;
    ++votes[answer.label];
    ++against;
  });
  if (2 * against <= label.shots.size()) return nullptr;
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  const auto [other, shots] = *std::max_element(votes.begin(), votes.end(), fewer);
  return {{"label", classes[other]}, {"shots", shots}};
}

}  // namespace

Json label_shots(const Request& request) {
  Service& service = request.service;
  Client::Label open = std::exchange(request.client.label, {});
  require(service.model.classifier(), "this model has no classifier to give a label to");
  require(service.pipeline.learns_labels(), "only --adapt guarded uses labels");
  const std::string name = text(request.fields, "label");
  const bool adds = adds_class(service, name, flag(request.fields, "new"));
  if (open.fact.name != name) open = {{0, "label", name}};
  Fact& label = open.fact;
  const size_t before = label.shots.size();
  if (request.fields.contains("answers")) {
    service.require_state();
    for (const auto& [first, last] :
         answer_ranges(request.fields, service.store.log.last_sequence())) {
      gather_answers(service, first, last, open);
      open.answers.push_back(Json::array({first, last}));
    }
  } else {
    const RequestRows rows(request);
    for (size_t row = 0; row < rows.size(); ++row) gather(service, rows.at(row), open);
  }
  Json reply = {{"used", label.shots.size() - before}};
  if (flag(request.fields, "more")) {
    request.client.label = std::move(open);
    return reply;
  }
  if (label.shots.empty()) return reply;

  date_shots(service, label);
  Json entry = {{"label", name}, {"shots", label.shots.size()}, {"source", open.source}};
  if (adds) entry["new"] = true;
  if (!open.answers.is_null()) entry["answers"] = open.answers;
  if (Json other = contradiction(service, label); !other.is_null())
    entry["contradicted"] = std::move(other);
  reply.update(add_label(service, std::move(label), std::move(entry)));
  reply["shots_needed"] = shots_needed(service, name);
  return reply;
}

Json list_labels(const Request& request) {
  Json listed = Json::array();
  for (const Fact& label : request.store.facts.labels()) {
    const Json detail = parse_object(label.detail);
    listed.push_back({{"id", label.id},
                      {"label", label.name},
                      {"shots", label.size()},
                      {"time", detail.value("time", "")},
                      {"learnt", request.service.learnt.provenance().learnt.count(label.id) > 0},
                      {"source", detail.value("source", "")},
                      {"answers", detail.value("answers", Json())}});
  }
  return {{"labels", std::move(listed)}};
}

Json unlabel_ids(const Request& request) {
  const Json& given = member(request.fields, "ids");
  require(given.is_array() && !given.empty(), "\"ids\" must be a list of labels' ids");
  std::vector<int64_t> ids;
  for (const Json& id : given) ids.push_back(integer({{"id", id}}, "id", 1, kLargestId));
  return unlabel(request.service, ids);
}

}  // namespace libsadapt
