#include "store/generations.h"

#include "base/error.h"
#include "base/json.h"

namespace libsadapt {

std::vector<int64_t> Generations::kept() const {
  return database_.numbers(
      "SELECT 0 UNION SELECT * FROM"
      " (SELECT number FROM generations WHERE number > 0 ORDER BY number DESC LIMIT ?) ORDER BY 1",
      most_kept());
}

Generation Generations::load(int64_t number) const {
  auto row = database_.query("SELECT record FROM generations WHERE number = ?", number);
  try {
    require(row.next(), "it is not kept");
    Generation generation = generation_from(decode_record(row.bytes(0)));
    require(generation.number == number, "its record holds another");
    return generation;
  } catch (const Error& error) {
    throw Error("generation " + std::to_string(number) + " cannot be used: " + error.what());
  }
}

Provenance Generations::provenance(int64_t number) const {
  auto row =
      database_.query("SELECT parent, corrected_by FROM generations WHERE number = ?", number);
  if (!row.next()) return {};
  Provenance provenance{row.number(0), row.number(1)};
  const std::string from = " FROM generations, json_each(";
  for (auto fact = database_.query("SELECT key, value" + from + "facts) WHERE number = ?", number);
       fact.next();) {
    provenance.facts[fact.number(0)] = fact.number(1);
  }
  for (auto label = database_.query("SELECT value" + from + "learnt) WHERE number = ?", number);
       label.next();) {
    provenance.learnt.insert(label.number(0));
  }
  return provenance;
}

void Generations::add(const Generation& generation, const Provenance& provenance) {
  write(generation.number, provenance, Blob{encode_record(to_record(generation))});
  database_.set("newest", generation.number);
  database_.write(
      "DELETE FROM generations WHERE number > 0"
      " AND number NOT IN (SELECT number FROM generations ORDER BY number DESC LIMIT ?)"
      " AND number NOT IN (SELECT coalesce(basis, 0) FROM facts"
      "   WHERE kind IN ('standardization', 'assay') AND basis AND NOT retracted"
      "   ORDER BY id DESC LIMIT 16)",
      most_kept());
}

void Generations::write(int64_t number, const Provenance& provenance, std::optional<Blob> record) {
  Json facts = Json::object();
  for (const auto& [id, share] : provenance.facts) facts[std::to_string(id)] = share;
  database_.write(
      "INSERT INTO generations VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
      " SET parent = ?2, corrected_by = ?3, facts = ?4, learnt = ?5",
      number, provenance.parent, provenance.corrected_by, to_text(facts),
      to_text(provenance.learnt), record);
}

}  // namespace libsadapt
