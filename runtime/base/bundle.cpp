#include "base/bundle.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/xxh64.h"
#include "migrate/manifest.h"

namespace libsadapt {
namespace {

constexpr uint64_t kLargestManifest = 4 << 20;

template <typename Array>
Array read_array(const std::string& path, size_t count) {
  const File file = File::for_reading(path);
  if (file.size() != count * sizeof(typename Array::value_type)) {
    throw Error(path + ": should hold " + std::to_string(count) + " values");
  }
  Array array(count);
  file.read_at(0, array.data(), count * sizeof(typename Array::value_type));
  return array;
}

}  // namespace

Bundle::Bundle(const std::string& folder) : folder_(folder) {
  const std::string manifest = read_file(folder + "/manifest.json", kLargestManifest);
  Json fields;
  try {
    fields = parse_object(manifest);
  } catch (const Error& error) {
    throw Error(folder + "/manifest.json: damaged: " + error.what());
  }
  if (!upgrade_manifest(fields)) {
    throw Error(folder + ": made by a newer libsadapt; upgrade to use it");
  }
  manifest_ = std::make_shared<Json>(std::move(fields));
  id_ = xxh64(manifest);
  if (read_file(folder + "/manifest.xxh64", 64).substr(0, kHashDigits) != id_) {
    throw Error(folder + "/manifest.json: damaged: its hash does not match");
  }
  const Json& files = member(*manifest_, "files");
  require(files.is_object(), "the manifest does not list its files");
  for (auto file = files.begin(); file != files.end(); ++file) {
    require(file.key().find('/') == std::string::npos, "the manifest names a file outside it");
    if (xxh64_of_file(path(file.key())) != text(*file, "xxh64")) {
      throw Error(path(file.key()) + ": damaged: its hash does not match");
    }
  }
}

bool Bundle::has(const char* part) const { return manifest_->contains(part); }

const Json& Bundle::settings(const char* part) const { return member(*manifest_, part); }

std::string Bundle::path(const std::string& file) const {
  if (!settings("files").contains(file)) throw Error(folder_ + ": has no " + file);
  return folder_ + "/" + file;
}

Floats Bundle::floats(const std::string& file, size_t count) const {
  return read_array<Floats>(path(file), count);
}

std::vector<double> Bundle::doubles(const std::string& file, size_t count) const {
  return read_array<std::vector<double>>(path(file), count);
}

}  // namespace libsadapt
