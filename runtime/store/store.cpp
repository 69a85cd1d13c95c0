#include "store/store.h"

#include <sys/statvfs.h>

#include <algorithm>
#include <set>

#include "adaptation/findings.h"
#include "base/error.h"

namespace libsadapt {
namespace {

constexpr size_t kKeptWarnings = 10;
constexpr uint64_t kPulledSpectraBytes = 1'000'000'000;
// Android's own threshold of low storage.
constexpr uint64_t kLargestReserve = 500'000'000, kDisksInReserve = 20;

}  // namespace

Store::Store(const std::string& folder, const StoreLimits& limits)
    : folder(folder),
      limits(limits),
      database(on_storage() ? folder + "/store.db" : ""),
      log(database),
      history(database, log),
      facts(database),
      kept(on_storage() ? folder + "/spectra" : "",
           limits.kept_bytes.value_or(kPulledSpectraBytes)) {
  recover_spectra();
}

void Store::recover_spectra() {
  kept.expendable = limits.kept_bytes ? INT64_MAX : database.get("pulled_spectra");
  if (!database.get_text("last_shot").empty()) return kept.recover(database.get("last_shot"));
  // If the database was lost, the spectra are all that is left.
  kept.recover(std::nullopt);
  database.set("last_shot", kept.last());
  database.commit();
}

void Store::commit() {
  if (on_storage() && kept.last() != database.get("last_shot")) {
    kept.sync();
    database.set("last_shot", kept.last());
  }
  if (before_commit && database.writing()) before_commit();
  database.commit();
}

bool Store::writing() {
  return database.writing() || (on_storage() && kept.last() != database.get("last_shot"));
}

void Store::roll_back() {
  database.roll_back();
  facts.reload();
  if (on_storage()) recover_spectra();
}

Store::Disk Store::disk() const {
  struct statvfs found;
  if (statvfs(folder.c_str(), &found) != 0) throw_errno(folder);
  const uint64_t size = uint64_t{found.f_blocks} * found.f_frsize;
  return {uint64_t{found.f_bavail} * found.f_frsize,
          limits.reserve_bytes.value_or(std::min(size / kDisksInReserve, kLargestReserve))};
}

void Store::require_room() {
  if (!on_storage()) return;
  for (Disk now = disk(); now.free < now.reserve; now = disk()) {
    if (kept.drop_oldest_through(database.get("pulled_spectra"))) continue;
    throw Error(format("the disk has %.1f MB free, and %.1f MB are left for others; ",
                       now.free / 1e6, now.reserve / 1e6) +
                "make room, or pull the spectra with --spectra so that they can make way");
  }
  // The newest answer stays, so that a client can see how far the log has come.
  const int64_t expendable = std::min(log.pulled(), log.last_sequence() - 1);
  while (log.bytes() >= limits.log_bytes && log.drop_oldest(expendable)) continue;
  if (log.bytes() < limits.log_bytes || log.pulled() == log.last_sequence()) return;
  throw Error("the answer log is full; pull its answers to make room");
}

void Store::acknowledge(const Json& request) {
  const auto advance = [&](const char* field, const char* key, int64_t most) {
    if (!request.contains(field)) return;
    const int64_t mark = integer(request, field, 0, most);
    if (mark > database.get(key)) database.set(key, mark);
  };
  const int64_t before = database.get("pulled_answers");
  advance("through", "pulled_answers", log.last_sequence());
  advance("spots", "pulled_spots", log.last_sequence());
  advance("spectra", "pulled_spectra", kept.last());
  advance("facts", "pulled_facts", log.last_id());
  if (!limits.kept_bytes) kept.expendable = database.get("pulled_spectra");

  // A table of spots is brought up to date, and one of shots is only added to.
  const bool of_spots = request.contains("spots");
  const int64_t until =
      request.contains("until") ? integer(request, "until", 0, kLargestId) : log.last_id();
  database.write(
      "UPDATE amendments SET pulled = 1 WHERE NOT pulled AND changed <= ? AND EXISTS (SELECT 1 FROM"
      " answers a WHERE a.spot = amendments.spot AND +last_sequence > ? AND +last_sequence <= ?)",
      until, of_spots ? 0 : before, database.get(of_spots ? "pulled_spots" : "pulled_answers"));
}

Json Store::unpulled() {
  const int64_t pulled_facts = database.get("pulled_facts");
  // A file at home may lack a label that a rollback brought back, or have one that was taken back.
  std::set<Json> labels, restored;
  log.for_each({"retraction", "rollback"}, {pulled_facts}, [&](Json& entry) {
    if (entry["kind"] == "retraction")
      labels.insert(entry["labels"].begin(), entry["labels"].end());
    restored.insert(entry["restored"].begin(), entry["restored"].end());
    return true;
  });
  for (const Fact& label : facts.labels()) {
    const bool is_new = label.id > pulled_facts || restored.count(label.id);
    if (is_new && !label.shots.empty()) labels.insert(label.id);
  }
  size_t assays = 0;
  log.for_each({"assay"}, {pulled_facts}, [&](Json&) { return ++assays; });
  return {{"answers", log.last_sequence() - log.pulled()},
          {"assays", assays},
          {"notes", database.number("SELECT count(*) FROM amendments m WHERE NOT pulled AND"
                                    " EXISTS (SELECT 1 FROM answers a WHERE a.spot = m.spot)")},
          {"labels", labels.size()},
          {"spectra", kept.last() - std::max(database.get("pulled_spectra"), kept.first() - 1)}};
}

Json Store::status() {
  const Disk room = disk();
  const int64_t dropped = kept.first() - 1 - database.get("pulled_spectra");
  return {{"device", log.device()},
          {"log",
           {{"id", log.device()},
            {"last", log.last_sequence()},
            {"last_id", log.last_id()},
            {"acknowledged", database.get("pulled_answers")},
            {"bytes", log.bytes()}}},
          {"kept",
           {{"first", kept.first()},
            {"last", kept.last()},
            {"bytes", kept.bytes()},
            {"bound", limits.kept_bytes ? Json(*limits.kept_bytes) : Json()},
            {"dropped_unpulled", std::max<int64_t>(0, dropped)}}},
          {"disk", {{"free", room.free}, {"reserve", room.reserve}}},
          {"unpulled", unpulled()}};
}

void Store::warn(const std::string& warning) {
  if (std::find(warnings_.begin(), warnings_.end(), warning) != warnings_.end()) return;
  warnings_.push_back(warning);
  if (warnings_.size() > kKeptWarnings) warnings_.pop_front();
}

}  // namespace libsadapt
