#include "migrate/old_journal.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/file.h"
#include "base/record.h"

namespace libsadapt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OldShot, hash, number, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OldLabel, id, label, time, source, answers, shots,
                                                first_row, rows, given_after, learnt_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OldRange, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OldSpan, first_shot, generation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OldJournal, version, newest, lineage, held, labels,
                                                mislabelled, timeline, decisions, check, entries,
                                                device)

namespace {

// There, generations above `chosen` and up to `passed_over` had been rolled back.
OldJournal journal_of_format_1(const Json& fields, const OldModel& model) {
  OldJournal journal;
  const int64_t chosen = fields.value("chosen", int64_t{0});
  const int64_t passed_over = fields.value("passed_over", int64_t{0});
  journal.newest = std::max(fields.value("newest", int64_t{0}), passed_over);
  for (const auto& [number, path] : model.generations) {
    journal.newest = std::max(journal.newest, number);
    if (number <= chosen || number > passed_over) journal.lineage.push_back(number);
  }
  journal.held = flag(fields, "held");
  journal.decisions = fields.value("decisions", Json::array());
  return journal;
}

void require_count(int64_t count) {
  require(count >= 0 && count < kLargestOldNumber, "it holds an impossible number");
}

// nlohmann/json casts any number to an integer, even one that does not fit.
void require_numbers_fit(Json fields) {
  for (const char* copied : {"decisions", "check", "entries"}) fields.erase(copied);
  for (const Json& value : fields.flatten()) {
    require(!value.is_number_float() || std::abs(value.get<double>()) < 0x1p63,
            "it holds an impossible number");
  }
}

OldJournal read_journal(const std::string& path, const OldModel& model) {
  const Json fields = parse_object(read_record(path).fields);
  require_numbers_fit(fields);
  const OldJournal journal =
      fields.contains("version") ? fields.get<OldJournal>() : journal_of_format_1(fields, model);
  require(journal.decisions.is_array() && journal.entries.is_array(), "it is malformed");
  require_count(journal.newest);
  for (const OldLabel& label : journal.labels) {
    for (int64_t count : {label.id, label.first_row, label.rows, label.given_after}) {
      require_count(count);
    }
    for (const OldShot& shot : label.shots) require_count(shot.number), require_count(shot.time);
  }
  return journal;
}

}  // namespace

OldModel::OldModel(Upgrade& upgrade, const std::string& model)
    : id(model), folder(upgrade.folder + "/generations/" + model) {
  for (const std::string& name : list_folder(folder, ".generation")) {
    const int64_t number = number_of(name);
    if (number > 0 && number < kLargestOldNumber) generations[number] = folder + "/" + name;
  }
  journal = journal_of_format_1(Json::object(), *this);
  bool damaged = false, read = false;
  for (const char* copy : {"journal", "journal-copy"}) {
    if (!exists(record(copy))) continue;
    try {
      OldJournal stored = read_journal(record(copy), *this);
      if (stored.version >= journal.version) journal = std::move(stored);
      read = true;
    } catch (const std::exception&) {
      damaged = true;
    }
  }
  // A later one never came into force.
  generations.erase(generations.upper_bound(journal.newest), generations.end());
  if (read || !damaged) return;
  for (const std::string& name : list_folder(folder, ".record")) {
    upgrade.keep(folder + "/" + name,
                 "the journal of model " + id +
                     " was damaged, so its hold, rollbacks and labels may be lost");
  }
}

}  // namespace libsadapt
