#include "adaptation/contents/follower.h"

#include <algorithm>
#include <cmath>

#include "adaptation/contents/blinding.h"

namespace libsadapt {
namespace {

// A track counts from the first number of shots on, and remembers about the second: with a longer
// memory the intervals lag behind a drift. How samples differ from each other needs the third.
constexpr int64_t kFewestShots = 20, kMemory = 30, kLongMemory = 100;
constexpr int64_t kWitnessesBetweenLooks = 50;
// Samples stray from their standards each in its own way, and a drift moves the classes alike.
constexpr float kLeastShared = 0.5f;
// They also lie about as far from each other as from the standard. A drift takes them all so many
// times further, in squares.
constexpr float kLeastOverWander = 4;
// In shots' variances: contents that have moved less have not drifted, and a refit that gains less
// is not worth a generation.
constexpr float kLeastMisreading = 1, kLeastGain = 0.25f;
// Standard errors by which the median class's density may rise by chance. They count a class as
// one shot, since all its witnesses may be of one sample.
constexpr float kChance = 2;
constexpr float kWideningStep = 1.1f, kLargestWidening = 4;

}  // namespace

// How far a witness is from its class in training: a grade in its place, and any other class in the
// logarithm of its density. NaN for a shot that is no witness.
Floats ContentFollower::move_of(const Answer& answer) const {
  // To leave a novel shot out would hide the drift that made it so.
  const float rise = std::log(answer.evidence.density) - trained_.usual_density;
  if (!trained_.grades()) return {std::min(rise, std::log(kLargestWidening))};
  if (standardized_ || answer.warnings & (kWarnNovel | kWarnAmbiguous)) return {NAN};
  Floats move = answer.scores;
  for (size_t k = 0; k < trained_.analytes; ++k) move.push_back(std::sqrt(answer.as_read[k]));
  add_scaled(move.data(), -1, &trained_.homes[answer.label * move.size()], move.size());
  return move;
}

void ContentFollower::observe(const Answer& answer, int64_t shot) {
  if (size_t(answer.label) >= tracks_.size()) return;
  Floats step = move_of(answer);
  if (!all_finite(step)) return;
  Track& track = tracks_[answer.label];
  add_scaled(step, -1, track.move);
  if (trained_.grades() && track.shots > 0) {
    track.wander += (misreading(step, {}) - track.wander) / std::min(track.shots, kLongMemory);
  }
  add_scaled(track.move, 1.f / std::min(++track.shots, kMemory), step);
  track.last = shot;
  if (++witnesses_ % kWitnessesBetweenLooks != 0) return;
  ContentDrift trial = in_force_;
  due_ = improve(trial).has_value();
}

void ContentFollower::follow(const Generation& current) {
  in_force_ = current.content_drift;
  standardized_ = !current.standardization.contents.none();
}

void ContentFollower::transfer_changed(std::optional<int64_t> onset) {
  // To be blind to a drift that has since been corrected costs nothing, but to widen for it does.
  if (onset || !trained_.grades()) forget_since(onset.value_or(0));
}

void ContentFollower::forget_since(int64_t shot) {
  for (Track& track : tracks_) {
    if (track.last >= shot) track.shots = 0;
  }
}

bool ContentFollower::refit(ContentDrift& drift, Scope scope, Findings& findings) {
  due_ = false;
  // A label that named the witnesses has gone.
  if (scope == Scope::kUnlearn) forget_since(0), drift.weights.clear();
  std::optional<Finding> finding = improve(drift);
  if (finding) findings.push_back(std::move(*finding));
  return finding.has_value();
}

float ContentFollower::misreading(const Floats& moves, const Floats& weights) const {
  const size_t scores = trained_.scores, size = trained_.place_size();
  float sum = 0;
  for (size_t at = 0; at < moves.size(); at += size) {
    for (size_t k = 0; k < trained_.analytes; ++k) {
      const float told = weights.empty() ? 0 : dot(&weights[k * scores], &moves[at], scores);
      sum += std::pow((moves[at + scores + k] - told) / trained_.scatter[k], 2);
    }
  }
  return sum / (moves.size() / size * trained_.analytes);
}

std::optional<Finding> ContentFollower::improve(ContentDrift& drift) const {
  Floats moves, wanders;
  for (const Track& track : tracks_) {
    if (track.shots < kFewestShots) continue;
    moves.insert(moves.end(), track.move.begin(), track.move.end());
    wanders.push_back(track.wander);
  }
  if (wanders.size() < kQuorum) return std::nullopt;
  if (!trained_.grades()) return widen(moves, drift.widening);
  return standardized_ ? std::nullopt : correct(moves, median(wanders), drift.weights);
}

std::optional<Finding> ContentFollower::correct(const Floats& moves, float wander,
                                                Floats& weights) const {
  const float uncorrected = misreading(moves, {}), before = misreading(moves, weights);
  const float least = std::max(kLeastMisreading, kLeastOverWander * wander);
  if (!weights.empty() && uncorrected < least / 2) {
    weights.clear();
    return Finding{"contents-steady"};
  }
  const size_t scores = trained_.scores, analytes = trained_.analytes;
  const float shared = shared_direction(moves, scores, analytes);
  if (!(uncorrected > least && shared > kLeastShared)) return std::nullopt;
  Floats fitted = fit_blinding(moves, scores, analytes, trained_.covariance);
  const float after = misreading(moves, fitted);
  if (!(before - after > kLeastGain)) return std::nullopt;
  weights = std::move(fitted);
  return Finding{"contents-corrected", {std::sqrt(before), std::sqrt(after)}};
}

// Intervals were calibrated on samples of the usual density, and grow in proportion to it.
std::optional<Finding> ContentFollower::widen(const Floats& moves, float& widening) const {
  const float rise = quantile(moves, 0.49f);
  const float chance = kChance * trained_.density_spread / std::sqrt(moves.size());
  if (widening == 1 && !(rise > chance)) return std::nullopt;
  if (widening > 1 && rise < chance / 2) {
    widening = 1;
    return Finding{"contents-steady"};
  }
  const float wanted = std::exp(rise);
  if (wanted < kWideningStep * widening && kWideningStep * wanted > widening) return std::nullopt;
  widening = wanted;
  return Finding{"contents-widened", {wanted}};
}

void ContentFollower::transfer(Checkpoint& checkpoint) {
  const size_t classes = tracks_.size(), size = tracks_[0].move.size();
  checkpoint(tracks_, witnesses_, due_);
  checkpoint.expect(tracks_.size() == classes);
  for (const Track& track : tracks_) {
    checkpoint.expect(track.move.size() == size && all_finite(track.move) && track.shots >= 0);
  }
}

}  // namespace libsadapt
