// A shot as the instrument recorded it, with its axis and its origin.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/xxh64.h"
#include "spectrum/front_end.h"
#include "spectrum/resampler.h"

namespace libsadapt {

class Axis {
 public:
  // `bytes` holds f64s.
  explicit Axis(std::string_view bytes) : wavelength_(array_in<std::vector<double>>(bytes)) {}

  size_t channels() const { return wavelength_.size(); }
  std::string_view bytes() const { return bytes_of(wavelength_); }

  // Throws unless it covers the model's.
  Resampler& onto(const FrontEnd& front_end) {
    if (!resampler_) resampler_.emplace(wavelength_, front_end.wavelength());
    return *resampler_;
  }

 private:
  std::vector<double> wavelength_;
  std::optional<Resampler> resampler_;
};

struct RecordedShot {
  std::shared_ptr<Axis> axis;
  // Borrowed from whoever read it.
  const float* counts = nullptr;
  Shot shot;
  // A JSON object, as text: its source, sample, site and so on.
  std::string origin = "{}";
  // Among all of this device's shots, from 1; and that of its spot's first shot.
  int64_t number = 0, spot = 0;
  // Of the counts. Shots with one hash are the same shot.
  std::string hash = {};

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(counts), axis->channels() * sizeof(float)};
  }

  // On the model's axis, until the next shot on this axis is.
  const float* channels(const FrontEnd& front_end) const {
    return axis->onto(front_end).apply(counts);
  }
};

}  // namespace libsadapt
