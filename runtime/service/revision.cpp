#include "service/revision.h"

#include <algorithm>

namespace libsadapt {
namespace {

// Later spectra wait for the revisions.
constexpr int64_t kMostRevisedShots = 256;

struct Revision {
  AnswerRow row;
  Json first;
  uint32_t warnings;
  Json entry = {};
};

uint32_t warnings_in(const Json& entry) {
  return entry.is_null() ? 0 : warning_bits(entry.value("warning", ""));
}

// What the spectra cannot show. A suspicion of drift lasts unless a later correction settles it.
uint32_t lasting_warnings(Store& store, Learnt& learnt, const AnswerRow& row, const Json& first) {
  const bool settled = first.is_null() || learnt.timeline.generation_at(row.last_shot) >
                                              first.value("generation", int64_t{0});
  uint32_t warnings = warnings_in(store.log.entry(row.current)) & warnings_in(first) &
                      (kWarnCheckFailed | (row.undone == kToGiveAgain ? kWarnDrifting : 0u));
  if (!settled) warnings |= warnings_in(first) & kWarnDrifting;
  // The pass that it had relied on may have been undone too.
  if (store.facts.check_failed_before(row.id)) warnings |= kWarnCheckFailed;
  return warnings;
}

// Standards say nothing of the contents that were given before them. If any came after an answer,
// this is the generation that the first of them replaced.
std::optional<int64_t> before_later_standards(Store& store, Learnt& learnt, int64_t answer) {
  const Shares& applied = learnt.provenance().facts;
  for (const Fact& each : store.facts.standardizations()) {
    if (each.id > answer && share_of(applied, each.id) > 0) return each.basis;
  }
  return std::nullopt;
}

void answer_again(Pipeline& pipeline, std::vector<Revision>& due, float strangeness = 0) {
  Model& model = pipeline.model;
  Learnt& learnt = pipeline.learnt;
  auto& [last, first_entry, spot_warnings, spot_entry] = due.back();
  const int64_t correction = learnt.timeline.generation_at(last.last_shot);
  const ActiveGeneration& generation = learnt.timeline.corrected_as(
      correction, before_later_standards(pipeline.store, learnt, last.id));
  const bool of_mean = first_entry.contains("shots");
  const int64_t first = std::min(due[0].row.first_shot, last.first_shot);
  auto next = due.begin();
  Spot spot;
  Answer answer;
  for (auto shot = pipeline.store.kept.read(first, last.last_shot); shot.next();) {
    if (shot.spot != last.spot || (spot.shots() && !spot.suits(*shot.axis))) continue;
    while (next + 1 != due.end() && next->row.last_shot < shot.number) ++next;
    const bool own = next->row.last_shot == shot.number && !next->first.contains("shots");
    answer_shot(model, {generation, pipeline.adapter(), next->warnings, false, strangeness}, shot,
                answer);
    spot.add(shot, answer, shot.number == last.last_shot && last.is_spot && !of_mean);
    if (own) next->entry = answer_entry(model, answer, shot, nullptr);
  }
  if (of_mean && first_entry["shots"] == spot.shots() && spot.shots() > 0) {
    const Tally tally = spot.answer(model, {generation, pipeline.adapter(), spot_warnings}, answer);
    // A stranger may show only in the whole spot, and then its shots are a stranger's too.
    if (strangeness == 0 && answer.evidence.strangeness > 1) {
      return answer_again(pipeline, due, answer.evidence.strangeness);
    }
    spot_entry = answer_entry(model, answer, spot.mean(), &tally);
  }
  for (Revision& each : due) {
    if (&generation != &learnt.active() && !each.entry.is_null()) {
      each.entry["corrected_as"] = correction;
    }
  }
}

// Of one spot, the answers that are to be given again, and those from shot `since` on.
void revise_spot(Pipeline& pipeline, int64_t spot, int64_t since) {
  Store& store = pipeline.store;
  std::vector<Revision> due;
  for (auto row = store.history.where(
           "a.spot = ? AND (undone = 1 OR (last_shot >= ? AND model = ?)) ORDER BY a.id", spot,
           since, pipeline.model.bundle().id());
       row.next();) {
    const Json first = store.log.entry(row.id);
    due.push_back({row, first, lasting_warnings(store, pipeline.learnt, row, first)});
  }
  try {
    if (!due.empty()) answer_again(pipeline, due);
  } catch (const Error& error) {
    store.warn(std::string("an answer cannot be given again: ") + error.what());
  }
  for (auto& [row, first, warnings, entry] : due) {
    if (entry.is_null() || first.is_null()) {
      store.database.write("UPDATE answers SET undone = 2 WHERE id = ? AND undone = 1", row.id);
      continue;
    }
    entry.update({{"kind", "revision"}, {"revises", row.id}});
    if (first.contains("sequence")) entry["replaces"] = first["sequence"];
    for (const char* same : {"shot", "answers"}) {
      if (first.contains(same)) entry[same] = first[same];
    }
    store.log.add(std::move(entry));
  }
}

}  // namespace

void revise_since(Pipeline& pipeline, int64_t shot) {
  shot = std::max(shot, pipeline.store.kept.last() + 1 - kMostRevisedShots);
  const std::vector<int64_t> spots = pipeline.store.database.numbers(
      "SELECT DISTINCT spot FROM answers WHERE last_shot >= ?1"
      " AND spot >= coalesce((SELECT max(spot) FROM answers WHERE spot <= ?1), 0) ORDER BY 1",
      shot);
  for (int64_t spot : spots) revise_spot(pipeline, spot, shot);
  pipeline.learnt.timeline.forget();
}

void revise_undone(Pipeline& pipeline, size_t shots) {
  // In rising order, since the segments are read forward.
  std::set<int64_t> spots;
  size_t taken = 0;
  for (auto row = pipeline.store.database.query(
           "SELECT spot, 1 + max(0, coalesce(last_shot - spot, 0)) FROM answers"
           " WHERE undone = 1 ORDER BY id DESC");
       taken < shots && row.next();) {
    if (spots.insert(row.number(0)).second) taken += row.number(1);
  }
  for (int64_t spot : spots) revise_spot(pipeline, spot, INT64_MAX);
  pipeline.learnt.timeline.forget();
}

}  // namespace libsadapt
