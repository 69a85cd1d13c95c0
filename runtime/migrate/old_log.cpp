#include "migrate/old_log.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/record.h"
#include "base/xxh64.h"
#include "migrate/migrate.h"
#include "store/kept_spectra.h"

namespace libsadapt {
namespace {

constexpr uint64_t kLargestSegment = 64 << 20;

struct OldPosition {
  int64_t id, sequence;
};

struct OldSegment {
  std::string path;
  OldPosition before;
};

bool mentions(std::string_view line, std::string_view part) { return line.find(part) != line.npos; }

std::vector<OldSegment> old_segments(const std::string& folder) {
  std::vector<OldSegment> segments;
  for (const std::string& name : list_folder(folder, ".log")) {
    // Format 1's names have one number, since all its entries are answers.
    const int64_t id = number_of(name), sequence = number_of(name.substr(name.find('-') + 1));
    if (id > 0 && sequence > 0) segments.push_back({folder + "/" + name, {id - 1, sequence - 1}});
  }
  return segments;
}

// Gives an entry today's fields. Throws if it lacks what every entry has.
void complete_entry(Json& entry, const std::string& device) {
  if (integer(entry, "format", 1, 2) == 1) {
    entry["id"] = member(entry, "sequence");
    entry["kind"] = entry.contains("error") ? "refusal" : "answer";
  }
  integer(entry, "id", 1, kLargestOldNumber);
  const std::string kind = text(entry, "kind");
  drop_malformed_fields(entry);
  if (kind != "answer" && kind != "refusal") return void(entry.erase("sequence"));
  integer(entry, "sequence", 1, kLargestOldNumber);
  upgrade_entry(entry);
  entry.emplace("device", device);
}

// Null if the line is damaged.
Json old_entry(std::string_view line, const std::string& device) {
  if (line.size() <= kHashDigits) return nullptr;
  const std::string_view json = line.substr(kHashDigits + 1);
  if (xxh64(json) != line.substr(0, kHashDigits)) return nullptr;
  try {
    Json entry = parse_object(json);
    complete_entry(entry, device);
    return entry;
  } catch (const Error&) {
    return nullptr;
  }
}

// What follows the last line break was cut short by a crash, unless only that break is damaged.
std::vector<std::string_view> whole_lines(std::string_view bytes) {
  std::vector<std::string_view> lines;
  for (size_t end; (end = bytes.find('\n')) != bytes.npos; bytes.remove_prefix(end + 1)) {
    lines.push_back(bytes.substr(0, end));
  }
  bytes.remove_suffix(!bytes.empty());
  if (!old_entry(bytes, "").is_null()) lines.push_back(bytes);
  return lines;
}

// One flipped bit can spoil only one of these.
bool had_sequence(std::string_view line) {
  return mentions(line, "\"sequence\":") || mentions(line, "\"kind\":\"answer\"") ||
         mentions(line, "\"kind\":\"refusal\"") || mentions(line, "\"format\":1,");
}

std::vector<Json> rollbacks_in(const std::vector<OldSegment>& segments) {
  std::vector<Json> rollbacks;
  for (const OldSegment& segment : segments) {
    const std::string bytes = read_file(segment.path, kLargestSegment);
    for (const std::string_view line : whole_lines(bytes)) {
      if (!mentions(line, "\"kind\":\"rollback\"")) continue;
      Json entry = old_entry(line, "");
      if (!entry.is_null() && entry["kind"] == "rollback") rollbacks.push_back(std::move(entry));
    }
  }
  return rollbacks;
}

bool is_rolled_back(const Json& entry, const std::vector<Json>& rollbacks) {
  return entry["kind"] == "revision" &&
         std::any_of(rollbacks.begin(), rollbacks.end(), [&](const Json& rollback) {
           return rollback["id"] > entry["id"] &&
                  rollback.value("model", "") == entry.value("model", "") &&
                  rollback.value("generation", Json(0)) < entry.value("generation", Json(0));
         });
}

void carry_head(Upgrade& upgrade, const std::string& path) {
  std::string device;
  int64_t pulled = 0;
  try {
    const Json head = parse_object(read_record(path).fields);
    device = text(head, "id");
    pulled = integer(head, "acknowledged", 0, kLargestOldNumber);
  } catch (const Error&) {
    // Then nothing counts as pulled, so nothing can be lost.
    return;
  }
  upgrade.database.set("id", device);
  upgrade.database.set("pulled_answers", pulled);
}

// An answer says how far the inbox's file had come. Those of format 1 were simply counted.
void note_progress(Database& database, const Json& entry) {
  const int64_t refused = entry["kind"] == "refusal" ? entry["sequence"].get<int64_t>() : 0;
  database.set("inbox_counted_to", entry["format"] == 1 ? entry["id"].get<int64_t>() : 0);
  if (!entry.contains("taken")) return;
  database.set("inbox_taken", entry["taken"].get<int64_t>());
  database.set("inbox_done", entry.value("done", int64_t{0}));
  database.set("inbox_refused", refused);
}

// False if its last line is damaged.
bool carry_segment(Upgrade& upgrade, const OldSegment& segment, bool last,
                   const std::vector<Json>& rollbacks) {
  Database& database = upgrade.database;
  const std::string bytes = read_file(segment.path, kLargestSegment);
  const std::string device = database.get_text("id");
  int64_t stored = database.number("SELECT max(id) FROM entries");
  OldPosition read = segment.before, used = read;
  std::vector<Json> together;
  size_t damaged = 0;
  bool ends_whole = true;
  for (const std::string_view line : whole_lines(bytes)) {
    if (Json entry = old_entry(line, device); !entry.is_null()) {
      read = {entry["id"], entry.value("sequence", read.sequence)};
      ends_whole = true;
      // Entries that a crash parted from the last of their group never counted.
      if (together.emplace_back(std::move(entry)).contains("continued") && last) continue;
    } else if (last && mentions(line, {"\0\0", 2})) {
      // A power cut leaves holes, and a line that was whole does not get them.
      continue;
    } else {
      read = {read.id + 1, read.sequence + had_sequence(line)};
      ends_whole = false;
      ++damaged;
    }
    used = read;
    for (Json& entry : std::exchange(together, {})) {
      if (entry["id"] <= stored) continue;
      stored = entry["id"];
      entry.erase("continued");
      upgrade.log.restore(entry, !is_rolled_back(entry, rollbacks));
      if (entry.contains("sequence")) note_progress(database, entry);
    }
  }
  if (last) {
    upgrade.raise("last_id", std::min(used.id, kLargestOldNumber));
    upgrade.raise("last_sequence", std::min(used.sequence, kLargestOldNumber));
  }
  if (damaged > 0) {
    upgrade.keep(segment.path, std::to_string(damaged) + " of the log's entries were damaged");
  }
  return ends_whole;
}

}  // namespace

void log_if_missing(Upgrade& upgrade, Json entry) {
  try {
    require(entry.is_object() && !entry.contains("sequence"), "records had no copies of answers");
    entry.emplace("format", 2);
    complete_entry(entry, "");
  } catch (const Error&) {
    return;
  }
  if (upgrade.database.number("SELECT 1 FROM entries WHERE id = ?", entry["id"].get<int64_t>()))
    return;
  upgrade.log.restore(entry);
}

void upgrade_entry(Json& entry) {
  if (!entry.contains("status") || entry.contains("warning")) return;
  const std::string status = entry["status"];
  std::string warning = status == "ok" || status == "saturated" ? "" : status;
  if (entry.value("novel", false)) warning += warning.empty() ? "novel" : " novel";
  entry["warning"] = warning;
}

void carry_log(Upgrade& upgrade) {
  const std::string folder = upgrade.folder + "/answers";
  if (!exists(folder)) return;
  Database& database = upgrade.database;
  carry_head(upgrade, folder + "/head.record");
  const std::vector<OldSegment> segments = old_segments(folder);
  const std::vector<Json> rollbacks = rollbacks_in(segments);
  bool ends_whole = true;
  for (const OldSegment& segment : segments) {
    const bool last = &segment == &segments.back();
    ends_whole = carry_segment(upgrade, segment, last, rollbacks);
    // The last stays to the end, so that a second attempt finds the same end of the log.
    if (!last) upgrade.carried.push_back(segment.path);
    upgrade.commit();
  }
  for (const char* key : {"last_id", "last_sequence"}) {
    upgrade.raise(key, database.get("pulled_answers"));
  }
  upgrade.raise("last_shot",
                database.number("SELECT max(max(spot, ifnull(last_shot, 0))) FROM answers"));
  if (ends_whole) return;
  // The damaged entries may have answered later shots.
  KeptSpectra kept(upgrade.folder + "/spectra", UINT64_MAX);
  kept.recover(std::nullopt);
  upgrade.raise("last_shot", kept.last());
}

}  // namespace libsadapt
