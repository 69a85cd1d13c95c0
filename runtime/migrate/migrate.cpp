#include "migrate/migrate.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/record.h"
#include "migrate/old_generations.h"
#include "migrate/old_labels.h"
#include "migrate/old_log.h"
#include "store/facts.h"
#include "store/history.h"

namespace libsadapt {
namespace {

// In the old log's place. An earlier runtime stops at it, where it would otherwise begin a new log
// and delete the kept spectra.
constexpr char kSignpost[] =
    "The answers are in store.db, an SQLite database. To read them, oldest first:\n\n"
    "    sqlite3 -readonly store.db 'SELECT entry FROM entries ORDER BY id'\n";

std::vector<OldModel> old_models(Upgrade& upgrade) {
  std::vector<OldModel> models;
  const std::string folder = upgrade.folder + "/generations";
  if (!exists(folder)) return models;
  for (const std::string& id : list_folder(folder)) {
    if (std::filesystem::is_directory(folder + "/" + id)) models.emplace_back(upgrade, id);
  }
  return models;
}

// The one that starts, if it has been here before, and else the last to log anything.
OldModel& last_used(Database& database, std::vector<OldModel>& models, Model& starting) {
  const auto named = [&](std::string_view id) {
    return std::find_if(models.begin(), models.end(),
                        [&](const OldModel& each) { return each.id == id; });
  };
  if (named(starting.bundle().id()) != models.end()) return *named(starting.bundle().id());
  for (auto row = database.query("SELECT entry ->> 'model' FROM entries ORDER BY id DESC");
       row.next();) {
    if (named(row.bytes(0)) != models.end()) return *named(row.bytes(0));
  }
  return models.back();
}

void complete_log(Upgrade& upgrade, const OldModel& old) {
  if (old.journal.device != upgrade.database.get_text("id")) return;
  for (const Json& entry : old.journal.entries) {
    if (entry.is_object() && entry.value("id", Json()) > upgrade.database.get("last_id")) {
      log_if_missing(upgrade, entry);
    }
  }
}

// Format 1 kept its decisions in the journal alone.
void log_decisions(Upgrade& upgrade, const OldModel& old) {
  // The app's history has them too, and it removes the log so as to import that.
  if (!exists(upgrade.folder + "/answers")) return;
  if (upgrade.database.number("SELECT 1 FROM entries WHERE kind = 'decision'")) return;
  for (Json decision : old.journal.decisions) {
    if (!decision.is_object()) continue;
    decision.update({{"kind", "decision"}, {"model", old.id}});
    decision.emplace("findings", Json::array());
    drop_malformed_fields(decision);
    upgrade.log.add(std::move(decision));
  }
}

void carry_pulled_spectra(Upgrade& upgrade) {
  int64_t pulled = 0;
  try {
    const Record head = read_record(upgrade.folder + "/spectra/head.record");
    pulled = integer(parse_object(head.fields), "pulled", 0, kLargestOldNumber);
  } catch (const Error&) {
    // Then none counts as pulled.
  }
  upgrade.database.set("pulled_spectra", pulled);
}

// The last step, which puts it all in force.
void carry_facts(Upgrade& upgrade, std::vector<OldModel>& models, Model& model) {
  Database& database = upgrade.database;
  for (const OldModel& old : models) complete_log(upgrade, old);
  for (const OldModel& old : models) log_if_missing(upgrade, old.journal.check);
  if (!models.empty()) {
    OldModel& last = last_used(database, models, model);
    for (OldModel& old : models) name_labels_of_format_1(upgrade, old, model);
    for (const OldModel& old : models) carry_labels(upgrade, old, last);
    carry_retractions(upgrade);
    carry_generations(upgrade, last, model);
    carry_checks(upgrade, last);
    log_decisions(upgrade, last);
    database.set("held", last.journal.held);
  }
  carry_pulled_spectra(upgrade);
  database.set("has_inbox", exists(upgrade.folder + "/has-inbox"));
  // The newest may be of a file that is half answered.
  History(database, upgrade.log)
      .dissolve_unfinished(database.number("SELECT max(spot) FROM answers"));
  Facts(database).settle(0);
  database.set("upgraded", 1);
  upgrade.commit();
}

void rewrite(const std::string& folder, Model& model) {
  Upgrade upgrade(folder);
  if (upgrade.database.get("upgraded")) return;
  carry_log(upgrade);
  std::vector<OldModel> models = old_models(upgrade);
  for (const OldModel& old : models) carry_labelled_shots(upgrade, old);
  carry_facts(upgrade, models, model);
}

bool holds_one_spot(const std::string& taken) {
  constexpr uint64_t kFlagsAt = 12;
  uint32_t flags = 0;
  try {
    for (const std::string& name : list_folder(taken)) {
      File::for_reading(taken + "/" + name).read_at(kFlagsAt, &flags, sizeof flags);
    }
  } catch (const Error&) {
    // The inbox refuses it.
  }
  return flags & 1;
}

}  // namespace

std::vector<std::string> upgrade_state(const std::string& folder, Model& model) {
  const std::string answers = folder + "/answers";
  if (std::filesystem::is_regular_file(answers)) return recent_losses(folder);
  if (exists(answers) || exists(folder + "/generations")) {
    try {
      rewrite(folder, model);
    } catch (const Error& error) {
      throw Error(std::string(error.what()) +
                  ", while upgrading what an earlier release stored. Nothing is lost, and the "
                  "upgrade goes on at the next start");
    }
    for (const char* name : {"generations", "has-inbox", "spectra/head.record", "answers"}) {
      remove_tree(folder + "/" + name);
    }
  }
  try {
    replace_file(answers, kSignpost);
  } catch (const Error&) {
    // A full disk must still be pulled, and the next start tries again.
  }
  return recent_losses(folder);
}

void upgrade_inbox(const std::string& folder, Database& database, Model& model) {
  // In format 1, nothing but a file's own answers could follow its move to `.taken/ID/`.
  const int64_t last = database.get("inbox_counted_to");
  if (last == 0 || !exists(folder + "/.taken")) return;
  for (const std::string& name : list_folder(folder + "/.taken")) {
    const int64_t first = number_of(name);
    if (first < 1 || first > last || name != numbered(first)) continue;
    const std::string taken = folder + "/.taken/" + name;
    auto newest = database.query("SELECT status, model FROM answers WHERE id = ?", last);
    const bool known = newest.next(), refused = known && newest.bytes(0) == "refused";
    // A model that answers whole spots gave a file of one spot one answer.
    const bool whole = known && newest.bytes(1) == model.bundle().id() &&
                       model.front_end().per_spot() && holds_one_spot(taken);
    database.set("inbox_taken", first);
    database.set("inbox_done", whole ? INT32_MAX : last + 1 - first);
    database.set("inbox_refused", refused ? last : 0);
  }
  database.set("inbox_counted_to", 0);
  database.commit();
}

}  // namespace libsadapt
