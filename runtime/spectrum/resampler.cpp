#include "spectrum/resampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "base/error.h"

namespace libsadapt {
namespace {

constexpr double kLeastCoverage = 0.98;
constexpr double kGapSteps = 20;
constexpr int kStepNeighbours = 3;

// Channels in strictly rising order. Where detectors overlap, the bluer one is kept.
std::vector<uint32_t> ascending_channels(const std::vector<double>& axis) {
  std::vector<uint32_t> order(axis.size());
  std::iota(order.begin(), order.end(), 0);
  int64_t trend = 0;
  for (size_t i = 1; i < axis.size(); ++i) {
    trend += (axis[i] > axis[i - 1]) - (axis[i] < axis[i - 1]);
  }
  if (trend < 0) std::reverse(order.begin(), order.end());

  std::vector<std::pair<size_t, size_t>> detectors;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || axis[order[i]] < axis[order[i - 1]]) detectors.emplace_back(i, i);
    ++detectors.back().second;
  }
  std::stable_sort(detectors.begin(), detectors.end(),
                   [&](auto a, auto b) { return axis[order[a.first]] < axis[order[b.first]]; });
  std::vector<uint32_t> channels;
  channels.reserve(axis.size());
  for (const auto& [first, end] : detectors) {
    for (size_t i = first; i < end; ++i) {
      if (channels.empty() || axis[order[i]] > axis[channels.back()]) channels.push_back(order[i]);
    }
  }
  return channels;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

bool is_gap(const std::vector<double>& steps, size_t step, double usual) {
  std::array<double, 2 * kStepNeighbours + 1> around;
  for (size_t i = 0; i < around.size(); ++i) {
    const size_t neighbour = step + i - kStepNeighbours;
    around[i] = neighbour < steps.size() ? steps[neighbour] : usual;
  }
  std::sort(around.begin(), around.end());
  return steps[step] > kGapSteps * around[kStepNeighbours - 1];
}

[[noreturn]] void refuse(double coverage, double first_missing, double last_missing) {
  char message[300];
  std::snprintf(message, sizeof message,
                "its axis covers %.1f%% of the model's channels, and %.0f%% is needed; the rest "
                "lie between %.1f and %.1f nm. Train with --range or --mask to leave those out",
                100 * coverage, 100 * kLeastCoverage, first_missing, last_missing);
  throw Error(message);
}

}  // namespace

Resampler::Resampler(const std::vector<double>& source, const std::vector<double>& target) {
  if (source == target) return;
  require(std::all_of(source.begin(), source.end(), [](double nm) { return std::abs(nm) < 1e30; }),
          "its wavelengths are not all finite");
  const std::vector<uint32_t> channels = ascending_channels(source);
  require(channels.size() >= 2, "the wavelength axis has fewer than two different values");
  const auto rising = [&](size_t i) { return source[channels[i]]; };
  std::vector<double> steps(channels.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = rising(i + 1) - rising(i);
  const double usual = median(steps);

  share_.resize(target.size());
  resampled_.resize(target.size());
  size_t step = 0, missing = 0;
  double first_missing = 0, last_missing = 0;
  for (uint32_t i = 0; i < target.size(); ++i) {
    while (step + 1 < steps.size() && rising(step + 1) <= target[i]) ++step;
    double share = (target[i] - rising(step)) / steps[step];
    if (share < 0 || share > 1 || (share > 0 && is_gap(steps, step, usual))) {
      const bool right = share > 0.5;
      share = right;
      // An axis that was rounded on export still covers its own ends.
      if (std::abs(target[i] - rising(step + right)) > usual / 2) {
        if (missing++ == 0) first_missing = target[i];
        last_missing = target[i];
      }
    }
    const uint32_t left = channels[step + (share == 1)];
    const int32_t right = share == 0 || share == 1 ? 0 : channels[step + 1] - left;
    share_[i] = right ? share : 0;
    if (runs_.empty() || runs_.back().source + runs_.back().length != left ||
        runs_.back().right != right) {
      runs_.push_back({i, left, 0, right});
    }
    ++runs_.back().length;
  }
  const double coverage = static_cast<double>(target.size() - missing) / target.size();
  if (coverage < kLeastCoverage) refuse(coverage, first_missing, last_missing);
}

const float* Resampler::apply(const float* recorded) {
  if (runs_.empty()) return recorded;
  for (const Run& run : runs_) {
    const float *left = recorded + run.source, *right = left + run.right;
    const float* share = &share_[run.target];
    float* out = &resampled_[run.target];
#pragma omp simd
    for (size_t i = 0; i < run.length; ++i) out[i] = left[i] + share[i] * (right[i] - left[i]);
  }
  return resampled_.data();
}

}  // namespace libsadapt
