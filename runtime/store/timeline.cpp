#include "store/timeline.h"

#include "base/error.h"

namespace libsadapt {

constexpr size_t kMostActivated = 10;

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

std::vector<std::pair<int64_t, int64_t>> Timeline::spans() const {
  std::vector<std::pair<int64_t, int64_t>> all;
  for (auto row = database_.query("SELECT first_shot, generation FROM spans ORDER BY place");
       row.next();) {
    all.emplace_back(row.number(0), row.number(1));
  }
  return all;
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

void Timeline::prune(int64_t first_kept) {
  database_.write(R"(
      DELETE FROM timeline WHERE place < (SELECT max(place) FROM spans WHERE first_shot < ?)
      AND place NOT IN (
        SELECT ifnull((SELECT max(place) FROM spans WHERE first_shot <= as_of), 0)
        FROM fact_shots JOIN facts ON id = fact
        WHERE kind IN ('label', 'assay') AND NOT retracted))",
                  first_kept);
}

}  // namespace libsadapt
