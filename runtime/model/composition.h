// The composition model: each analyte's content, interval and limits.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bundle.h"
#include "model/answer.h"
#include "model/line_windows.h"
#include "model/method.h"
#include "model/projection.h"

namespace libsadapt {

class Composition {
 public:
  // In the analyte's unit. No content passes a limit that is NaN.
  struct Limits {
    float detection = NAN, quantification = NAN, lowest = NAN, highest = NAN;
    bool unreliable = false, inferred = false;
    // The classes of which training had no sample with this content.
    std::vector<int> uncertified = {};
  };

  // One shot's interval reaches `factor` spreads, and `share` of their variance is the shot's own.
  struct Scatter {
    float factor, share;
  };

  Composition(const Bundle& bundle, size_t bins);

  const std::vector<std::string>& oxides() const { return oxides_; }
  const Limits& limits(size_t analyte) const { return limits_[analyte]; }
  const Scatter& scatter(size_t analyte) const { return scatter_[analyte]; }

  // Above 1, the spectrum is noisier than the standards were. 0 if the model does not know.
  float roughness(const Floats& prepared) const;

  // Whether a spot is better read from its mean spectrum than shot by shot, by their `roughness`.
  bool prefers_mean(float shots, float mean) const;

  // Those of the spectrum that was composed last.
  const Floats& scores() const { return projection_.scores(); }

  // Above 1, the spectrum is unlike the standards. 0 if all training spectra were standards.
  float novelty(Views& views);

  // Fills `Answer::oxides`, which has its size. A `widening` above 1 is a factor on the intervals.
  void compose(Views& views, float widening, Floats& rows);

  // `Evidence::signals` of the spectrum that was composed last.
  void signals(Floats& signals) const;

 private:
  // An analyte is there if its window reads `least` or more.
  struct Detector {
    size_t analyte, window;
    float least;
  };

  std::vector<std::string> oxides_;
  std::vector<bool> has_interval_;
  std::vector<Limits> limits_;
  std::vector<Scatter> scatter_;
  float most_roughness_;
  bool learnt_from_spots_;
  std::vector<Detector> detectors_;
  std::optional<LineWindows> lines_;
  Projection projection_, standards_projection_;
  std::optional<Method> compose_, standards_novelty_;
  Floats scalar_ = Floats(1);
};

}  // namespace libsadapt
