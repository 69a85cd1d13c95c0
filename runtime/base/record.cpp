#include "base/record.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/xxh64.h"

namespace libsadapt {
namespace {

constexpr int kFormat = 1;
constexpr uint64_t kLargest = 32 << 20;

Record parse(std::string_view bytes) {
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
    Floats& array = record.arrays[size.key()] = Floats(count);
    bytes.copy(reinterpret_cast<char*>(array.data()), count * sizeof(float));
    bytes.remove_prefix(count * sizeof(float));
  }
  require(bytes.empty(), "it is longer than its header says");
  return record;
}

}  // namespace

void write_record(const std::string& path, const Record& record) {
  Json sizes = Json::object();
  for (const auto& [name, array] : record.arrays) sizes[name] = array.size();
  std::string bytes =
      to_text({{"format", kFormat}, {"fields", parse_object(record.fields)}, {"arrays", sizes}});
  bytes += '\n';
  for (const auto& [name, array] : record.arrays) {
    bytes.append(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(float));
  }
  bytes += xxh64(bytes);
  replace_file(path, bytes);
}

Record read_record(const std::string& path) {
  const std::string bytes = read_file(path, kLargest);
  try {
    return parse(bytes);
  } catch (const Error& error) {
    throw Error(path + ": cannot be used: " + error.what());
  }
}

void Shelf::save(const std::string& name, const Record& record) const {
  if (!folder_.empty()) write_record(folder_ + "/" + name + ".record", record);
}

std::optional<Record> Shelf::load(const std::string& name) const {
  const std::string path = folder_ + "/" + name + ".record";
  if (folder_.empty() || !exists(path)) return std::nullopt;
  return read_record(path);
}

}  // namespace libsadapt
