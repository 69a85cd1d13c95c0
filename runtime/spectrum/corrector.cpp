#include "spectrum/corrector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "spectrum/channel_faults.h"

namespace libsadapt {
namespace {

constexpr float kLargestValue = 1e6f, kLargestGain = 30;
constexpr int kLobes = 3;
constexpr int kTaps = 2 * kLobes;
constexpr int kPhases = 512;
constexpr float kNegligibleShift = 0.05f;  // bins
constexpr size_t kBorderDoubt = 4;         // bins
constexpr double kShotNoise = 10;          // a single shot's variance, in squared tolerances

using Kernel = std::array<float, kTaps>;

// Lanczos's kernel for a point `phase / kPhases` past a bin.
const Kernel& kernel(int phase) {
  static const std::vector<Kernel> kernels = [] {
    const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(M_PI * x) / (M_PI * x); };
    std::vector<Kernel> all(kPhases + 1);
    for (int p = 0; p <= kPhases; ++p) {
      double sum = 0;
      for (int k = 0; k < kTaps; ++k) {
        const double distance = double(p) / kPhases + kLobes - 1 - k;
        sum += all[p][k] = sinc(distance) * sinc(distance / kLobes);
      }
      for (float& tap : all[p]) tap /= sum;
    }
    return all;
  }();
  return kernels[phase];
}

void check(const Reference& reference, const Transfer& transfer) {
  const Binning& binning = reference.binning;
  require(reference.rank > 0 || transfer.none(),
          "it corrects drift, and the model has no reference");
  for (const Floats* field :
       {&transfer.shift, &transfer.width, &transfer.gain, &transfer.background}) {
    const float largest = field == &transfer.gain ? kLargestGain : kLargestValue;
    const auto moderate = [=](float value) { return std::abs(value) < largest; };
    require(field->size() == (transfer.fitted() ? binning.bins() : 0),
            "the drift correction has another number of bins than the model");
    require(std::isfinite(transfer.dark) && std::all_of(field->begin(), field->end(), moderate),
            "the drift correction is out of range");
  }
  const auto rise_below = [](const std::vector<size_t>& places, size_t end) {
    return std::is_sorted(places.begin(), places.end()) && (places.empty() || places.back() < end);
  };
  require(rise_below(transfer.borders, binning.bins()) &&
              rise_below(transfer.damage.broken, binning.channels()),
          "the drift correction names a channel that the model does not have");
}

}  // namespace

Corrector::Corrector(const Reference& reference, const Transfer& transfer)
    : reference_(&reference),
      damage_(transfer.damage),
      width_(transfer.width),
      background_(transfer.background),
      dark_(transfer.dark),
      lost_(reference.bins()),
      precision_(reference.rank * reference.rank),
      work_(reference.bins()) {
  check(reference, transfer);
  source_ =
      reference.binning.sources(transfer.fitted() ? transfer.shift : Floats(reference.bins()));
  if (transfer.fitted()) prepare_taps(transfer);
  find_lost_bins(transfer);
  for (size_t k = 0; k < reference.rank; ++k) {
    precision_[k * reference.rank + k] = 1 + kShotNoise / std::pow(reference.spread[k], 2);
  }
  for (size_t bin = 0; bin < lost_.size(); ++bin) {
    if (!lost_[bin]) continue;
    filled_.push_back(bin);
    leave_out(bin, precision_);
  }
  lost_count_ = filled_.size();
}

void Corrector::prepare_taps(const Transfer& transfer) {
  meter_ = reference_->brightness_meter(background_);
  light_gained_ = reference_->light_gained(background_, transfer.gain);
  for (const Segment& segment : reference_->binning.segments) {
    for (size_t bin = segment.first_bin; bin < segment.end_bin(); ++bin) {
      const float within =
          std::clamp<float>(source_[bin], segment.first_bin, segment.end_bin() - 1);
      const int32_t left = within;
      unshift_.add(segment, left + 1 - kLobes, kernel(std::lround((within - left) * kPhases)));
      scale_.push_back(std::exp(-transfer.gain[bin]));
    }
  }
}

void Corrector::find_lost_bins(const Transfer& transfer) {
  const Flags spoilt = spoilt_bins(*reference_, transfer.damage.broken);
  for (const Segment& segment : reference_->binning.segments) {
    for (size_t bin = segment.first_bin; bin < segment.end_bin(); ++bin) {
      const bool moved = std::abs(source_[bin] - bin) > kNegligibleShift;
      const bool at_end = std::min<float>(bin, source_[bin]) < segment.first_bin + 1 ||
                          std::max<float>(bin, source_[bin]) + 2 > segment.end_bin();
      lost_[bin] = (moved && at_end) || reads(bin, spoilt);
    }
  }
  for (size_t border : transfer.borders) {
    const size_t first = border - std::min(border, kBorderDoubt);
    std::fill(&lost_[first], lost_.data() + std::min(lost_.size(), border + kBorderDoubt), 1);
  }
}

