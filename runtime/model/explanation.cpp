#include "model/explanation.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "spectrum/continuum.h"

namespace libsadapt {
namespace {

constexpr size_t kMostPeaksTried = 24, kMostGiven = 4;
constexpr float kLeastShare = 0.04f;
// A classifier also draws on what is too faint to be shown to anyone as a line.
constexpr float kPeakOverNoise = 6, kLeastOfHighest = 0.12f;
// A strange peak has this many times the usual root, and this share of it fits no mixture of the
// trained materials. That spares the lines of a rare class.
constexpr float kOverUsual = 2, kLeastUnexplained = 0.3f;
// An axis may have moved this far since training, with nothing yet to correct it. That is believed
// if the lines then match this many times better.
constexpr double kMostShiftNm = 0.8, kBetterShifted = 1.5;
// A line that is this far down its class's list counts half in that match.
constexpr double kHalfRank = 5;

struct Peak {
  size_t bin, first, end;
  float height;
};

// Where the values fall no further to one side of a peak, passing over ripples of `noise`.
size_t foot_of(const Floats& values, size_t bin, size_t last, float noise) {
  size_t foot = bin;
  for (size_t i = bin; i != last;) {
    i += last > bin ? 1 : -1;
    if (values[i] > std::min(values[bin], values[foot] + noise)) break;
    if (values[i] < values[foot]) foot = i;
  }
  return foot;
}

// The highest first.
std::vector<Peak> find_peaks(const Binning& binning, const Floats& values) {
  const Floats lines = lines_of(binning, values);
  Floats bends;
  for (size_t i = 2; i < values.size(); ++i) {
    bends.push_back(std::abs(values[i] - 2 * values[i - 1] + values[i - 2]));
  }
  const float noise = kPeakOverNoise * median(bends);
  const float least = std::max(noise, kLeastOfHighest * quantile(lines, 0.9999f));
  std::vector<Peak> peaks;
  for (const Segment& segment : binning.segments) {
    for (size_t i = segment.first_bin + 1; i + 1 < segment.end_bin(); ++i) {
      if (lines[i] <= least || values[i] <= values[i - 1] || values[i] < values[i + 1]) continue;
      const size_t left = foot_of(values, i, segment.first_bin, noise);
      const size_t right = foot_of(values, i, segment.end_bin() - 1, noise);
      if (values[i] - std::max(values[left], values[right]) < noise) continue;
      peaks.push_back({i, left, right + 1, lines[i]});
    }
  }
  std::stable_sort(peaks.begin(), peaks.end(),
                   [](auto& a, auto& b) { return a.height > b.height; });
  peaks.resize(std::min(peaks.size(), kMostPeaksTried));
  return peaks;
}

// The lines that training named in a class's mean spectrum (training/class_lines.py).
class LineNames {
 public:
  // A class that has none of its own borrows the others'.
  LineNames(const Bundle& bundle, int label) {
    if (!bundle.has("lines")) return;
    const std::vector<std::string> species = texts(bundle.settings("lines"), "species");
    const Floats table = bundle.floats("class_lines.f32", 3 * species.size());
    for (bool borrows : {false, true}) {
      for (size_t row = 0; row < species.size(); ++row) {
        if (!borrows && table[3 * row] != label) continue;
        lines_.push_back({species[row], table[3 * row + 1], table[3 * row + 2]});
      }
      if (!lines_.empty()) return;
    }
  }

  // Moves the lines to where this spectrum's peaks show them. One peak alone would fit any line.
  void align(const Binning& binning, const std::vector<Peak>& peaks) {
    const double width = std::max(binning.step(), 0.12);
    const auto match = [&](double shift) {
      double sum = 0, most = 0;
      for (const Peak& peak : peaks) {
        double best = 0;
        for (size_t rank = 0; rank < lines_.size(); ++rank) {
          const double off = (binning.wavelength[peak.bin] - lines_[rank].position - shift) / width;
          if (std::abs(off) > 4) continue;
          best = std::max(best, peak.height * std::exp(-off * off / 2) / (1 + rank / kHalfRank));
        }
        sum += best, most = std::max(most, best);
      }
      return sum - most;
    };
    std::pair<double, double> best{kBetterShifted * match(0), 0};
    for (double shift = -kMostShiftNm; shift <= kMostShiftNm; shift += width / 2) {
      if (const double score = match(shift); score > best.first) best = {score, shift};
    }
    for (Line& line : lines_) line.position += best.second;
  }

  // After the most prominent line that lies between two places on the axis.
  void name(double from, double to, PeakEvidence& evidence) const {
    for (const Line& line : lines_) {
      if (line.position < from || line.position > to) continue;
      evidence.name = line.species, evidence.nm = line.wavelength;
      return;
    }
  }

 private:
  struct Line {
    std::string species;
    float position, wavelength;
  };

  std::vector<Line> lines_;
};

void keep_strongest(std::vector<PeakEvidence>& all) {
  std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.share > b.share; });
  all.resize(std::min(all.size(), kMostGiven));
  while (!all.empty() && all.back().share < kLeastShare) all.pop_back();
}

