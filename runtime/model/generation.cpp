#include "model/generation.h"

#include "base/json.h"
#include "base/record.h"

namespace libsadapt {
namespace {

void transfer(Generation& generation, PartRecord record) {
  record("generation", generation.number);
  record("drift", generation.drift);
  generation.classifier.transfer(record);
  generation.transfer.store(record);
  generation.novelty.transfer(record);
  generation.standardization.transfer(record);
  generation.added.transfer(record);
  generation.content_drift.transfer(record);
}

}  // namespace

Record to_record(Generation generation) {
  Record record;
  Json fields = Json::object();
  transfer(generation, {fields, record.arrays, /*loading=*/false});
  record.fields = to_text(fields);
  return record;
}

Generation generation_from(Record record) {
  Generation generation;
  Json fields = parse_object(record.fields);
  transfer(generation, {fields, record.arrays, /*loading=*/true});
  return generation;
}

}  // namespace libsadapt
