#include "store/history.h"

namespace libsadapt {

const std::string History::kSelect =
    "SELECT a.id, current, a.changed, first_sequence, last_sequence, a.spot, first_shot, last_shot,"
    " is_spot, undone, label_id, f.name, m.note, m.notes, m.site, m.sample" +
    std::string(kFrom);

bool AnswerRows::next() {
  if (!rows.next()) return false;
  int column = 0;
  for (int64_t* number : {&id, &current, &changed, &first_sequence, &last_sequence, &spot,
                          &first_shot, &last_shot, &is_spot, &undone, &label_id}) {
    *number = rows.number(column++);
  }
  for (std::string* text : {&given_label, &note, &notes}) *text = rows.text(column++);
  site = rows.is_null(column) ? std::nullopt : std::optional(rows.text(column));
  sample = rows.is_null(++column) ? std::nullopt : std::optional(rows.text(column));
  return true;
}

Json History::entry(const AnswerRow& row, Version version) const {
  const int64_t id = version == kFirst ? row.id : row.current;
  Json entry = log_.entry(id);
  if (entry.is_null()) return entry;
  for (const auto& [key, value] : {std::pair("site", &row.site), {"sample", &row.sample}}) {
    if (*value) entry[key] = **value;
    if (*value == "") entry.erase(key);
  }
  if (row.label_id) entry.update({{"given_label", row.given_label}, {"label_id", row.label_id}});
  entry["note"] = row.note;
  if (row.undone != kStands && (row.undone != kGivenAgain || id != row.current)) {
    const std::string warning = entry.value("warning", "");
    entry["warning"] = warning + (warning.empty() ? "" : " ") + "undone";
  }
  return entry;
}

void History::dissolve_unfinished(int64_t before_spot) {
  const int64_t shots = database_.write(
      "UPDATE answers SET is_spot = 1, changed = ? WHERE spot IN"
      " (SELECT spot FROM answers WHERE spot < ? GROUP BY spot HAVING NOT sum(is_spot))",
      log_.next_id(), before_spot);
  // The change uses up an id, so that it is newer than any table of spots.
  if (shots > 0) database_.set("last_id", log_.next_id());
}

void History::amend(int64_t spot, const Json& entry) {
  const auto given = [&](const char* key) {
    return entry.contains(key) ? std::optional(text(entry, key)) : std::nullopt;
  };
  const int64_t id = entry["id"];
  database_.write("INSERT OR IGNORE INTO amendments (spot, changed) VALUES (?, 0)", spot);
  database_.write(
      "UPDATE amendments SET site = coalesce(?1, site), sample = coalesce(?2, sample),"
      " note = coalesce(?3, note), changed = ?4, pulled = 0,"
      " notes = CASE WHEN ?3 IS NULL THEN notes WHEN ?3 = '' THEN '[]' ELSE json_array(?3) END"
      " WHERE spot = ?5",
      given("site"), given("sample"), given("note"), id, spot);
  database_.write("UPDATE answers SET changed = ? WHERE spot = ?", id, spot);
}

void History::undo(int64_t generation, int64_t after, const std::optional<std::string>& model) {
  database_.write(
      "UPDATE answers SET undone = 1, changed = ? WHERE generation > ? AND current > ?"
      " AND model = coalesce(?, model) AND undone IN (0, 3) AND status != 'refused'",
      log_.next_id(), generation, after, model);
  // A table at home has these as they were, so they are still to be pulled, as an amendment is.
  database_.write(
      "INSERT INTO amendments (spot, changed) SELECT spot, changed FROM answers"
      " WHERE undone = 1 AND is_spot AND +last_sequence <= ?"
      " ON CONFLICT DO UPDATE SET changed = excluded.changed, pulled = 0",
      log_.pulled());
}

void History::redo(int64_t generation, const std::string& model) {
  database_.write(
      "UPDATE answers SET undone = 1, changed = ? WHERE undone = 3 AND model = ? AND generation < ?"
      " AND generation < (SELECT iif(json_valid(entry), json_extract(entry, '$.generation'), 0)"
      " FROM entries e WHERE e.id = answers.id)",
      log_.next_id(), model, generation);
}

int64_t History::count(Undone undone) const {
  return database_.number("SELECT count(*) FROM answers WHERE undone = " + std::to_string(undone));
}

}  // namespace libsadapt
