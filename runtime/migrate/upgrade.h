// What the steps of one migration share.
#pragma once

#include <string>
#include <vector>

#include "base/record.h"
#include "store/database.h"
#include "store/log.h"

namespace libsadapt {

// A step ends when it has read so much, which bounds the room that it needs.
constexpr size_t kStepBytes = 256 << 10;

// A larger one is damage, and would leave no numbers to go on with.
constexpr int64_t kLargestOldNumber = kLargestId / 2;

struct Upgrade {
  explicit Upgrade(const std::string& state)
      : folder(state), database(state + "/store.db"), log(database) {}

  // Ends a step, and deletes the files that it has `carried`.
  void commit();

  // Copies a file that is not wholly in the store to `not-upgraded/`, and notes there why.
  void keep(const std::string& path, const std::string& why);

  // Numbers are never used twice, even those whose entries are lost.
  void raise(const char* key, int64_t least);

  const std::string folder;
  Database database;
  Log log;
  std::vector<std::string> carried;
};

// Earlier releases kept each record in a file. Throws if it is missing or damaged.
Record read_record(const std::string& path);

// Atomically: a power cut leaves either the old or the new.
void replace_file(const std::string& path, std::string_view bytes);

// What `keep` noted, for a week. Commands start and end runtimes whose warnings nobody reads.
std::vector<std::string> recent_losses(const std::string& state);

}  // namespace libsadapt
