#include "store/store.h"

#include <sys/statvfs.h>

#include <algorithm>

#include "adaptation/findings.h"
#include "store/search.h"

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
  database.define("folded", folded);
  database.define("titles_of", titles_of);
  recover_spectra();
}

void Store::recover_spectra() {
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
  kept.expendable = limits.kept_bytes ? INT64_MAX : database.get("pulled_spectra");
  // The newest answer stays, so that a client can see how far the log has come.
  const int64_t expendable = std::min(log.pulled(), log.last_sequence() - 1);
  while (log.bytes() >= limits.log_bytes && log.drop_oldest(expendable)) continue;
  if (log.bytes() < limits.log_bytes || log.pulled() == log.last_sequence()) return;
  throw Error("the answer log is full; pull its answers to make room");
}

void Store::warn(const std::string& warning) {
  if (std::find(warnings_.begin(), warnings_.end(), warning) != warnings_.end()) return;
  warnings_.push_back(warning);
  if (warnings_.size() > kKeptWarnings) warnings_.pop_front();
}

}  // namespace libsadapt