bool Corrector::reads(size_t bin, const Flags& recorded) const {
  const float within = std::clamp<float>(source_[bin], 0, recorded.size() - 1);
  return recorded[size_t(within + kNegligibleShift)] ||
         recorded[size_t(within + (1 - kNegligibleShift))];
}

Doubles Corrector::loadings(size_t bin) const {
  Doubles each(reference_->rank);
  for (size_t k = 0; k < each.size(); ++k) each[k] = reference_->direction(k)[bin];
  return each;
}

void Corrector::leave_out(size_t bin, Doubles& precision) const {
  const size_t rank = reference_->rank;
  const Doubles loading = loadings(bin);
  for (size_t i = 0; i < rank; ++i) {
    double* row = &precision[i * rank];
#pragma omp simd
    for (size_t j = 0; j <= i; ++j) row[j] -= loading[i] * loading[j];
  }
}

void Corrector::tabulate() {
  const Reference& reference = *reference_;
  const size_t bins = reference.bins(), rank = reference.rank;
  if (lost_count_ == 0 || 2 * lost_count_ > rank) return;
  const Cholesky factor(precision_, rank);
  fill_weights_.assign(lost_count_ * bins, 0);
  for (size_t n = 0; n < lost_count_; ++n) {
    const Doubles loading = factor.solve(loadings(filled_[n]));
    for (size_t k = 0; k < rank; ++k) {
      add_scaled(&fill_weights_[n * bins], loading[k], reference.direction(k), bins);
    }
  }
}

void Corrector::repair(float* channels) const {
  bridge(reference_->binning, damage_.broken, channels);
}

void Corrector::bring_home(const Floats& binned, const Flags& clipped, Floats& home) const {
  home = binned;
  if (unshift_.empty() && lost_count_ == 0 && clipped.empty()) return;
  const float level = take_root(binned.data(), home, dark_);
  apply(home, clipped);
  const auto light = [level](auto root) { return level * root * positive(root); };
  map_lanes(home.data(), home.size(), light, home.data());
}

float Corrector::apply(Floats& root, const Flags& clipped) const {
  float factor = 1;
  if (!unshift_.empty()) {
    const float light = dot(root, root);
    move(root);
    // Every sample keeps the same share of its light, whichever lines the gain favours.
    factor = relight(root, light / light_gained_);
  }
  filled_.resize(lost_count_);
  for (size_t bin = 0; bin < clipped.size(); ++bin) {
    if (!lost_[bin] && reads(bin, clipped)) filled_.push_back(bin);
  }
  // With half of the bins gone, filling would invent the spectrum.
  if (!filled_.empty() && 2 * filled_.size() < root.size()) fill(root);
  return factor;
}

void Corrector::move(Floats& root) const {
  unshift_.apply(root.data(), work_.data());
  const auto sharpened = [](auto left, auto value, auto right, auto width) {
    return positive(value - width * (left + right - 2 * value));
  };
  for (const Segment& segment : reference_->binning.segments) {
    const size_t first = segment.first_bin, last = segment.end_bin() - 1;
    for (size_t bin : {first, last}) root[bin] = work_[bin];
    if (segment.bins < 3) continue;
    const float* moved = &work_[first];
    map_lanes(&root[first + 1], segment.bins - 2, sharpened, moved, moved + 1, moved + 2,
              &width_[first + 1]);
  }
}

// Undoes the gain and the background, and leaves the root with so much `light`.
float Corrector::relight(Floats& root, float light) const {
  float* values = root.data();
  const size_t bins = root.size();
  map_lanes(values, bins, [](auto x, auto scale) { return x * x * scale; }, values, scale_.data());
  const float brightness = dot(values, meter_.data(), bins);
  const auto less = [=](auto x, auto background) { return positive(x - brightness * background); };
  map_lanes(values, bins, less, values, background_.data());
  const float left = total(values, bins), factor = std::isnormal(left) ? light / left : 1;
  map_lanes(values, bins, [=](auto x) { return root_of(x * factor); }, values);
  return std::sqrt(factor);
}

void Corrector::fill(Floats& root) const {
  const Reference& reference = *reference_;
  const size_t bins = root.size();
  work_ = reference.deviation(root);
  for (size_t bin : filled_) work_[bin] = 0;
  const bool tabulated = !fill_weights_.empty() && filled_.size() == lost_count_;
  Doubles scores;
  if (!tabulated) {
    Doubles precision = precision_;
    for (size_t n = lost_count_; n < filled_.size(); ++n) leave_out(filled_[n], precision);
    const Floats seen = reference.scores(work_);
    scores = Cholesky(precision, reference.rank).solve({seen.begin(), seen.end()});
  }
  for (size_t n = 0; n < filled_.size(); ++n) {
    const size_t bin = filled_[n];
    const double deviation =
        tabulated ? dot(&fill_weights_[n * bins], work_.data(), bins)
                  : std::inner_product(scores.begin(), scores.end(), loadings(bin).begin(), 0.0);
    const float expected = reference.mean[bin] + reference.tolerance[bin] * deviation;
    // A clipped line was at least as strong as it was recorded.
    root[bin] = lost_[bin] ? expected : std::max(expected, root[bin]);
  }
}

}  // namespace libsadapt
