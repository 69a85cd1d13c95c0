#include "adaptation/monitors/instrument.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {

// What two blocks share by chance, in the standard deviations that independent bins would give.
constexpr float kChance = 9;

InstrumentMonitor::InstrumentMonitor(const Reference& reference, const GuardedSettings& settings)
    : reference_(reference),
      settings_(settings),
      corrector_(reference, correction_),
      pixels_(reference) {}

void InstrumentMonitor::observe(const float* channels, const Answer& answer, int64_t shot) {
  if (settings_.masks) {
    const bool known = unmasked();
    pixels_.observe(channels, answer, corrector_);
    due_ |= !known && unmasked();
  }
  if (shots_.size() < kGroupShots)
    shots_.insert(shots_.begin(), {0, 0, false, Floats(reference_.bins()), {}});
  std::rotate(shots_.begin(), shots_.begin() + 1, shots_.end());
  RecentShot& newest = shots_.back();
  newest.number = shot, newest.drift_score = answer.drift_score, newest.novel = answer.novel;
  newest.binned = answer.binned;
  newest.clipped = answer.clipped;
  if (++open_shots_ == kBlockShots) close_block();
}

// Ask only as a block closes.
Group& InstrumentMonitor::block(size_t blocks_ago) {
  Group& block = blocks_.rbegin()[blocks_ago];
  const RecentShot* first = &shots_[shots_.size() - (blocks_ago + 1) * kBlockShots];
  if (block.root.empty()) block = group_of(first, kBlockShots, corrector_.dark());
  return block;
}

const Misfit& InstrumentMonitor::misfit(size_t blocks_ago) {
  return block(blocks_ago).measure(reference_, corrector_);
}

// The drift score that most shots of a block reach.
float InstrumentMonitor::score(size_t blocks_ago) const {
  const auto newest = shots_.rbegin() + open_shots_ + blocks_ago * kBlockShots;
  Floats scores;
  for (size_t n = 0; n < kBlockShots; ++n) scores.push_back(-newest[n].drift_score);
  return -median(scores);
}

void InstrumentMonitor::close_block() {
  open_shots_ = 0, ++open_blocks_;
  blocks_.erase(blocks_.begin()), blocks_.emplace_back();
  if (shots_.size() < 2 * kBlockShots) return;
  const Misfit &newer = misfit(0), &older = misfit(1);
  // It takes more to raise the alarm than to keep it up.
  const float spread = std::abs(mean_product(newer, newer) * mean_product(older, older));
  const float chance = rise_.blocks ? 0 : kChance * std::sqrt(spread / reference_.bins());
  // A mixture of samples can mimic a slight smooth drift, and so hide it. A drift score is the
  // misfit along such drifts alone, and its limit of 1 stands for the alarm's.
  const float sample = reference_.sample_misfit, both = std::min(score(0), score(1));
  sudden_misfit_ = std::max(mean_product(newer, older) - chance, kRise * sample * both * both);
  if (kRise * sudden_misfit_ < left_sudden_) left_sudden_ = 0;

  if (sudden_misfit_ > kRise * std::max({sample, window_misfit_, left_sudden_})) {
    rise_.told = rise_.told || instrument_explains();
    if (++rise_.blocks == 1) pixels_.look();
    // Only at the second do both of the newest blocks lie wholly after the change.
    if (rise_.blocks <= 2) rise_.onset = find_onset();
    open_blocks_ = 0;
  } else {
    rise_ = {};
    // If broken pixels are why shots have turned novel, the next block is to show them.
    if (shots_.back().novel && !shots_.rbegin()[kBlockShots].novel) pixels_.look();
  }
  if (open_blocks_ == kParts) {
    if (window_.size() >= kWindowGroups) window_.erase(window_.begin());
    Floats light;
    for (size_t ago = kParts; ago-- > 0;) light.push_back(block(ago).light);
    window_.push_back(pooled(blocks_, light));
    open_blocks_ = 0, ++groups_since_fit_, ++groups_corrected_;
    measure_window();
    if (window_.size() >= kParts) left_in_window_ = std::min(left_in_window_, window_misfit_);
  }
  due_ = unmasked() || fit_due();
}

void InstrumentMonitor::measure_window() {
  for (Group& group : window_) group.measure(reference_, corrector_);
  window_misfit_ = window_.empty() ? 0 : shared_misfit(window_, group_weights(window_));
}

// In the newest two blocks.
size_t InstrumentMonitor::novel_shots() const {
  const auto novel = [](const RecentShot& shot) { return shot.novel; };
  return std::count_if(shots_.end() - 2 * kBlockShots, shots_.end(), novel);
}

// Novel shots are of a strange material, unless broken pixels or a drift account for them.
bool InstrumentMonitor::instrument_explains() const {
  if (2 * novel_shots() < kBlockShots || pixels_.suspects_damage()) return true;
  const RecentShots block(shots_.end() - kBlockShots, shots_.end());
  DriftEvidence evidence(reference_, standardized_, correction_, block, {});
  return fit_at_once(std::move(evidence)).has_value();
}

