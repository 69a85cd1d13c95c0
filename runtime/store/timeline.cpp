#include "store/timeline.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {

constexpr size_t kMostActivated = 10;
// So many shots are judged together, so that a misfire does not decide.
constexpr int64_t kShotsTogether = 8;

void Timeline::begin(int64_t first_shot, const Generation& generation) {
  database_.write("INSERT INTO timeline VALUES (NULL, ?, ?, ?, NULL)", first_shot,
                  generation.number, Blob{encode_record(to_record(generation.transfer))});
  forget();
}

void Timeline::undo_after(int64_t generation) {
  database_.write("DELETE FROM timeline WHERE generation > ?", generation);
  forget();
}

void Timeline::move(int64_t from, int64_t to) {
  database_.write("UPDATE timeline SET left_at = ? WHERE generation > ? AND left_at IS NULL", from,
                  to);
  database_.write("UPDATE timeline SET left_at = NULL WHERE ? BETWEEN generation AND left_at", to);
  forget();
}

int64_t Timeline::generation_at(int64_t shot) const {
  return database_.number(
      "SELECT generation FROM spans WHERE first_shot <= ? ORDER BY place DESC LIMIT 1", shot);
}

Transfer Timeline::transfer_of(int64_t generation) const {
  if (generation == 0) return {};
  auto row = database_.query("SELECT record FROM timeline WHERE generation = ?", generation);
  require(row.next(), "the drift correction of its time is no longer kept");
  return transfer_from(decode_record(row.bytes(0)));
}

const ActiveGeneration& Timeline::corrected_as(int64_t generation,
                                               std::optional<int64_t> contents_as) {
  if (generation == generation_at(INT64_MAX) && !contents_as) return current_;
  const std::pair key(generation, contents_as);
  if (activated_.count(key)) return activated_.at(key);
  if (activated_.size() == kMostActivated) forget();
  Generation then = current_.generation;
  if (contents_as == 0) then.standardization = {};
  if (contents_as > 0)
    then.standardization = Generations(database_).load(*contents_as).standardization;
  then.transfer = transfer_of(generation);
  return activated_.emplace(key, model_.activate(std::move(then))).first->second;
}

int64_t Timeline::find_onset(const Corrector& corrector, int64_t latest) {
  Answer answer;
  Floats root(model_.reference().bins());
  // By Cauchy's loss, so that the lines of a material that training lacked do not decide.
  const auto misfit = [&](const RecordedShot& shot, const Corrector& under) {
    if (!trainable(model_.bin(shot.channels(model_.front_end()), under, answer))) return 0.f;
    take_root(answer.binned.data(), root, under.dark());
    under.apply(root, {});
    float sum = 0;
    for (float each : model_.reference().misfit(root)) sum += std::log1p(each * each);
    return sum;
  };
  // Each shot votes for the new transfer or against it.
  int votes = 0;
  const auto vote = [&](const RecordedShot& shot, int64_t as_of) {
    const float before = misfit(shot, corrected_as(generation_at(as_of)).corrector);
    const float after = misfit(shot, corrector);
    votes += (after < before) - (after > before);
  };
  int64_t first = std::min(store_.kept.first(), latest);
  try {
    while (first < latest) {
      const int64_t middle = (first + latest) / 2, reach = kShotsTogether / 2;
      votes = 0;
      auto shot =
          store_.kept.read(std::max(first, middle - reach), std::min(latest - 1, middle + reach));
      while (shot.next()) vote(shot, shot.number);
      votes > 0 ? latest = middle : first = middle + 1;
    }
    for (const Fact& label : store_.facts.labels()) {
      votes = 0;
      for (const FactShot& shot : label.shots) {
        if (shot.number > 0 || shot.as_of != latest) continue;
        store_.facts.with_spectrum(shot, [&](const RecordedShot& each) { vote(each, latest - 1); });
      }
      if (votes >= 0) continue;
      database_.write(
          "UPDATE fact_shots SET as_of = ?1 - 1 WHERE fact = ?2 AND number = 0 AND as_of = ?1",
          latest, label.id);
    }
  } catch (const StoreFailed&) {
    throw;
  } catch (const Error&) {
    // Shots that this model cannot read stay as they were dated.
  }
  store_.facts.reload();
  return latest;
}

void Timeline::prune() {
  database_.write(R"(
      DELETE FROM timeline WHERE place < (SELECT max(place) FROM spans WHERE first_shot < ?)
      AND place NOT IN (
        SELECT ifnull((SELECT max(place) FROM spans WHERE first_shot <= as_of), 0)
        FROM fact_shots JOIN facts ON id = fact
        WHERE kind IN ('label', 'assay') AND NOT retracted))",
                  store_.kept.first());
}

}  // namespace libsadapt
