// The format of all that a device stores whole: JSON, named arrays and a hash of both.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/floats.h"
#include "base/json_fwd.h"

namespace libsadapt {

using Arrays = std::map<std::string, Floats>;

struct Record {
  // A JSON object, as text.
  std::string fields = "{}";
  Arrays arrays;
  // Anything else, as it is.
  std::string bytes = {};
};

std::string encode_record(const Record& record);

// Throws if the bytes are damaged or from a newer release.
Record decode_record(std::string_view bytes);

// A record's named values. It either saves or loads them, so a part lists its own once:
//
//   void transfer(PartRecord& record) { record("weights", weights); }
//
// A value that the record lacks keeps its default, which is how older generations load. One of
// the wrong type throws. Whether the values fit the model is for `Model::activate` to check.
class PartRecord {
 public:
  PartRecord(Json& fields, Arrays& arrays, bool loading)
      : fields_(fields), arrays_(arrays), loading_(loading) {}

  // A bool, a float, a count (int64_t), a text or a list of texts.
  template <typename Field>
  void operator()(const std::string& name, Field& value);
  void operator()(const std::string& name, Floats& values);
  // Channels, bins or classes: whole numbers under 2^24.
  void operator()(const std::string& name, std::vector<size_t>& places);

 private:
  Json& fields_;
  Arrays& arrays_;
  const bool loading_;
};

}  // namespace libsadapt
