#include "migrate/old_generations.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/record.h"
#include "base/xxh64.h"
#include "migrate/old_log.h"
#include "migrate/old_transfer.h"
#include "model/model.h"

namespace libsadapt {
namespace {

struct OldGeneration {
  int64_t number = 0;
  // As today's runtime stores it.
  std::string record;
  // A hash of how it corrects the instrument and the contents, or empty if it does not.
  std::string correction;
  // The entries of its standardizations, by their ids.
  std::map<int64_t, Json> standardizations;
};

// Every stored generation, or part of one, comes through here. Only its own model can convert it.
// Under any other, there is no `reference` and it gets no record, since it is about to be dropped.
OldGeneration read_generation(const std::string& path, const Reference* reference) {
  Record record = read_record(path);
  const Json fields = parse_object(record.fields);
  OldGeneration old{integer(fields, "generation", 0, kLargestOldNumber), "", "", {}};
  Record correction;
  for (const auto& [name, values] : record.arrays) {
    const bool of_classes = name == "weights" || name.rfind("added_", 0) == 0;
    if (!values.empty() && !of_classes) correction.arrays[name] = values;
  }
  if (!correction.arrays.empty()) old.correction = xxh64(encode_record(correction));
  if (reference) {
    upgrade_transfer(*reference, record);
    old.record = encode_record(record);
  }
  if (!fields.contains("standardizations")) return old;
  for (const std::string& stored : texts(fields, "standardizations")) {
    const Json entry = parse_object(stored);
    integer(entry, "generation", 1, kLargestOldNumber);
    old.standardizations[integer(entry, "id", 1, kLargestOldNumber)] = entry;
  }
  return old;
}

std::optional<OldGeneration> read_or_keep(Upgrade& upgrade, const std::string& path,
                                          const Reference* reference) {
  try {
    return read_generation(path, reference);
  } catch (const Error& error) {
    upgrade.keep(path, std::string("a generation was passed over: ") + error.what());
    return std::nullopt;
  }
}

class GenerationTable {
 public:
  GenerationTable(Upgrade& upgrade, const OldModel& old, const Reference* reference)
      : upgrade_(upgrade), old_(old), reference_(reference) {}

  void read() {
    for (const auto& [number, path] : old_.generations) {
      std::optional<OldGeneration> generation = read_or_keep(upgrade_, path, reference_);
      if (generation && generation->number == number) kept_[number] = std::move(*generation);
    }
    for (int64_t number : old_.journal.lineage) {
      if (kept_.count(number) && (lineage_.empty() || number > lineage_.back())) {
        lineage_.push_back(number);
      }
    }
  }

  int64_t in_force() const { return lineage_.empty() ? 0 : lineage_.back(); }

  // Each had a record of the generation that it replaced, which an undo returns to.
  void write_standardizations() {
    std::map<int64_t, Json> entries;
    for (const auto& [number, generation] : kept_) {
      entries.insert(generation.standardizations.begin(), generation.standardizations.end());
    }
    for (const auto& [id, entry] : entries) {
      const std::string path = old_.record("unstandardized-" + numbered(id));
      std::optional<int64_t> basis;
      if (auto replaced = exists(path) ? read_or_keep(upgrade_, path, reference_) : std::nullopt) {
        basis = replaced->number;
        if (*basis > 0) kept_.emplace(*basis, std::move(*replaced));
      }
      const bool applied = in_force() > 0 && kept_[in_force()].standardizations.count(id);
      const bool undone = upgrade_.database.number(
          "SELECT 1 FROM entries WHERE kind = 'standardization' AND entry ->> 'undoes' = ?", id);
      Json logged = entry;
      logged.update({{"kind", "standardization"}, {"model", old_.id}});
      log_if_missing(upgrade_, std::move(logged));
      upgrade_.database.write(
          "INSERT OR IGNORE INTO facts (id, kind, given_after, basis, retracted, set_aside) "
          "VALUES (?, 'standardization', ?, ?, ?, ?)",
          id, entry["generation"].get<int64_t>() - 1, basis, undone && !applied,
          !undone && !applied);
    }
  }

  void write_generations() {
    for (const auto& [number, generation] : kept_) {
      Json facts = Json::object(), learnt = Json::array();
      for (const OldLabel& label : old_.journal.labels) {
        if (label.given_after < number) facts[std::to_string(label.id)] = label.size();
        if (label.learnt_by >= 0 && label.learnt_by <= number) learnt.push_back(label.id);
      }
      for (const auto& [id, entry] : generation.standardizations) facts[std::to_string(id)] = 1;
      // Fact 0 is never in force, so this generation is made again before it answers.
      if (may_rest_on_lost_label(number)) facts["0"] = 1;
      upgrade_.database.write("INSERT OR REPLACE INTO generations VALUES (?, ?, ?, ?, ?, ?)",
                              number, parent_of(number), corrected_by(number), to_text(facts),
                              to_text(learnt), Blob{generation.record});
    }
  }