// The classifier's view of spectra between the usual one and the one that was answered.
class Occlusion {
 public:
  Occlusion(Model& model, const Generation& generation, const Answer& answer)
      : model_(model), generation_(generation), answer_(answer), usual_(model.reference().mean) {
    for (float& value : usual_) value *= value;
    model.front_end().normalise(usual_.data());
    // A plain case has odds beyond what a probability can hold. Nearer to the usual it has not.
    do {
      dilution_ /= 2;
      classify();
      Floats rivals = answer.probabilities;
      rivals[answer.label] = 0;
      if (!std::isnormal(rivals[argmax(rivals)])) rivals = trial_.evidence.votes;
      rivals[answer.label] = -1;
      runner_up = argmax(rivals);
      whole_ = log_odds();
    } while (!(whole_ < kLargestLogOdds) && dilution_ > kLeastDilution);
  }

  // The log odds that the peak brings by standing above the usual.
  float worth(const Peak& peak) {
    if (answer_.prepared[peak.bin] <= usual_[peak.bin]) return 0;
    classify(peak.first, peak.end);
    return std::fmax(whole_ - log_odds(), 0.f);
  }

  int runner_up = -1;

 private:
  static constexpr float kLargestLogOdds = 30, kLeastDilution = 1e-3f;

  // With the bins from `first` to `end` no higher than usual.
  void classify(size_t first = 0, size_t end = 0) {
    trial_.prepared.resize(usual_.size());
    for (size_t i = 0; i < usual_.size(); ++i) {
      trial_.prepared[i] = usual_[i] + dilution_ * (answer_.prepared[i] - usual_[i]);
      if (i >= first && i < end) trial_.prepared[i] = std::min(trial_.prepared[i], usual_[i]);
    }
    model_.classify(generation_, trial_);
  }

  float log_odds() const {
    const auto log_of = [&](int label) { return std::log(trial_.evidence.votes[label] + 1e-37f); };
    return log_of(answer_.label) - log_of(runner_up);
  }

  Model& model_;
  const Generation& generation_;
  const Answer& answer_;
  Floats usual_;
  Answer trial_;
  float dilution_ = 2, whole_ = 0;
};

std::vector<PeakEvidence> strange_peaks(const Reference& reference, const Floats& root,
                                        const std::vector<Peak>& peaks) {
  const Floats misfit = reference.misfit(root);
  const Floats lines = lines_of(reference.binning, root);
  const Floats usual = lines_of(reference.binning, reference.mean);
  std::vector<PeakEvidence> strange;
  for (const Peak& peak : peaks) {
    const size_t i = peak.bin;
    const float unexplained = misfit[i] * reference.tolerance[i];
    if (lines[i] < kOverUsual * usual[i] || unexplained < kLeastUnexplained * lines[i]) continue;
    // Light is the square of a root.
    const float share = std::pow(peak.height / peaks[0].height, 2);
    strange.push_back({"", reference.binning.wavelength[i], share});
  }
  strange.resize(std::min(strange.size(), kMostGiven));
  return strange;
}

}  // namespace

Explanation explain(Model& model, const Generation& generation, const Answer& answer) {
  const Reference& reference = model.reference();
  require(reference.rank > 0, "this model has no reference to explain an answer against");
  Explanation explanation;
  if (!answerable(answer.status)) return explanation;
  Floats root(reference.bins());
  Floats light = answer.prepared;
  if (model.front_end().takes_root()) {
    for (float& value : light) value *= value;
  }
  take_root(light.data(), root);
  const std::vector<Peak> peaks = find_peaks(reference.binning, root);
  if (answer.novel) explanation.peaks = strange_peaks(reference, root, peaks);
  if (answer.label < 0) return explanation;

  Occlusion occlusion(model, generation, answer);
  explanation.runner_up = occlusion.runner_up;
  const Doubles& nm = reference.binning.wavelength;
  LineNames names(model.bundle(), answer.label);
  names.align(reference.binning, peaks);
  // Another material's peaks would fall on trained lines by chance.
  const bool familiar =
      !answer.novel && size_t(answer.label) < model.classifier()->classes().size();
  float total = 0;
  for (const Peak& peak : peaks) {
    PeakEvidence evidence{"", nm[peak.bin], occlusion.worth(peak)};
    // Its top, down to about half of its light.
    const float half = root[peak.bin] - 0.3f * peak.height;
    size_t left = peak.bin, right = peak.bin;
    while (left > peak.first && root[left] > half) --left;
    while (right + 1 < peak.end && root[right] > half) ++right;
    if (familiar) names.name(nm[left], nm[right], evidence);
    total += explanation.lines.emplace_back(std::move(evidence)).share;
  }
  for (PeakEvidence& line : explanation.lines) line.share /= total + 1e-20f;
  keep_strongest(explanation.lines);
  return explanation;
}

}  // namespace libsadapt
