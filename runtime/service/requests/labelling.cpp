#include "service/requests/labelling.h"

#include <algorithm>
#include <map>
#include <utility>

#include "adaptation/new_classes.h"
#include "base/names.h"

namespace libsadapt {
namespace {

// A shot contradicts a label that the model gives less than this probability.
constexpr float kImprobable = 0.1f;
constexpr size_t kLongestClassName = 128;

}  // namespace

Json LabelRequests::label(const Request& request) {
  Gathered open = std::exchange(open_, {});
  require(service_.model.classifier(), "this model has no classifier to give a label to");
  require(service_.pipeline.learns_labels(), "only --adapt guarded uses labels");
  const std::string name = text(request.fields, "label");
  const bool adds = adds_class(name, flag(request.fields, "new"));
  if (open.label.name != name) open = {{0, "label", name}};
  Fact& label = open.label;
  const size_t before = label.shots.size();
  if (request.fields.contains("answers")) {
    service_.require_state();
    for (const auto& [first, last] : answer_ranges(request.fields, store_.log.last_sequence())) {
      gather_answers(first, last, open);
      open.answers.push_back(Json::array({first, last}));
    }
  } else {
    const RequestRows rows(request);
    for (size_t row = 0; row < rows.size(); ++row) gather(rows.at(row), open);
  }
  Json reply = {{"used", label.shots.size() - before}};
  if (flag(request.fields, "more")) {
    open_ = std::move(open);
    return reply;
  }
  if (label.shots.empty()) return reply;

  date_shots(label);
  Json entry = {{"label", name}, {"shots", label.shots.size()}, {"source", open.source}};
  if (adds) entry["new"] = true;
  if (!open.answers.is_null()) entry["answers"] = open.answers;
  if (Json other = contradiction(label); !other.is_null()) entry["contradicted"] = std::move(other);
  reply.update(service_.undo.add_label(std::move(label), std::move(entry)));
  reply["shots_needed"] = shots_needed(name);
  return reply;
}

// A class that the model lacks is added once its labels together have enough.
size_t LabelRequests::shots_needed(const std::string& name) const {
  size_t needed = labels_.class_of(name) < 0 ? kFewestShotsOfNewClass : 0;
  for (const Fact& label : store_.facts.labels()) {
    if (label.name == name) needed -= std::min(needed, label.shots.size());
  }
  return needed;
}

// Throws for an unknown name, which may be a typing error, unless it is meant to be new and can be.
bool LabelRequests::adds_class(const std::string& name, bool meant) const {
  std::vector<std::string> classes = service_.model.classifier()->classes();
  const std::vector<std::string> added = labels_.new_classes();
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
void LabelRequests::gather(const RecordedShot& given, Gathered& open) {
  answer_shot(service_.model, {service_.learnt.active()}, given, answer_);
  if (!trainable(answer_.status)) return;
  RecordedShot shot = given;
  shot.hash = xxh64(shot.bytes());
  std::vector<FactShot>& shots = open.label.shots;
  if (std::any_of(shots.begin(), shots.end(), [&](auto& one) { return one.hash == shot.hash; })) {
    return;
  }
  require(shots.size() < kMostLabelledShots, "a label may have at most 4,096 shots");
  if (shots.empty()) open.source = parse_object(shot.origin).value("source", "");
  store_.facts.keep_spectrum(shot);
  shots.push_back({shot.hash, shot.number, shot.number, 0, shot.shot});
}

void LabelRequests::gather_answers(int64_t first, int64_t last, Gathered& open) {
  int64_t next = first;
  const auto take = [&](const AnswerRow& row) {
    if (row.first_sequence != next) return false;
    // A refusal has none to lose.
    bool kept = row.first_shot == 0 && store_.log.entry(row.id).contains("error");
    store_.kept.for_each(row.first_shot, row.last_shot, [&](const RecordedShot& shot, auto) {
      if (shot.spot == row.spot) gather(shot, open), kept = true;
      return true;
    });
    next += kept;
    return kept;
  };
  store_.history.for_each("last_sequence BETWEEN ? AND ? AND sequence ORDER BY last_sequence", take,
                          first, last);
  if (next > last) return;
  throw Error("the spectra of answer " + std::to_string(next) +
              " are not kept; label them from their files");
}

// A shot that was answered is of that time, whatever its file is called now. Any other is new.
void LabelRequests::date_shots(Fact& label) {
  std::map<std::string, FactShot*> undated;
  for (FactShot& shot : label.shots) {
    if (shot.number > 0) continue;
    auto older = store_.database.query(
        "SELECT number, as_of FROM fact_shots WHERE hash = ? AND labelled", shot.hash);
    const bool dated = older.next();
    shot.number = dated ? older.number(0) : 0;
    shot.as_of = dated ? older.number(1) : store_.kept.last() + 1;
    if (!dated) undated[shot.hash] = &shot;
  }
  const auto date = [&](const RecordedShot& kept, std::string_view) {
    if (auto found = undated.extract(kept.hash)) {
      found.mapped()->number = found.mapped()->as_of = kept.number;
    }
    return !undated.empty();
  };
  if (!undated.empty()) store_.kept.for_each(1, INT64_MAX, date, KeptSpectra::Read::kHashes);
}

Json LabelRequests::contradiction(const Fact& label) {
  const std::vector<std::string>& classes = service_.learnt.active().classes;
  const size_t given = std::find(classes.begin(), classes.end(), label.name) - classes.begin();
  if (given == classes.size()) return nullptr;
  std::map<int, size_t> votes;
  size_t against = 0;
  labels_.answer(label, [&](const Answer& answer) {
    if (answer.novel || !(answer.probabilities[given] < kImprobable)) return;
    ++votes[answer.label];
    ++against;
  });
  if (2 * against <= label.shots.size()) return nullptr;
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  const auto [other, shots] = *std::max_element(votes.begin(), votes.end(), fewer);
  return {{"label", classes[other]}, {"shots", shots}};
}

Json LabelRequests::list() const {
  Json listed = Json::array();
  for (const Fact& label : store_.facts.labels()) {
    const Json detail = parse_object(label.detail);
    listed.push_back({{"id", label.id},
                      {"label", label.name},
                      {"shots", label.size()},
                      {"time", detail.value("time", "")},
                      {"learnt", service_.learnt.provenance().learnt.count(label.id) > 0},
                      {"source", detail.value("source", "")},
                      {"answers", detail.value("answers", Json())}});
  }
  return {{"labels", std::move(listed)}};
}

Json LabelRequests::unlabel(const Json& request) {
  const Json& given = member(request, "ids");
  require(given.is_array() && !given.empty(), "\"ids\" must be a list of labels' ids");
  std::vector<int64_t> ids;
  for (const Json& id : given) ids.push_back(integer({{"id", id}}, "id", 1, kLargestId));
  return service_.undo.unlabel(ids);
}

}  // namespace libsadapt
