#include "migrate/old_labels.h"

#include "base/error.h"
#include "base/file.h"
#include "base/record.h"
#include "migrate/old_log.h"
#include "store/facts.h"

namespace libsadapt {
namespace {

// With the record that its counts lie in.
struct OldSpectrum {
  OldSpectrum(const OldModel& old, const std::string& hash)
      : record(read_record(old.record("shot-" + hash))) {
    const Json fields = parse_object(record.fields);
    const std::string axis = text(fields, "axis");
    require(axis.find('/') == axis.npos, "its axis has no file");
    shot.axis = std::make_shared<Axis>(read_record(old.record(axis)).bytes);
    const Floats& counts = record.arrays["counts"];
    require(!counts.empty() && counts.size() == shot.axis->channels(), "it does not fit its axis");
    Json origin = parse_object(to_text(member(fields, "origin")));
    drop_malformed_fields(origin);
    shot.counts = counts.data();
    shot.shot = {int(integer(fields, "position", -1, INT32_MAX)), flag(fields, "saturated")};
    shot.origin = to_text(origin);
    shot.spot = integer(fields, "spot", 0, kLargestOldNumber);
    shot.hash = hash;
  }

  Record record;
  RecordedShot shot;
};

// Empty unless they are all there.
std::string features_of(const OldModel& old, const OldLabel& label) {
  try {
    const Floats all = read_record(old.record("labels")).arrays["features"];
    if (size_t(label.first_row + label.rows) > all.size() / kFeatures) return "";
    return {reinterpret_cast<const char*>(all.data() + label.first_row * kFeatures),
            label.rows * kFeatures * sizeof(float)};
  } catch (const Error&) {
    return "";
  }
}

std::vector<OldLabel> runs_of_classes(const OldModel& old, Model& model) {
  require(old.id == model.bundle().id() && model.classifier(),
          "they have no spectra, and another model is deployed");
  const std::vector<std::string>& classes = model.classifier()->classes();
  Record record = read_record(old.record("labels"));
  const Floats& places = record.arrays["labels"];
  const bool learnt = record.arrays["unused"] != Floats{1};
  const std::vector<int64_t>& lineage = old.journal.lineage;
  std::vector<OldLabel> labels;
  for (size_t row = 0; row < places.size(); ++row) {
    require(places[row] >= 0 && places[row] < classes.size(), "one of them is no class");
    if (row == 0 || places[row] != places[row - 1]) {
      // That release did not note when, so any generation may have learnt it.
      OldLabel& label = labels.emplace_back();
      label.label = classes[places[row]];
      label.first_row = row;
      if (learnt) label.learnt_by = lineage.empty() ? 0 : lineage.back();
    }
    ++labels.back().rows;
  }
  return labels;
}

}  // namespace

void carry_labelled_shots(Upgrade& upgrade, const OldModel& old) {
  Database& database = upgrade.database;
  Facts facts(database);
  size_t bytes = 0;
  for (const OldLabel& label : old.journal.labels) {
    for (const OldShot& labelled : label.shots) {
      const std::string& hash = labelled.hash;
      if (label.id == 0 || hash.find('/') != hash.npos ||
          database.number("SELECT 1 FROM fact_shots WHERE hash = ? AND +fact = ?", hash,
                          label.id)) {
        continue;
      }
      const std::string path = old.record("shot-" + hash);
      std::optional<OldSpectrum> spectrum;
      try {
        spectrum.emplace(old, hash);
      } catch (const Error& error) {
        upgrade.keep(path, std::string("a labelled spectrum is left out: ") + error.what());
      }
      const Shot shot = spectrum ? spectrum->shot.shot : Shot{-1, false};
      if (spectrum) facts.keep_spectrum(spectrum->shot);
      database.write(
          "INSERT INTO fact_shots (fact, hash, number, as_of, position, saturated) "
          "VALUES (?, ?, ?, ?, ?, ?)",
          label.id, hash, labelled.number, labelled.time, shot.position, shot.saturated);
      upgrade.carried.push_back(path);
      if (spectrum && (bytes += spectrum->shot.bytes().size()) >= kStepBytes) {
        upgrade.commit();
        bytes = 0;
      }
    }
  }
  upgrade.commit();
}

void name_labels_of_format_1(Upgrade& upgrade, OldModel& old, Model& model) {
  if (old.journal.version > 0 || !exists(old.record("labels"))) return;
  try {
    old.journal.labels = runs_of_classes(old, model);
  } catch (const Error& error) {
    return upgrade.keep(old.record("labels"), "the labels that release 0.1.0 stored for model " +
                                                  old.id + " are left out: " + error.what());
  }
  const std::vector<int64_t>& lineage = old.journal.lineage;
  for (OldLabel& label : old.journal.labels) {
    const Json entry = upgrade.log.add({{"kind", "label"},
                                        {"model", old.id},
                                        {"generation", lineage.empty() ? 0 : lineage.back()},
                                        {"label", label.label},
                                        {"shots", label.rows}});
    label.id = entry["id"];
    label.time = entry["time"];
  }
}

void carry_labels(Upgrade& upgrade, const OldModel& old, const OldModel& last_used) {
  Database& database = upgrade.database;
  const bool earlier = &old != &last_used;
  // It was meant to forget every label, and did not reach an earlier model's.
  const int64_t forgotten = database.number(
      "SELECT max(id) FROM entries WHERE kind = 'rollback' AND entry ->> 'generation' = 0");
  for (const OldLabel& label : old.journal.labels) {
    if (label.id == 0) continue;
    Json detail = {{"time", label.time}, {"source", label.source}, {"answers", label.answers}};
    const std::string features = label.rows > 0 ? features_of(old, label) : "";
    if (label.rows > 0) detail["model"] = old.id;
    if (label.rows > 0 && features.empty()) {
      upgrade.keep(old.record("labels"), "label " + std::to_string(label.id) + " was damaged");
      continue;
    }
    log_if_missing(upgrade, {{"id", label.id},
                             {"kind", "label"},
                             {"time", label.time},
                             {"model", old.id},
                             {"generation", label.given_after},
                             {"label", label.label},
                             {"shots", label.size()}});
    database.write(
        "INSERT OR IGNORE INTO facts (id, kind, name, detail, given_after, features, set_aside) "
        "VALUES (?, 'label', ?, ?, ?, ?, ?)",
        label.id, label.label, to_text(detail),
        earlier ? last_used.journal.newest : label.given_after,
        label.rows > 0 ? std::optional(Blob{features}) : std::nullopt,
        earlier && label.id < forgotten);
  }
}

void carry_retractions(Upgrade& upgrade) {
  Database& database = upgrade.database;
  database.write(R"(
      INSERT OR IGNORE INTO facts (id, kind, name, given_after, retracted)
      SELECT l.id, 'label', l.entry ->> 'label', ifnull(l.entry ->> 'generation', 0), 1
      FROM entries r, json_each(r.entry, '$.labels') taken, entries l
      WHERE r.kind = 'retraction' AND l.id = taken.value AND l.kind = 'label')");
  database.write(R"(
      INSERT INTO fact_shots (fact, hash, number, as_of)
      SELECT f.id, hash.value, 0, 0 FROM facts f, entries l, json_each(l.entry, '$.hashes') hash
      WHERE f.retracted AND l.id = f.id AND hash.type = 'text')");
}

}  // namespace libsadapt
