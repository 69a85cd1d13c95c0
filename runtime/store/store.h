// All that a deployment keeps: the database, and beside it the spectra's segments.
//
// Writes gather in one transaction until `commit`, so a crash leaves all of a change or none.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "store/facts.h"
#include "store/history.h"
#include "store/kept_spectra.h"

namespace libsadapt {

struct StoreLimits {
  uint64_t log_bytes = 256 << 20;
  // The user's own choice to drop the oldest spectra, whether or not they were pulled.
  std::optional<uint64_t> kept_bytes;
  // How much of the disk is left free. By default, what Android warns at.
  std::optional<uint64_t> reserve_bytes;
};

class Store {
 public:
  // With no folder it lives in RAM, and keeps neither answers nor their spectra.
  Store(const std::string& folder, const StoreLimits& limits);

  bool on_storage() const { return !folder.empty(); }

  // If that, or any write before it, throws, call `roll_back`.
  void commit();
  // For what else must be on storage first. It runs once the spectra are.
  std::function<void()> before_commit;
  void roll_back();
  bool writing();

  // Lets what was pulled make way. Throws unless there is then room for more answers.
  void require_room();

  struct Disk {
    uint64_t free, reserve;
  };
  Disk disk() const;

  // What could not be read or written, without stopping the runtime. The latest only.
  const std::deque<std::string>& warnings() const { return warnings_; }
  void warn(const std::string& warning);

  const std::string folder;
  const StoreLimits limits;
  Database database;
  Log log;
  History history;
  Facts facts;
  KeptSpectra kept;

 private:
  void recover_spectra();

  std::deque<std::string> warnings_;
};

}  // namespace libsadapt