// The first shot that shows the change which the newest block does (Page's CUSUM).
int64_t InstrumentMonitor::find_onset() {
  const float halfway = mean_product(misfit(0), misfit(rise_.blocks > 1)) / 2;
  size_t first = kBlockShots - 1;
  for (int newer = kBlockShots, sum = 0; newer < int(shots_.size()); ++newer) {
    const RecentShot& shot = shots_.rbegin()[newer];
    Group alone = group_of(&shot, 1, corrector_.dark());
    const bool shows = shot.drift_score > 1 ||
                       mean_product(alone.measure(reference_, corrector_), misfit(0)) > halfway;
    sum += shows ? 1 : -1;
    if (sum > 0) sum = 0, first = newer;
  }
  return shots_.rbegin()[first].number;
}

bool InstrumentMonitor::fit_due() const {
  if (!settings_.corrects) return false;
  if (rise_.blocks) return rise_.blocks > kParts;
  if (std::min(window_.size(), groups_since_fit_) < kParts) return false;
  // A new correction is tried again on the shortest window and on a whole one, and then left alone.
  const bool second_look = groups_corrected_ == kParts || groups_corrected_ == kWindowGroups;
  if (second_look && drifted()) return true;
  // A stranger may have spoilt the last fit, so it does not speak for a window of new novel shots.
  const bool outdated = groups_since_fit_ >= kWindowGroups && novel_shots() > kBlockShots;
  const float left = outdated ? 0 : left_in_window_ / kMostUnexplained;
  return window_misfit_ > std::max(steady_misfit(reference_, window_.size()), left);
}

DriftAlarm InstrumentMonitor::alarm() const {
  if (!rise_.told) return {unmasked(), 0};
  // The blocks take a while to show that an odd sample has left, and the next shot does at once.
  const float newest = shots_.back().drift_score, lately = std::max(score(0), score(1));
  if (newest < 1 && lately > std::max(1.f, kRise * newest)) return {unmasked(), 0};
  if (rise_.blocks > kParts) return {true, 0};
  return {true, (kParts + 1 - rise_.blocks) * kBlockShots - open_shots_};
}

void InstrumentMonitor::follow(const Generation& current) {
  const Transfer& correction = current.transfer;
  standardized_ = current.standardization.instrument;
  if (!(correction.damage == correction_.damage)) {
    // The shots were binned with other channels masked.
    pixels_.follow(correction.damage);
    shots_.clear(), window_.clear();
    rise_ = {};
    open_shots_ = open_blocks_ = 0;
    left_sudden_ = left_in_window_ = 0;
    due_ = false;
  } else if (correction.same_fit(correction_)) {
    return;
  }
  change_dark(shots_, correction_.dark, correction.dark, window_);
  for (RecentShot& shot : shots_) shot.drift_score = 0;
  for (Group& group : window_) group.misfit = {};
  blocks_ = Groups(kParts);
  groups_corrected_ = 0;
  correction_ = correction;
  corrector_ = Corrector(reference_, correction);
  measure_window();
}

std::optional<DriftEvidence> InstrumentMonitor::take_evidence(bool thorough) {
  due_ = false;
  const bool stale = thorough && settings_.corrects && drifted() && !rise_.blocks &&
                     groups_since_fit_ > 0 && window_.size() >= kParts;
  if (!stale && !fit_due()) return std::nullopt;
  return DriftEvidence(reference_, standardized_, correction_, shots_,
                       rise_.blocks ? Groups() : window_);
}

void InstrumentMonitor::settle(bool sudden, const DriftVerdict& verdict) {
  due_ = false;
  if (sudden) {
    left_sudden_ = verdict.transfer ? verdict.misfit : std::max(verdict.misfit, sudden_misfit_);
    rise_ = {};
    if (!verdict.transfer) return;
    window_.clear();
  }
  groups_since_fit_ = 0;
  left_in_window_ = verdict.misfit;
}

std::optional<bool> InstrumentMonitor::differs() const {
  if (drifted() || !correction_.damage.none()) return true;
  if (window_.size() < kParts) return std::nullopt;
  if (window_misfit_ > steady_misfit(reference_, window_.size())) return true;
  const bool calm = !rise_.blocks && left_sudden_ <= kRise * reference_.sample_misfit;
  return calm ? std::optional(false) : std::nullopt;
}

void InstrumentMonitor::transfer(Checkpoint& checkpoint) {
  checkpoint(pixels_, shots_, window_, open_shots_, open_blocks_, groups_since_fit_,
             groups_corrected_, rise_.blocks, rise_.onset, rise_.told, sudden_misfit_, left_sudden_,
             left_in_window_, due_);
  if (!checkpoint.restoring()) return;
  const size_t bins = reference_.bins();
  const auto expect_bins = [&](const Floats& values, const Flags& clipped) {
    checkpoint.expect(values.size() == bins && (clipped.empty() || clipped.size() == bins));
  };
  for (const RecentShot& shot : shots_) expect_bins(shot.binned, shot.clipped);
  for (const Group& group : window_) expect_bins(group.root, group.clipped);
  const size_t blocks = std::max<size_t>(open_blocks_, rise_.told || rise_.blocks ? 2 : 0);
  checkpoint.expect(
      open_shots_ < kBlockShots && blocks < kParts &&
      open_shots_ + blocks * kBlockShots <= shots_.size() &&
      (window_.empty() ? shots_.size() <= kGroupShots : shots_.size() == kGroupShots));
  measure_window();
}

}  // namespace libsadapt
