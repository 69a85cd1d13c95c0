// Shots as they come in, and where they came from. docs/formats.md describes origins and inbox
// files.
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "store/recorded_shot.h"

namespace libsadapt {

class Origin {
 public:
  // Each of `fields` is one value for all the rows, or a list with one for each. Throws otherwise.
  Origin(Json fields, size_t rows);

  // One row's, with `source` and `index` always. A single `index` counts up.
  Json of(size_t row) const;

 private:
  Json fields_;
};

// What `shots` and `saturated` say of each row.
std::vector<Shot> shots_of(const Json& fields, size_t rows);

class ShotFile {
 public:
  // Shorter than its header says, as a file that is still being written would be.
  static bool unfinished(const std::string& path);

  // Checks the header against the file's size before it allocates anything. If its wavelengths
  // are `likely_axis`'s, it shares that, and its resampling.
  explicit ShotFile(const std::string& path, std::shared_ptr<Axis> likely_axis = nullptr);

  const std::shared_ptr<Axis>& axis() const { return axis_; }
  size_t rows() const { return shots_.size(); }
  const Origin& origin() const { return *origin_; }

  bool begins_spot(size_t row) const {
    return row == 0 || row == rows() || shots_[row].position <= 0;
  }

  // Its counts last until the next call.
  RecordedShot read(size_t row);

 private:
  File file_;
  std::shared_ptr<Axis> axis_;
  std::vector<Shot> shots_;
  std::optional<Origin> origin_;
  Floats counts_;
};

}  // namespace libsadapt
