#include "base/record.h"

#include "base/error.h"
#include "base/json.h"
#include "base/xxh64.h"

namespace libsadapt {
namespace {

constexpr int kFormat = 2;

}  // namespace

Record decode_record(std::string_view bytes) {
  require(bytes.size() > kHashDigits, "it is cut short");
  const std::string_view hash = bytes.substr(bytes.size() - kHashDigits);
  bytes.remove_suffix(kHashDigits);
  require(xxh64(bytes) == hash, "its hash does not match");
  const size_t line = bytes.find('\n');
  require(line != bytes.npos, "it has no header");
  const Json header = parse_object(bytes.substr(0, line));
  require(integer(header, "format", 1, INT32_MAX) <= kFormat, "it is from a newer release");
  bytes.remove_prefix(line + 1);

  const Json& sizes = member(header, "arrays");
  require(sizes.is_object() && member(header, "fields").is_object(), "its header is malformed");
  Record record{to_text(header["fields"]), {}};
  for (auto size = sizes.begin(); size != sizes.end(); ++size) {
    const size_t count = integer(sizes, size.key().c_str(), 0, bytes.size() / sizeof(float));
    record.arrays[size.key()] = array_in<Floats>(bytes.substr(0, count * sizeof(float)));
    bytes.remove_prefix(count * sizeof(float));
  }
  const size_t rest = header.contains("bytes") ? integer(header, "bytes", 0, INT32_MAX) : 0;
  require(bytes.size() == rest, "it is not as long as its header says");
  record.bytes = bytes;
  return record;
}

std::string encode_record(const Record& record) {
  Json sizes = Json::object();
  for (const auto& [name, array] : record.arrays) sizes[name] = array.size();
  std::string bytes = to_text({{"format", kFormat},
                               {"fields", parse_object(record.fields)},
                               {"arrays", sizes},
                               {"bytes", record.bytes.size()}});
  bytes += '\n';
  for (const auto& [name, array] : record.arrays) bytes += bytes_of(array);
  bytes += record.bytes;
  bytes += xxh64(bytes);
  return bytes;
}

template <typename Field>
void PartRecord::operator()(const std::string& name, Field& value) {
  if (!loading_) fields_[name] = value;
  if (!loading_ || !fields_.contains(name)) return;
  const char* key = name.c_str();
  if constexpr (std::is_same_v<Field, bool>) value = flag(fields_, key);
  if constexpr (std::is_same_v<Field, float>) value = number(fields_, key);
  if constexpr (std::is_same_v<Field, int64_t>) value = integer(fields_, key, 0, INT64_MAX);
  if constexpr (std::is_same_v<Field, std::string>) value = text(fields_, key);
  if constexpr (std::is_same_v<Field, std::vector<std::string>>) value = texts(fields_, key);
}
template void PartRecord::operator()(const std::string&, bool&);
template void PartRecord::operator()(const std::string&, float&);
template void PartRecord::operator()(const std::string&, int64_t&);
template void PartRecord::operator()(const std::string&, std::string&);
template void PartRecord::operator()(const std::string&, std::vector<std::string>&);

void PartRecord::operator()(const std::string& name, Floats& values) {
  if (!loading_) {
    arrays_[name] = values;
  } else if (auto entry = arrays_.extract(name)) {
    values = std::move(entry.mapped());
  }
}

void PartRecord::operator()(const std::string& name, std::vector<size_t>& places) {
  Floats values(places.begin(), places.end());
  (*this)(name, values);
  for (float place : values) require(place >= 0 && place < 1 << 24, "it names no real place");
  places.assign(values.begin(), values.end());
}

}  // namespace libsadapt
