#include "adaptation/drift/alignment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/lanes.h"

namespace libsadapt {
namespace {

constexpr size_t kBlock = 32;     // bins
constexpr int kReach = 48;        // half bins to either side
constexpr size_t kSmoothing = 3;  // bins to either side
// In units of one block's perfect correlation.
constexpr float kStepCost = 0.3f, kJumpCost = 2.5f;

using ByLag = std::array<float, 2 * kReach + 1>;

// What is left of `values` without its continuum.
Floats lines_of(const Binning& binning, const Floats& values) {
  Floats smooth = values, next(smooth.size());
  for (int pass = 0; pass < 2; ++pass, smooth.swap(next)) {
    for (const Segment& segment : binning.segments) {
      for (size_t i = segment.first_bin; i < segment.end_bin(); ++i) {
        const size_t first = i - std::min(i - segment.first_bin, kSmoothing);
        const size_t end = std::min(segment.end_bin(), i + kSmoothing + 1);
        next[i] = std::accumulate(&smooth[first], smooth.data() + end, 0.f) / (end - first);
      }
    }
  }
  for (size_t i = 0; i < smooth.size(); ++i) smooth[i] = values[i] - smooth[i];
  return smooth;
}

// The best total with which `lag` can be reached from the block before, and the lag it comes from.
std::pair<float, int> best_way(const ByLag& before, int leader, int lag) {
  std::pair<float, int> best{before[lag], lag};
  for (int from : {std::max(lag - 1, 0), std::min(lag + 1, 2 * kReach), leader}) {
    const float reached = before[from] - (std::abs(from - lag) > 1 ? kJumpCost : kStepCost);
    if (reached > best.first) best = {reached, from};
  }
  return best;
}

// For each block of bins.
std::vector<ByLag> correlations(const Reference& reference, const Floats& home, const Floats& root,
                                double lag_nm) {
  const Binning& binning = reference.binning;
  const size_t bins = root.size();
  const Floats usual = lines_of(binning, home);
  // A lag may reach beyond either end.
  Floats seen = lines_of(binning, root), moved(kBlock);
  seen.insert(seen.begin(), bins, seen.front());
  seen.insert(seen.end(), bins + 1, seen.back());
  std::vector<ByLag> table;
  for (size_t first = 0; first < bins; first += kBlock) {
    const size_t count = std::min(kBlock, bins - first);
    const float *a = moved.data(), *b = &usual[first];
    const float noise = dot(&reference.tolerance[first], &reference.tolerance[first], count);
    const float of_usual = dot(b, b, count) + noise;
    const double lag_bins = lag_nm / binning.step(std::min(first, bins - 2), first + count);
    ByLag& by_lag = table.emplace_back();
    for (int lag = 0; lag <= 2 * kReach; ++lag) {
      const double offset = std::fmin(std::fmax(bins + (lag - kReach) * lag_bins, 0), 2 * bins);
      const float *left = &seen[first + size_t(offset)], past = offset - size_t(offset);
      const auto between = [past](auto x, auto y) { return x + past * (y - x); };
      map_lanes(moved.data(), count, between, left, left + 1);
      by_lag[lag] = dot(a, b, count) / std::sqrt((dot(a, a, count) + noise) * of_usual);
    }
  }
  return table;
}

}  // namespace

Alignment align(const Reference& reference, const Floats& home, const Floats& root) {
  const double lag_nm = reference.binning.step() / 2;
  std::vector<ByLag> total = correlations(reference, home, root, lag_nm);
  for (size_t block = 1; block < total.size(); ++block) {
    const int leader = argmax(total[block - 1]);
    for (int lag = 0; lag <= 2 * kReach; ++lag) {
      total[block][lag] += best_way(total[block - 1], leader, lag).first;
    }
  }
  Alignment found{Floats(root.size()), {}};
  int lag = argmax(total.back());
  for (size_t block = total.size(); block-- > 0;) {
    const size_t first = block * kBlock;
    std::fill_n(&found.shift[first], std::min(kBlock, root.size() - first),
                (lag - kReach) * lag_nm);
    if (block == 0) break;
    const int before = best_way(total[block - 1], argmax(total[block - 1]), lag).second;
    if (std::abs(before - lag) > 1) found.jumps.push_back(first);
    lag = before;
  }
  return found;
}

}  // namespace libsadapt
