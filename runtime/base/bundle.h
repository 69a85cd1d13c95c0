// A trained model on storage: its manifest, and files whose hashes have been checked.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/floats.h"
#include "base/json_fwd.h"

namespace libsadapt {

class Bundle {
 public:
  // Throws if it is damaged, or from a newer release.
  explicit Bundle(const std::string& folder);

  // Names this training run's result, so that generations are never used with another's.
  const std::string& id() const { return id_; }

  bool has(const char* part) const;
  const Json& settings(const char* part) const;

  // Throws unless the manifest lists the file.
  std::string path(const std::string& file) const;

  // A whole array, which must hold `count` values.
  Floats floats(const std::string& file, size_t count) const;
  std::vector<double> doubles(const std::string& file, size_t count) const;

 private:
  std::string folder_;
  std::shared_ptr<const Json> manifest_;
  std::string id_;
};

}  // namespace libsadapt
