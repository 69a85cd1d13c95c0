// What is now true of each answer in the log: its newest revision, the operator's amendments and
// label, and whether it rested on something that has been undone.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "store/log.h"

namespace libsadapt {

// The values of `answers.undone`.
enum Undone : int64_t { kStands, kToGiveAgain, kMarked, kGivenAgain };

// A row of `answers`, with its amendments and its label.
struct AnswerRow {
  int64_t id, current, changed, first_sequence, last_sequence, spot, first_shot, last_shot;
  bool is_spot;
  int64_t undone, label_id;
  std::string given_label, note, notes;
  std::optional<std::string> site, sample;
};

class History {
 public:
  History(Database& database, const Log& log);

  // Returns false to stop.
  using Visit = std::function<bool(const AnswerRow& row)>;

  // `clause` follows WHERE. In it `a` is the answer, `m` its amendments and `f` its label, and
  // `folded` and `titles_of` are those of search.h.
  template <typename... Values>
  void for_each(const std::string& clause, const Visit& visit, const Values&... values) const {
    visit_each(database_.query(kSelect + clause, values...), visit);
  }

  std::optional<AnswerRow> find(int64_t id) const;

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

  static void visit_each(Database::Rows rows, const Visit& visit);

  Database& database_;
  const Log& log_;
};

}  // namespace libsadapt