 private:
  int64_t parent_of(int64_t number) const {
    const auto own = std::find(lineage_.begin(), lineage_.end(), number);
    return own == lineage_.begin() || own == lineage_.end() ? 0 : *(own - 1);
  }

  int64_t corrected_by(int64_t number) const {
    const std::string& correction = kept_.at(number).correction;
    if (correction.empty()) return 0;
    const int64_t parent = parent_of(number);
    return parent > 0 && kept_.at(parent).correction == correction ? corrected_by(parent) : number;
  }

  // The journal forgot which labels a generation had learnt when that generation made way.
  bool may_rest_on_lost_label(int64_t number) const {
    const std::vector<OldRange>& ranges = old_.journal.mislabelled;
    return !old_.generations.count(number) ||
           std::any_of(ranges.begin(), ranges.end(), [&](OldRange range) {
             return range.first <= number && number <= range.last;
           });
  }

  Upgrade& upgrade_;
  const OldModel& old_;
  const Reference* reference_;
  std::map<int64_t, OldGeneration> kept_;
  std::vector<int64_t> lineage_;
};

void carry_timeline(Upgrade& upgrade, const OldModel& old, int64_t in_force,
                    const Reference* reference) {
  constexpr char kInsert[] =
      "INSERT INTO timeline (first_shot, generation, record) VALUES (?, ?, ?)";
  Database& database = upgrade.database;
  if (old.journal.version == 0 && in_force > 0) {
    // Format 1 had no timeline, and no shots from before the correction in force.
    const OldGeneration generation = read_generation(old.generations.at(in_force), reference);
    database.write(kInsert, 0, in_force, Blob{generation.record});
  }
  for (const OldSpan& span : old.journal.timeline) {
    if (span.generation == 0) {
      database.write(kInsert, span.first_shot, 0, std::nullopt);
    } else if (const auto stored = read_or_keep(
                   upgrade, old.record("calibration-" + numbered(span.generation)), reference)) {
      database.write(kInsert, span.first_shot, span.generation, Blob{stored->record});
    }
  }
}

}  // namespace

void carry_generations(Upgrade& upgrade, const OldModel& old, const Model& starting) {
  const Reference* reference = old.id == starting.bundle().id() ? &starting.reference() : nullptr;
  GenerationTable table(upgrade, old, reference);
  table.read();
  table.write_standardizations();
  table.write_generations();
  carry_timeline(upgrade, old, table.in_force(), reference);
  upgrade.database.set("model", old.id);
  upgrade.database.set("generation", table.in_force());
  upgrade.database.set("newest", old.journal.newest);
}

void carry_checks(Upgrade& upgrade, const OldModel& last_used) {
  Database& database = upgrade.database;
  // A failure that a pass under the same model made good is history, once that model has gone.
  database.write(R"(
      INSERT OR IGNORE INTO facts (id, kind, name, given_after, basis)
      SELECT id, 'check', iif(passed, 'passed', 'failed'), generation,
        iif(own, ifnull((SELECT corrected_by FROM generations WHERE number = generation),
                        generation), 0)
      FROM (SELECT id, entry ->> 'passed' AS passed, entry ->> 'model' IS ? AS own,
              ifnull(entry ->> 'generation', 0) AS generation FROM entries WHERE kind = 'check'))",
                 last_used.id);
  database.write(R"(
      UPDATE facts SET set_aside = 1 WHERE kind = 'check' AND name = 'passed' AND basis > 0
      AND EXISTS (SELECT 1 FROM entries e
        WHERE e.id > facts.id AND e.kind NOT IN ('answer', 'spot', 'revision')
        AND e.entry ->> 'model' = ? AND CASE e.kind
          WHEN 'rollback' THEN e.entry ->> 'generation' < facts.basis
          WHEN 'standardization' THEN e.entry ->> 'undoes' < facts.id END))",
                 last_used.id);
  database.write(R"(
      UPDATE generations SET facts = json_patch(facts, (SELECT json_group_object(id, 0) FROM facts
        WHERE kind = 'check' AND NOT set_aside AND given_after < number)))");
}

}  // namespace libsadapt
