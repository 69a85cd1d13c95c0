// The bundle's named training samples, and what it knows of the model's error.
// training/standards.py gathers them.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "adaptation/standards/standard.h"
#include "base/file.h"

namespace libsadapt {

constexpr size_t kFewestShots = 3;

class StandardLibrary {
 public:
  explicit StandardLibrary(Model& model);

  size_t size() const { return names_.size(); }
  const std::string& name(size_t row) const { return names_[row]; }
  const std::string& label(size_t row) const { return labels_[row]; }
  Floats certificate(size_t row) const;
  Floats spectrum(size_t row) const;

  // The row with this name, or else the only one that has its letters and digits in any case.
  std::optional<size_t> find(const std::string& name) const;

  // With no shots yet.
  Standard standard(size_t row) const;

  // That a check needs. If training had fewer of most samples, each of its spectra was an average.
  size_t fewest_shots() const { return averages_ ? 1 : kFewestShots; }

  // Errors are taken to follow Laplace's distribution, since those of measured contents have far
  // heavier tails than a Gaussian. A reach is half an interval.
  float deviations_in_reach() const { return -std::log(1 - level_) / std::sqrt(2.f); }
  float reaches_for(float share_beyond) const {
    return std::log(share_beyond) / std::log(1 - level_);
  }

  // The error on left-out samples, for an analyte with no interval.
  float rmse(size_t analyte) const { return rmse_[analyte]; }

  // The same for samples that truly have this content, or 0 if the bundle does not say. An interval
  // is for the content that was read, and a model reads rich samples low.
  float rmse_at(size_t analyte, float content) const;

  // How far a content lies outside the training samples' range.
  float beyond_range(size_t analyte, float content) const;

  // The share of an interval's variance that is scatter from shot to shot, and averages out.
  float repeatability(size_t analyte) const { return repeatability_[analyte]; }

 private:
  struct Range {
    float lowest = -INFINITY, highest = INFINITY;
    Floats variance_terms = {};
  };

  size_t bins_, analytes_;
  std::vector<std::string> names_, labels_;
  Floats certificates_, shots_, scales_, rmse_, repeatability_, spot_variances_;
  std::vector<Range> ranges_;
  std::optional<File> roots_;
  float level_ = 0;
  bool averages_ = false;
};

}  // namespace libsadapt
