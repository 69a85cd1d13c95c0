#include "adaptation/contents/follower.h"

#include <algorithm>
#include <cmath>

#include "adaptation/contents/blinding.h"
#include "spectrum/algebra.h"

namespace libsadapt {
namespace {

// A track counts from the first number of shots on, and remembers about the second. What
// differs from one sample to the next needs the third.
constexpr int64_t kFewestShots = 20, kMemory = 30, kLongMemory = 100;
constexpr int64_t kWitnessesBetweenLooks = 50;
// What a class or two show may be an odd sample's doing.
constexpr size_t kFewestClasses = 3;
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
constexpr float kWideningStep = 1.1f, kLargestWidening = 2;

}  // namespace

ContentFollower::ContentFollower(const TrainedContents& trained, size_t classes)
    : trained_(trained), tracks_(classes, {Floats(track_size())}) {}

void ContentFollower::weigh(Answer& answer) const {
  const bool stranger = answer.evidence.strangeness > 1 || !std::isnan(answer.evidence.added);
  if (trained_.grades() && stranger) answer.oxides = answer.as_read;
}

void ContentFollower::observe(const Answer& answer, int64_t shot) {
  if (size_t(answer.label) >= tracks_.size()) return;
  // A novel shot counts as one at the limit. To leave it out would hide the drift that made it so.
  Floats seen{answer.novel ? 0 : std::log(std::min(answer.evidence.density, 1.f))};
  if (trained_.grades()) {
    if (standardized_ || answer.warnings & (kWarnNovel | kWarnAmbiguous)) return;
    seen = answer.scores;
    for (size_t k = 0; k < trained_.analytes; ++k) seen.push_back(std::sqrt(answer.as_read[k]));
  }
  if (!std::isfinite(total(seen.data(), seen.size()))) return;

  Track& track = tracks_[answer.label];
  const float share = 1.f / std::min(++track.shots, trained_.grades() ? kMemory : kLongMemory);
  if (trained_.grades() && track.shots > 1) {
    float squares = 0;
    for (size_t k = 0, i = trained_.scores; i < seen.size(); ++k, ++i) {
      squares += std::pow((seen[i] - track.mean[i]) / trained_.scatter[k], 2) / trained_.analytes;
    }
    track.wander += (squares - track.wander) / std::min(track.shots - 1, kLongMemory);
  }
  for (size_t i = 0; i < seen.size(); ++i) track.mean[i] += share * (seen[i] - track.mean[i]);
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
  if (!trained_.grades()) return forget();
  for (Track& track : tracks_) {
    if (onset && track.last >= *onset) track.shots = 0;
  }
}

void ContentFollower::forget() {
  for (Track& track : tracks_) track.shots = 0;
  due_ = false;
}

bool ContentFollower::refit(ContentDrift& drift, Findings& findings) {
  due_ = false;
  std::optional<Finding> finding = improve(drift);
  if (finding) findings.push_back(std::move(*finding));
  return finding.has_value();
}

const float* ContentFollower::home(size_t label) const {
  const float* place =
      trained_.grades() ? &trained_.homes[label * track_size()] : &trained_.usual_density;
  return tracks_[label].shots < kFewestShots || std::isnan(*place) ? nullptr : place;
}

float ContentFollower::wander() const {
  Floats each;
  for (size_t label = 0; label < tracks_.size(); ++label) {
    if (home(label)) each.push_back(tracks_[label].wander);
  }
  return median(std::move(each));
}

Floats ContentFollower::moves() const {
  const size_t size = track_size();
  Floats moves;
  for (size_t label = 0; label < tracks_.size(); ++label) {
    const float* from = home(label);
    for (size_t i = 0; from && i < size; ++i) moves.push_back(tracks_[label].mean[i] - from[i]);
  }
  return moves;
}

float ContentFollower::misreading(const Floats& moves, const Floats& weights) const {
  const size_t scores = trained_.scores, size = track_size();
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
  const Floats moved = moves();
  if (moved.size() < kFewestClasses * track_size()) return std::nullopt;
  if (!trained_.grades()) return widen(moved, drift.widening);
  return standardized_ ? std::nullopt : correct(moved, drift.weights);
}

std::optional<Finding> ContentFollower::correct(const Floats& moves, Floats& weights) const {
  const float uncorrected = misreading(moves, {}), before = misreading(moves, weights);
  const float least = std::max(kLeastMisreading, kLeastOverWander * wander());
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
  const float wanted = std::min(std::exp(rise), kLargestWidening);
  if (wanted < kWideningStep * widening && kWideningStep * wanted > widening) return std::nullopt;
  widening = wanted;
  return Finding{"contents-widened", {wanted}};
}

void ContentFollower::transfer(Checkpoint& checkpoint) {
  const size_t classes = tracks_.size();
  checkpoint(tracks_, witnesses_, due_);
  checkpoint.expect(tracks_.size() == classes);
  for (const Track& track : tracks_) {
    checkpoint.expect(track.mean.size() == track_size() && track.shots >= 0);
  }
}

}  // namespace libsadapt
