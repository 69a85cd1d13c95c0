#include "core/generation.h"

#include "base/error.h"
#include "base/json.h"
#include "core/resampler.h"

namespace libsadapt {
namespace {

Floats take(Arrays& arrays, const std::string& name) {
  auto entry = arrays.extract(name);
  if (!entry) throw Error("it has no " + name);
  return std::move(entry.mapped());
}

}  // namespace

Record to_record(const Generation& generation) {
  const Calibration& calibration = generation.calibration;
  Record record{to_text({{"generation", generation.number}, {"drift", generation.drift}}),
                generation.notes};
  record.arrays["weights"] = generation.weights;
  record.arrays["shift"] = calibration.shift;
  record.arrays["gain"] = calibration.gain;
  record.arrays["broken"].assign(calibration.broken.begin(), calibration.broken.end());
  return record;
}

Generation generation_from(Record record) {
  const Json fields = parse_object(record.fields);
  Generation generation;
  generation.number = integer(fields, "generation", 1, INT64_MAX);
  generation.drift = text(fields, "drift");
  generation.weights = take(record.arrays, "weights");
  generation.calibration.shift = take(record.arrays, "shift");
  generation.calibration.gain = take(record.arrays, "gain");
  for (float channel : take(record.arrays, "broken")) {
    require(channel >= 0 && channel < kMostChannels, "it masks a channel that cannot exist");
    generation.calibration.broken.push_back(channel);
  }
  generation.notes = std::move(record.arrays);
  return generation;
}

}  // namespace libsadapt
