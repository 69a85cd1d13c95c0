#include "adaptation/standards/library.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/names.h"

namespace libsadapt {

StandardLibrary::StandardLibrary(Model& model)
    : bins_(model.reference().bins()), analytes_(model.oxides().size()), repeatability_(analytes_) {
  const Bundle& bundle = model.bundle();
  if (analytes_ > 0) {
    const Json& composition = bundle.settings("composition");
    level_ = number(composition, "level");
    for (const std::string& analyte : model.oxides()) {
      rmse_.push_back(number(member(member(composition, "validation"), analyte.c_str()), "rmse"));
    }
    for (const Json& each : composition.value("analytes", Json::array())) {
      ranges_.push_back({number(each, "lowest"), number(each, "highest"), {}});
      for (const Json& term : each.value("variance_terms", Json::array())) {
        ranges_.back().variance_terms.push_back(number({{"term", term}}, "term"));
      }
    }
    ranges_.resize(analytes_);
  }
  if (!bundle.has("standards")) return;
  names_ = texts(bundle.settings("standards"), "names");
  labels_ = texts(bundle.settings("standards"), "labels");
  require(labels_.size() == size(), "the standards' names and labels differ in number");
  certificates_ = bundle.floats("standard_certificates.f32", size() * analytes_);
  shots_ = bundle.floats("standard_shots.f32", size());
  scales_ = bundle.floats("standard_scales.f32", size());
  repeatability_ = bundle.floats("repeatability.f32", analytes_);
  if (flag(bundle.settings("standards"), "spots_compared")) {
    spot_variances_ = bundle.floats("standard_spot_variances.f32", size() * analytes_);
  }
  averages_ = size() > 0 && median(shots_) < kFewestShots;
  roots_.emplace(File::for_reading(bundle.path("standard_roots.i16")));
}

float StandardLibrary::rmse_at(size_t analyte, float content) const {
  const Range& range = ranges_[analyte];
  const float within = std::fmax(std::fmin(content, range.highest), range.lowest);
  double variance = 0, power = 1;
  for (float term : range.variance_terms) variance += term * power, power *= within;
  return std::sqrt(std::fmax(variance, 0));
}

float StandardLibrary::beyond_range(size_t analyte, float content) const {
  return std::max({0.f, content - ranges_[analyte].highest, ranges_[analyte].lowest - content});
}

Floats StandardLibrary::certificate(size_t row) const {
  const auto first = certificates_.begin() + row * analytes_;
  return Floats(first, first + analytes_);
}

Floats StandardLibrary::spectrum(size_t row) const {
  std::vector<int16_t> roots(bins_);
  roots_->read_at(row * bins_ * sizeof(int16_t), roots.data(), bins_ * sizeof(int16_t));
  Floats counts(bins_);
  for (size_t i = 0; i < bins_; ++i) counts[i] = scales_[row] * roots[i] * std::abs(roots[i]);
  return counts;
}

std::optional<size_t> StandardLibrary::find(const std::string& name) const {
  std::vector<size_t> alike;
  for (size_t row = 0; row < size(); ++row) {
    if (names_[row] == name) return row;
    if (letters_of(names_[row]) == letters_of(name)) alike.push_back(row);
  }
  return alike.size() == 1 ? std::optional(alike[0]) : std::nullopt;
}

Standard StandardLibrary::standard(size_t row) const {
  const size_t shots = std::clamp(shots_[row], 1.f, 1e6f);
  Standard standard{names_[row],   labels_[row],     certificate(row),
                    spectrum(row), certificate(row), shots};
  if (!spot_variances_.empty()) {
    const auto first = spot_variances_.begin() + row * analytes_;
    standard.spot_variance.assign(first, first + analytes_);
  }
  return standard;
}

}  // namespace libsadapt
