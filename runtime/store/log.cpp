#include "store/log.h"

#include <algorithm>

#include "base/xxh64.h"
#include "store/schema.h"

namespace libsadapt {
namespace {

constexpr int kEntryFormat = 2;

bool is_numbered(const Json& kind) { return kind == "answer" || kind == "refusal"; }
bool is_frequent(const Json& kind) {
  return kind == "answer" || kind == "spot" || kind == "revision";
}

bool is_count(const Json& value) {
  return value.is_number_integer() && value.get<uint64_t>() <= kLargestId;
}

bool is_range(const Json& value) {
  return value.is_array() && value.size() == 2 && is_count(value[0]) && is_count(value[1]);
}

bool is_list_of_named(const Json& value) {
  const auto named = [](const Json& each) {
    return each.contains("name") && each["name"].is_string();
  };
  return value.is_array() && std::all_of(value.begin(), value.end(), named);
}

// These take the entry's id, and its text.
constexpr char kAddAnswer[] = R"(
    INSERT INTO answers (id, current, changed, sequence, first_sequence, last_sequence, spot,
      is_spot, first_shot, last_shot, hash, source, name, site, sample)
    VALUES (?1, ?1, ?1, ?2 ->> 'sequence', coalesce(?2 ->> 'sequence', ?2 ->> '$.answers[0]'),
      coalesce(?2 ->> 'sequence', ?2 ->> '$.answers[1]'), coalesce(?2 ->> 'spot', -?1),
      ?2 -> 'shot' IS NULL, ?2 ->> '$.kept[0]', ?2 ->> '$.kept[1]', ?2 ->> 'hash', ?2 ->> 'source',
      ?2 ->> 'name', ?2 ->> 'site', ?2 ->> 'sample'))";
const std::string kMakeCurrent =
    R"(
    UPDATE answers SET current = ?1, changed = ?1, model = ?2 ->> 'model',
      generation = ?2 ->> 'generation', status = ?2 ->> 'status', warning = ?2 ->> 'warning',
      label = ?2 ->> 'label', undone = 3 * (undone > 0), label_id = )" +
    std::string(kLabelOfAnswer) +
    " WHERE id = iif(?2 ->> 'kind' = 'revision', ?2 ->> 'revises', ?1)";
constexpr char kAddNote[] = R"(
    INSERT INTO amendments (spot, note, notes, changed)
    SELECT ?2 ->> 'spot', ?2 ->> 'text', json_array(?2 ->> 'text'), ?1
    WHERE ?2 ->> 'spot' NOT NULL AND ?2 ->> 'text' != ''
    ON CONFLICT DO UPDATE SET note = coalesce(nullif(note, '') || '; ', '') || excluded.note,
      notes = json_insert(notes, '$[#]', excluded.note), changed = ?1, pulled = 0)";

}  // namespace

std::string drop_malformed_fields(Json& entry) {
  std::string problem;
  const auto keep_if = [&](const char* key, auto fits, const char* wanted) {
    const auto field = entry.find(key);
    if (field == entry.end() || fits(*field)) return;
    if (!field->is_null()) problem = to_text(key) + " must be " + wanted;
    entry.erase(field);
  };
  for (const char* key : {"model", "status", "warning", "hash", "source", "name", "sample", "site",
                          "label", "given_label", "text"}) {
    keep_if(key, std::mem_fn(&Json::is_string), "text");
  }
  for (const char* key : {"spot", "generation", "revises", "taken", "done"}) {
    keep_if(key, is_count, "a whole number");
  }
  keep_if("novel", std::mem_fn(&Json::is_boolean), "true or false");
  keep_if("kept", is_range, "[first, last]");
  keep_if("oxides", is_list_of_named, "a list of objects, each with a name");
  return problem;
}

int64_t Log::pulled() const {
  return std::max(database_.get("pulled_answers"), database_.get("pulled_spots"));
}

std::string Log::now() const {
  auto row = database_.query("SELECT strftime('%Y-%m-%dT%H:%M:%fZ')");
  return row.next() ? row.text(0) : "";
}

Json Log::add(Json entry) {
  entry["format"] = kEntryFormat;
  entry["id"] = next_id();
  if (is_numbered(entry["kind"])) entry["sequence"] = last_sequence() + 1;
  if (entry.contains("status")) entry["device"] = device();
  if (!entry.contains("time")) entry["time"] = now();
  restore(entry);
  return entry;
}

void Log::restore(const Json& entry, bool in_force) {
  const int64_t id = integer(entry, "id", 1, kLargestId);
  const std::string kind = text(entry, "kind"), line = to_text(entry);
  database_.write("INSERT INTO entries VALUES (?, ?, ?, ?)", id, kind, line, xxh64(line));
  if (id > last_id()) database_.set("last_id", id);
  if (is_numbered(kind) && entry.value("sequence", Json(0)) > last_sequence()) {
    database_.set("last_sequence", integer(entry, "sequence", 1, INT64_MAX));
  }
  if (kind == "note" && database_.write(kAddNote, id, line) > 0) {
    database_.write("UPDATE answers SET changed = ? WHERE spot = ? ->> 'spot'", id, line);
  }
  if (!is_numbered(kind) && !is_frequent(kind)) return;
  database_.set("log_bytes", bytes() + line.size());
  if (kind != "revision") database_.write(kAddAnswer, id, line);
  if (in_force) database_.write(kMakeCurrent, id, line);
}

bool Log::Entries::next() {
  while (next_line()) {
    parsed = Json::parse(line(), nullptr, /*allow_exceptions=*/false);
    if (parsed.is_object()) return true;
  }
  return false;
}

bool Log::Entries::next_line() {
  while (rows.next()) {
    const std::string_view text = line();
    const bool braced = text.size() > 1 && text.front() == '{' && text.back() == '}';
    if (braced && xxh64(text) == rows.bytes(1)) return true;
  }
  return false;
}

Json Log::entry(int64_t id) const {
  Entries found{database_.query("SELECT entry, checksum FROM entries WHERE id = ?", id)};
  return found.next() ? std::move(found.entry()) : Json();
}

Log::Entries Log::entries(const std::vector<std::string>& kinds, Range range) const {
  std::string select = "SELECT entry, checksum FROM entries ";
  select += std::any_of(kinds.begin(), kinds.end(), is_frequent)
                ? "WHERE"
                : "INDEXED BY other_entries WHERE kind NOT IN ('answer', 'spot', 'revision') AND";
  select += " id > ? AND id < ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY id";
  if (range.backward) select += " DESC";
  return {database_.query(select, range.after, range.before, to_text(kinds))};
}

bool Log::drop_oldest(int64_t sequence) {
  const int64_t last = database_.number(
      "SELECT max(id) FROM (SELECT * FROM answers WHERE is_spot ORDER BY id LIMIT 16)"
      " WHERE last_sequence <= ?",
      sequence);
  if (last == 0) return false;
  const std::string dropped =
      " FROM entries WHERE id <= ? AND kind IN ('answer', 'refusal', 'spot', 'revision')";
  const uint64_t freed =
      database_.number("SELECT sum(length(CAST(entry AS BLOB)))" + dropped, last);
  database_.write("DELETE" + dropped, last);
  database_.write("DELETE FROM answers WHERE id <= ?", last);
  database_.set("log_bytes", bytes() - std::min(bytes(), freed));
  return true;
}

}  // namespace libsadapt
