#include "store/facts.h"

#include "base/json.h"
#include "model/lltm.h"
#include "store/schema.h"

namespace libsadapt {

std::vector<Fact> Facts::where(const std::string& condition, int64_t first, int64_t last) const {
  std::vector<Fact> facts;
  for (auto row = database_.query(
           "SELECT id, kind, name, detail, given_after, basis, length(features) FROM facts"
           " WHERE id BETWEEN ? AND ? AND " +
               condition + " ORDER BY id",
           first, last);
       row.next();) {
    facts.push_back(
        {row.number(0), row.text(1), row.text(2), row.text(3), row.number(4), row.number(5)});
    facts.back().feature_rows = row.number(6) / (kFeatures * sizeof(float));
  }
  return facts;
}

void Facts::reload() {
  standardizations_ =
      where("kind IN ('standardization', 'assay') AND NOT (retracted OR set_aside)");
  labels_.clear();
  for (Fact& label : where("kind = 'label' AND NOT (retracted OR set_aside)")) {
    label.shots = shots_of(label.id);
    if (label.size() > 0) labels_.push_back(std::move(label));
  }
  check_ = database_.number("SELECT max(id) FROM facts WHERE kind = 'check' AND NOT set_aside");
  check_failed_ = check_failed_before(INT64_MAX);
}

int64_t Facts::newest(const std::string& kind) const {
  return database_.number(
      "SELECT max(id) FROM facts WHERE kind = ? AND NOT retracted AND NOT set_aside", kind);
}

bool Facts::check_failed_before(int64_t id) const {
  return database_.number(
      "SELECT name = 'failed' FROM facts WHERE kind = 'check' AND NOT set_aside AND id < ?"
      " ORDER BY id DESC",
      id);
}

Shares Facts::shares() const {
  Shares shares;
  for (int64_t id : database_.numbers("SELECT id FROM facts WHERE NOT set_aside")) shares[id] = 0;
  for (const Fact& label : labels_) shares[label.id] = label.size();
  for (const Fact& standardization : standardizations_) shares[standardization.id] = 1;
  return shares;
}

std::optional<Fact> Facts::find(int64_t id) const {
  const std::vector<Fact> found = where("true", id, id);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

void Facts::add(const Fact& fact) {
  database_.write(
      "INSERT INTO facts (id, kind, name, detail, given_after, basis) VALUES (?, ?, ?, ?, ?, ?)",
      fact.id, fact.kind, fact.name, fact.detail, fact.given_after, fact.basis);
  for (const FactShot& shot : fact.shots) add_shot(fact.id, shot);
}

void Facts::retract(const std::vector<int64_t>& ids, int64_t changed) {
  for (int64_t id : ids) database_.write("UPDATE facts SET retracted = 1 WHERE id = ?", id);
  settle(changed);
  drop_unused_spectra();
}

void Facts::set_basis(int64_t id, int64_t generation) {
  database_.write("UPDATE facts SET basis = ? WHERE id = ?", generation, id);
}

void Facts::return_to(const Shares& known) {
  database_.write(
      "UPDATE facts SET set_aside = id NOT IN (SELECT value ->> 0 FROM json_each(?))"
      " WHERE kind != 'check'",
      to_text(known));
}

void Facts::return_checks_to(const Shares& known, int64_t corrected_by) {
  database_.write(
      "UPDATE facts SET set_aside = id NOT IN (SELECT value ->> 0 FROM json_each(?))"
      " AND coalesce(basis, 0) != ? WHERE kind = 'check' AND name = 'passed'",
      to_text(known), corrected_by);
}

void Facts::set_aside_corrected_passes() {
  // The spectra that they kept were brought home, and so suit any model.
  database_.write(
      "UPDATE facts SET detail = json_set(detail, '$.carried', 1)"
      " WHERE kind = 'check' AND detail != '{}' AND NOT set_aside");
  database_.write(
      "UPDATE facts SET set_aside = 1 WHERE kind = 'check' AND name = 'passed' AND basis");
}

void Facts::settle(int64_t changed) {
  // A label that was taken back still hides the older ones, which it had corrected.
  const int64_t relabelled = database_.write(R"(
      UPDATE fact_shots SET labelled = NOT labelled WHERE labelled != (
        fact IN (SELECT id FROM facts WHERE kind = 'label' AND NOT retracted AND NOT set_aside)
        AND NOT EXISTS (
          SELECT 1 FROM fact_shots newer JOIN facts ON id = newer.fact
          WHERE newer.hash = fact_shots.hash AND id > fact_shots.fact
            AND kind = 'label' AND NOT set_aside)))");
  if (relabelled > 0) {
    const std::string label = kLabelOfAnswer;
    database_.write("UPDATE answers SET changed = max(changed, ?), label_id = " + label +
                        " WHERE label_id IS NOT " + label,
                    changed);
  }
  reload();
}

std::vector<FactShot> Facts::shots_of(int64_t id) const {
  std::vector<FactShot> shots;
  for (auto row = database_.query(
           "SELECT hash, number, as_of, standard, position, saturated FROM fact_shots"
           " WHERE fact = ?1 AND (labelled OR"
           " 'label' IS NOT (SELECT kind FROM facts WHERE id = ?1)) ORDER BY rowid",
           id);
       row.next();) {
    const Shot shot{int(row.number(4)), row.number(5) != 0};
    shots.push_back({row.text(0), row.number(1), row.number(2), row.number(3), shot});
  }
  return shots;
}

void Facts::add_shot(int64_t id, const FactShot& shot) {
  require(database_.number("SELECT 1 FROM spectra WHERE hash = ?", shot.hash),
          "another command came between these shots; send them again");
  database_.write("INSERT INTO fact_shots VALUES (?, ?, ?, ?, ?, ?, ?, 0)", id, shot.hash,
                  shot.number, shot.as_of, shot.standard, shot.shot.position, shot.shot.saturated);
}

void Facts::move_shots(int64_t from, int64_t to) {
  database_.write("UPDATE fact_shots SET fact = ? WHERE fact = ?", to, from);
}

void Facts::drop_shots(int64_t id) {
  if (database_.write("DELETE FROM fact_shots WHERE fact = ?", id) > 0) drop_unused_spectra();
}

void Facts::keep_spectrum(const RecordedShot& shot) {
  if (axis_ != shot.axis) axis_hash_ = xxh64((axis_ = shot.axis)->bytes());
  database_.write("INSERT OR IGNORE INTO axes VALUES (?, ?)", axis_hash_, Blob{axis_->bytes()});
  database_.write(
      "INSERT INTO spectra VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET axis = excluded.axis,"
      " origin = excluded.origin, spot = excluded.spot, counts = excluded.counts"
      " WHERE excluded.origin != '{}'",
      shot.hash, axis_hash_, shot.origin, shot.spot, Blob{shot.bytes()});
}

void Facts::with_spectrum(const FactShot& shot,
                          const std::function<void(const RecordedShot&)>& visit) {
  constexpr char kDamaged[] = "its spectrum is damaged on storage";
  auto row =
      database_.query("SELECT axis, origin, spot, counts FROM spectra WHERE hash = ?", shot.hash);
  require(row.next() && xxh64(row.bytes(3)) == shot.hash, kDamaged);
  if (!axis_ || row.bytes(0) != axis_hash_) {
    auto axis = database_.query("SELECT wavelength FROM axes WHERE hash = ?", row.bytes(0));
    require(axis.next() && xxh64(axis.bytes(0)) == row.bytes(0), kDamaged);
    axis_ = std::make_shared<Axis>(axis.bytes(0));
    axis_hash_ = row.bytes(0);
  }
  const Floats counts = array_in<Floats>(row.bytes(3));
  require(counts.size() == axis_->channels(), kDamaged);
  visit({axis_, counts.data(), shot.shot, row.text(1), shot.number, row.number(2), shot.hash});
}

Floats Facts::features_of(const Fact& fact) const {
  auto row = database_.query("SELECT features FROM facts WHERE id = ?", fact.id);
  return array_in<Floats>(row.next() ? row.bytes(0) : "");
}

void Facts::set_features(int64_t id, const Floats& values) {
  database_.write("UPDATE facts SET features = ? WHERE id = ?", Blob{bytes_of(values)}, id);
}

void Facts::drop_unused_spectra() {
  const std::string unused =
      " FROM spectra WHERE hash NOT IN"
      " (SELECT hash FROM fact_shots WHERE fact NOT IN (SELECT id FROM facts WHERE retracted))";
  if (!database_.number("SELECT 1" + unused)) return;
  database_.write("DELETE" + unused);
  database_.write("DELETE FROM axes WHERE hash NOT IN (SELECT axis FROM spectra)");
}

}  // namespace libsadapt
