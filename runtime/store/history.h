// What is now true of each answer in the log: its newest revision, the operator's amendments and
// label, and whether it rested on something that has been undone.
#pragma once

#include <optional>
#include <string>

#include "store/log.h"

namespace libsadapt {

// The values of `answers.undone`.
enum Undone : int64_t { kStands, kToGiveAgain, kMarked, kGivenAgain };

// Rows of `answers` in turn, each with its amendments and its label:
// `for (auto row = history.where(...); row.next();)`.
struct AnswerRow {
  int64_t id, current, changed, first_sequence, last_sequence, spot, first_shot, last_shot;
  int64_t is_spot, undone, label_id;
  std::string given_label, note, notes;
  std::optional<std::string> site, sample;
};
struct AnswerRows : AnswerRow {
  bool next();

  Database::Rows rows;
};

class History {
 public:
  History(Database& database, const Log& log) : database_(database), log_(log) {}

  // In `clause`, `a` is the answer, `m` its amendments and `f` its label.
  static constexpr char kFrom[] =
      " FROM answers a LEFT JOIN amendments m ON m.spot = a.spot"
      " LEFT JOIN facts f ON f.id = label_id WHERE ";
  template <typename... Values>
  AnswerRows where(const std::string& clause, const Values&... values) const {
    return {{}, database_.query(kSelect + clause, values...)};
  }

  // The answer as first given, or as it is now, with all that has been said of it since. Null if it
  // is damaged.
  enum Version { kFirst, kCurrent };
  Json entry(const AnswerRow& row, Version version) const;

  // Each shot of an older spot that will never have an answer of its own becomes a spot.
  void dissolve_unfinished(int64_t before_spot);

  // Gives a spot the `site`, `sample` and `note` that `entry` has.
  void amend(int64_t spot, const Json& entry);

  // Marks the answers that generations after this one gave after the log's entry `after`. With a
  // `model`, only its own. The log's next entry is to say why.
  void undo(int64_t generation, int64_t after, const std::optional<std::string>& model);
  // Likewise those that an earlier rollback had a generation before this one give again.
  void redo(int64_t generation, const std::string& model);
  bool has_undone() const { return database_.number("SELECT 1 FROM answers WHERE undone = 1"); }
  int64_t count(Undone undone) const;

 private:
  static const std::string kSelect;

  Database& database_;
  const Log& log_;
};

}  // namespace libsadapt
