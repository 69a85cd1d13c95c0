#include "adaptation/monitors/pixels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "adaptation/drift/misfit.h"
#include "base/lanes.h"
#include "spectrum/channel_faults.h"

namespace libsadapt {
namespace {

constexpr float kStill = 0.25f;      // of its neighbours' spread: a channel that follows no light
constexpr float kHot = 8;            // spreads above its neighbours
constexpr float kLineSpread = 1.5f;  // of its neighbours' spread: a real line flickers more
constexpr float kShoulder = 0.25f;   // of a clipped line's height, reached by its neighbours
constexpr float kMostLost = 0.47f;   // of the axis; a corrector fills less than half

struct Run {
  const Floats &mean, &spread;
  float floor, top;  // of `mean`
};

// The top of a line that clips in most shots is still too, but it stands on the line's flanks.
// If it never leaves the ceiling, they must be high in the dim shots as well.
bool is_clipped_top(const Run& run, float level, bool moves, size_t left, size_t right) {
  const auto flank = [&](size_t c) { return run.mean[c] - (moves ? 0 : run.spread[c]); };
  const bool at_ceiling = moves || level > run.top - std::min(run.spread[left], run.spread[right]);
  return at_ceiling && level > std::max(run.mean[left], run.mean[right]) &&
         std::max(flank(left), flank(right)) - run.floor > kShoulder * (level - run.floor);
}

bool is_hot(const Run& run, size_t c) {
  const float around = std::max(run.spread[c - 1], run.spread[c + 1]);
  const float excess = run.mean[c] - std::max(run.mean[c - 1], run.mean[c + 1]);
  return run.spread[c] < kLineSpread * around && excess > kHot * around;
}

// Channels in `known` stay broken for as long as they stay still.
std::vector<size_t> find_broken(const Binning& binning, const Floats& mean, const Floats& spread,
                                float still, const std::vector<size_t>& known) {
  // Few channels are far stiller or far higher than the last, and only those need a closer look.
  Flags suspect(mean.size() + 1, 1);
  float floor = mean[0], top = mean[0];
  const size_t channels = mean.size();
  const float *m = mean.data(), *s = spread.data();
  uint8_t* flags = suspect.data();
#pragma omp simd reduction(min : floor) reduction(max : top)
  for (size_t c = 1; c < channels; ++c) {
    flags[c] = !(s[c] > still * s[c - 1]) | (m[c] - m[c - 1] > kHot * s[c - 1]);
    floor = m[c] < floor ? m[c] : floor, top = m[c] > top ? m[c] : top;
  }
  const auto next = [&](size_t c) {
    return static_cast<uint8_t*>(std::memchr(flags + c, 1, suspect.size() - c)) - flags;
  };
  const Run run{mean, spread, floor, top};
  std::vector<size_t> broken;
  for (const Segment& segment : binning.segments) {
    for (size_t first = segment.first_channel; first < segment.end_channel();
         first = next(first + 1)) {
      const bool has_left = first > segment.first_channel;
      if (has_left && first + 1 < segment.end_channel() && is_hot(run, first))
        broken.push_back(first);
      if (has_left && spread[first] > 0 && spread[first] >= still * spread[first - 1]) continue;
      // A still stretch ends at the first channel that varies far more than all of it.
      size_t end = first + 1;
      float most = spread[first];
      while (end < segment.end_channel() && still * spread[end] <= most &&
             (!has_left || spread[end] < still * spread[first - 1])) {
        most = std::max(most, spread[end++]);
      }
      const bool has_right = end < segment.end_channel();
      // With one side alone to judge by, only a perfectly constant stretch counts.
      if (has_right ? still * spread[end] <= most : !has_left) continue;
      if (!(has_left && has_right) && most > 0) continue;
      const size_t left = has_left ? first - 1 : end, right = has_right ? end : left;
      if (std::binary_search(known.begin(), known.end(), first) ||
          !is_clipped_top(run, mean[first], most > 0, left, right)) {
        for (size_t c = first; c < end; ++c) broken.push_back(c);
      }
      first = end - 1;
    }
  }
  broken.erase(std::unique(broken.begin(), broken.end()), broken.end());
  return broken;
}

// A gap too wide to fill would only be bridged, and a ramp across it misleads more than the gap.
bool can_be_filled(const Reference& reference, const std::vector<size_t>& broken) {
  const Flags spoilt = spoilt_bins(reference, broken);
  return broken.size() < kMostLost * reference.binning.channels() &&
         std::count(spoilt.begin(), spoilt.end(), 1) < kMostLost * spoilt.size();
}

}  // namespace

PixelMonitor::PixelMonitor(const Reference& reference)
    : reference_(&reference),
      broken_in_training_(find_broken(reference.binning, reference.channel_mean,
                                      reference.channel_spread, kStill, {})),
      first_(reference.binning.channels()),
      sum_(first_.size()),
      squares_(first_.size()) {}

void PixelMonitor::observe(const float* channels, const Answer& answer,
                           const Corrector& corrector) {
  if (runs_to_skip_ == 0) add(channels);
  if (corrector.clips()) {
    clipped_shots_ += !answer.clipped.empty();
  } else if (answer.status == Status::kSaturated) {
    std::vector<float> repaired(channels, channels + first_.size());
    corrector.repair(repaired.data());
    Flags clipped;
    clipped_shots_ += find_clipping(*reference_, repaired.data(), clipped);
  }
  if (++shots_ == kGroupShots) close_run(corrector.damage());
}

void PixelMonitor::add(const float* channels) {
  const size_t count = first_.size();
  if (shots_ == 0) {
    std::copy_n(channels, count, first_.begin());
    for (Floats* each : {&sum_, &squares_}) each->assign(count, 0);
    return;
  }
  // Both sums in one pass, which takes half the instructions of two.
  const float* first = first_.data();
  float *sum = sum_.data(), *squares = squares_.data();
  const auto plus_square = [](auto total, auto x) { return total + x * x; };
  for (size_t turns = count / kQuad; turns > 0; --turns) {
    const Quad departure = map_quad(std::minus(), load_quad(channels), load_quad(first));
    store(sum, map_quad(std::plus(), load_quad(sum), departure));
    store(squares, map_quad(plus_square, load_quad(squares), departure));
    channels += kQuad, first += kQuad, sum += kQuad, squares += kQuad;
  }
  for (size_t c = 0; c < count % kQuad; ++c) {
    sum[c] += channels[c] - first[c];
    squares[c] = plus_square(squares[c], channels[c] - first[c]);
  }
}

std::vector<size_t> PixelMonitor::broken_in_run() const {
  const size_t count = first_.size();
  Floats mean(count), spread(count);
  const float share = 1.0f / shots_;
#pragma omp simd
  for (size_t c = 0; c < count; ++c) {
    const float departure = sum_[c] * share;
    mean[c] = first_[c] + departure;
    spread[c] = std::sqrt(std::abs(squares_[c] * share - departure * departure));
  }
  // A sound channel is then as unlikely to seem still in a part of a run as in a whole one.
  const float still = std::pow(kStill, float(kGroupShots - 1) / (shots_ - 1));
  const std::vector<size_t> found =
      find_broken(reference_->binning, mean, spread, still, damage_.broken);
  std::vector<size_t> broken;
  std::set_difference(found.begin(), found.end(), broken_in_training_.begin(),
                      broken_in_training_.end(), std::back_inserter(broken));
  return broken;
}

bool PixelMonitor::suspects_damage() const {
  if (clipped_shots_ > 1 && !damage_.clips) return true;
  if (runs_to_skip_ > 0 || shots_ < kBlockShots) return false;
  const std::vector<size_t> known = damage_.broken, broken = broken_in_run();
  return !std::includes(known.begin(), known.end(), broken.begin(), broken.end());
}

void PixelMonitor::close_run(const Damage& corrected) {
  const bool looked = runs_to_skip_ == 0;
  runs_to_skip_ = (runs_to_skip_ + kParts - 1) % kParts;
  const std::vector<size_t> broken = looked ? broken_in_run() : damage_.broken;
  if (broken != damage_.broken && can_be_filled(*reference_, broken)) damage_.broken = broken;
  runs_unclipped_ = clipped_shots_ ? 0 : runs_unclipped_ + 1;
  if (runs_unclipped_ >= kWindowGroups) damage_.clips = false;
  // In one shot, two channels may share the highest count by chance.
  if (clipped_shots_ > 1 && !damage_.clips) {
    // Pixels stuck at full scale look like clipping until they are masked.
    damage_.clips = looked && damage_.broken == corrected.broken;
    runs_to_skip_ = 0;
  }
  shots_ = clipped_shots_ = 0;
}

void PixelMonitor::transfer(Checkpoint& checkpoint) {
  checkpoint(damage_.broken, damage_.clips, shots_, clipped_shots_, runs_to_skip_, runs_unclipped_);
  const std::vector<size_t>& broken = damage_.broken;
  const size_t channels = reference_->binning.channels();
  checkpoint.expect(shots_ < kGroupShots && std::is_sorted(broken.begin(), broken.end()) &&
                    (broken.empty() || broken.back() < channels));
  if (runs_to_skip_ > 0 || shots_ == 0) return;
  checkpoint(first_, sum_, squares_);
  for (Floats* each : {&first_, &sum_, &squares_}) checkpoint.expect(each->size() == channels);
}

}  // namespace libsadapt
