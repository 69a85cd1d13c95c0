#include "spectrum/transfer.h"

#include "base/json.h"

namespace libsadapt {

Transfer Transfer::zeros(size_t bins) {
  return {Floats(bins), Floats(bins), Floats(bins), Floats(bins)};
}

bool Transfer::same_fit(const Transfer& other) const {
  return shift == other.shift && width == other.width && gain == other.gain &&
         background == other.background && dark == other.dark;
}

void Transfer::add(const Transfer& other, float times) {
  for (auto field : {&Transfer::shift, &Transfer::width, &Transfer::gain, &Transfer::background}) {
    add_scaled(this->*field, times, other.*field);
  }
  dark += times * other.dark;
}

void Transfer::store(PartRecord& record, const std::string& prefix) {
  record(prefix + "shift", shift);
  record(prefix + "width", width);
  record(prefix + "gain", gain);
  record(prefix + "background", background);
  record(prefix + "dark", dark);
  record(prefix + "borders", borders);
  record(prefix + "fringe_depth", fringe_depth);
  record(prefix + "fringe_period", fringe_period);
  record(prefix + "broken", damage.broken);
  record(prefix + "clips", damage.clips);
}

Record to_record(Transfer transfer) {
  Record record;
  Json fields = Json::object();
  PartRecord part(fields, record.arrays, /*loading=*/false);
  transfer.store(part);
  record.fields = to_text(fields);
  return record;
}

Transfer transfer_from(Record record) {
  Transfer transfer;
  Json fields = parse_object(record.fields);
  PartRecord part(fields, record.arrays, /*loading=*/true);
  transfer.store(part);
  return transfer;
}

}  // namespace libsadapt
