// All that a device answered, was told and decided, in order. docs/formats.md lists the kinds.
//
// Every entry has an `id`. Answers and refusals also have a `sequence`, with no gaps. No entry is
// changed, and the only ones ever dropped are answers that the host has.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "store/database.h"

namespace libsadapt {

constexpr int64_t kLargestId = 999'999'999'999;

// Removes the fields of an entry or an origin that the runtime reads back and that have another
// type, so that one odd entry cannot keep the others from being read. Gives what is wrong with one
// of them, or nothing if they were all null.
std::string drop_malformed_fields(Json& entry);

class Log {
 public:
  explicit Log(Database& database) : database_(database) {}

  // Random, so that a host can tell this log from another, or from one that began again.
  std::string device() const { return database_.get_text("id"); }

  int64_t last_id() const { return database_.get("last_id"); }
  int64_t next_id() const { return last_id() + 1; }
  int64_t last_sequence() const { return database_.get("last_sequence"); }

  // The last sequence that the host has, in a table of either kind.
  int64_t pulled() const;

  // Of the answers, which alone count against the log's bound.
  uint64_t bytes() const { return database_.get("log_bytes"); }

  // In UTC and ISO 8601. Nothing that is learnt may depend on it.
  std::string now() const;

  // Numbers, dates and writes it.
  Json add(Json entry);

  // Writes one that has its numbers. A revision that is `in_force` becomes its answer's current.
  void restore(const Json& entry, bool in_force = true);

  // Null if it is damaged, or not there.
  Json entry(int64_t id) const;

  // Intact entries in turn: `for (auto each = log.entries(...); each.next();)`.
  struct Entries {
    bool next();
    Json& entry() { return parsed; }
    // Instead, for a reader that passes them on unparsed, which is several times quicker.
    bool next_line();
    std::string_view line() const { return rows.bytes(0); }

    Database::Rows rows;
    Json parsed = {};
  };

  // Those of some kinds, with ids between two.
  struct Range {
    int64_t after = 0, before = INT64_MAX;
    bool backward = false;
  };
  Entries entries(const std::vector<std::string>& kinds, Range range) const;

  // Drops a few of the oldest spots that end at `sequence` or before. False if there are none.
  bool drop_oldest(int64_t sequence);

 private:
  Database& database_;
};

}  // namespace libsadapt
