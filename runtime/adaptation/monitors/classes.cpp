#include "adaptation/monitors/classes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/qualify.h"

namespace libsadapt {
namespace {

// A longer spot is taken in pieces of this length, and a track has about as long a memory.
constexpr size_t kSpotShots = 10;
// Fewer shots move no track, since their vote may be chance.
constexpr size_t kFewestShots = kSpotShots / 2;
constexpr size_t kMostStrangers = 32;
// A stranger that has lasted for some spots must come so many times nearer to be taken for a class.
constexpr float kHysteresis = 2;
// Most shots' scatters, and their density scores, lie within these factors of the usual one.
constexpr float kSpread = 1.5f, kDensitySpread = 1.7f;
constexpr size_t kDensityShots = 32;
// The chance, by the network's votes, that two shots are of one class.
constexpr float kLeastAlike = 0.1f;

// Scatters and scores have long tails, so they are averaged as logarithms.
void follow_usual(float& usual, float value, size_t memory) {
  if (value > 0) usual = usual > 0 ? usual * std::pow(value / usual, 1.f / memory) : value;
}

}  // namespace

void ClassMonitor::Spot::add(const Answer& answer, size_t count, const Track& track) {
  shots += count;
  position = answer.evidence.position;
  move_towards(mean, answer.features.data(), float(count) / shots);
  votes.resize(answer.evidence.votes.size());
  add_scaled(votes, count, answer.evidence.votes);
  scatter = std::max(scatter, track.scatter);
}

ClassMonitor::ClassMonitor(Classifier& classifier, const GuardedSettings& settings, Ustm& ustm)
    : classifier_(classifier),
      geometry_(classifier.geometry()),
      settings_(settings),
      ustm_(ustm),
      classes_(classifier.classes().size()),
      tracks_(classes_) {
  for (size_t label = 0; label < classes_; ++label) forget(label);
}

void ClassMonitor::forget(int label) {
  const Row home = row_of(geometry_.mean(label));
  tracks_[label] = {home, home, geometry_.scatter(label), 0, label, 0, 0};
  ustm_.forget([=](const Ustm::Shot& shot) { return shot.label == label; });
  open_ = {}, open_shots_.clear();
}

void ClassMonitor::forget_since(int64_t first) {
  const auto since = [=](const Track& track) { return track.began >= first; };
  tracks_.erase(std::remove_if(tracks_.begin() + classes_, tracks_.end(), since), tracks_.end());
  for (Track& track : tracks_) track.density = 0;
  ustm_.forget([=](const Ustm::Shot& shot) { return shot.number >= first; });
  open_ = {}, open_shots_.clear();
}

void ClassMonitor::follow(const Generation& current) {
  density_limit_ = current.novelty.limit;
  allowed_ = std::max(density_limit_, current.standardization.novelty_allowance);
  follow(current.classifier);
}

void ClassMonitor::follow(const LearntClassifier& learnt) {
  const Floats before =
      std::exchange(labelled_, learnt.labelled.empty() ? geometry_.means() : learnt.labelled);
  for (size_t at = 0; at < before.size(); at += kFeatures) {
    if (squared_distance(&before[at], &labelled_[at]) > 0) forget(at / kFeatures);
  }
}

ClassMonitor::Place ClassMonitor::nearest(const Row& row, int label) const {
  const size_t first = std::max(label, 0), end = label < 0 ? tracks_.size() : first + 1;
  Place best{first, tracks_[first].place.data()};
  float least = INFINITY;
  for (size_t track = first; track < end; ++track) {
    const auto consider = [&](const float* place) {
      const float squares = squared_distance(row.data(), place);
      if (squares < least) least = squares, best = {track, place};
    };
    if (track < classes_) {
      consider(&labelled_[track * kFeatures]);
      for (const float* home : geometry_.homes(track)) consider(home);
    }
    consider(tracks_[track].place.data());
  }
  return best;
}

// A lone shot begins a new spot if the network sees another material, or it leaps to another track.
bool ClassMonitor::continues(const Answer& answer, std::optional<size_t> track) const {
  const Evidence& evidence = answer.evidence;
  if (open_.shots == 0) return false;
  // A spot's first shots may have been dust or misfires, which never come here.
  if (evidence.position >= 0) return open_.position >= 0 && evidence.position > open_.position;
  const Row row = row_of(answer.features.data());
  const float alike = dot(open_.votes.data(), evidence.votes.data(), classes_) / open_.shots;
  const float step = squared_distance(row.data(), open_.mean.data()) / open_.scatter;
  return alike >= kLeastAlike && (step < kSpread + 1.f / open_.shots ||
                                  (track ? *track : nearest(row).track) == open_.track);
}

// Whether the spot goes on from the track, and takes its label. The shorter the step, the more
// votes the track has against the network's. Where classes overlap, a sample may lie by another
// class's track by chance, so there it has none.
bool ClassMonitor::carries(const Track& track, const Spot& spot) const {
  const float scatter = std::max(spot.scatter, geometry_.scatter(track.label));
  const float step =
      squared_distance(spot.mean.data(), track.place.data()) / scatter / (1 + 1.f / spot.shots);
  const bool apart = std::pow(geometry_.gap(track.label), 2) > scatter;
  if (!settings_.tracks || !apart || !(step < 1)) return false;
  Floats votes = spot.votes;
  votes[track.label] += kSpotShots * (1 - step);
  return argmax(votes) == track.label;
}

// Takes away the distance that the track has moved from its class's mean.
void ClassMonitor::send_home(float* features, const Track& track) const {
  add_scaled(features, -1, track.place.data(), kFeatures);
  add_scaled(features, 1, geometry_.mean(track.label), kFeatures);
}

float ClassMonitor::strangeness(const Row& mean, size_t shots, float scatter, int label) const {
  if (!classifier_.reach() || !geometry_.knows(label) || !settings_.strangers) return 0;
  const auto [sample, shot] = *classifier_.reach();
  const float reach =
      std::max(scatter, geometry_.scatter(label)) * (sample + shot / std::min(shots, kSpotShots));
  return std::sqrt(squared_distance(mean.data(), nearest(mean, label).row) / reach);
}

float ClassMonitor::strangeness(const Track& track) const {
  const float factor = size_t(track.shots) > 2 * kSpotShots ? kHysteresis : 1;
  return factor * strangeness(track.place, track.shots, track.scatter, track.label);
}

void ClassMonitor::weigh(const LearntClassifier& learnt, Answer& answer) const {
  Evidence& evidence = answer.evidence;
  const Row row = row_of(answer.features.data());
  const Place near = nearest(row);
  const Track& track = tracks_[near.track];
  // A shot is judged with the spot so far. A spot's mean stands for its shots.
  const bool goes_on = continues(answer, near.track), of_mean = evidence.good_shots > 1;
  Spot spot = goes_on && !of_mean ? open_ : Spot{{}, {}, 0, goes_on ? open_.scatter : 0};
  spot.add(answer, of_mean ? std::min(evidence.good_shots, kSpotShots) : 1, track);

  const bool carried = near.row == track.place.data() && carries(track, spot);
  const int label = carried ? track.label : argmax(spot.votes);
  // A network that is in doubt sees the spectrum again, as if its material had not moved.
  if (carried && !(evidence.votes[label] >= kAmbiguousBelow) && !(evidence.density > allowed_)) {
    Floats unmoved = answer.features;
    send_home(unmoved.data(), track);
    evidence.followed.assign(evidence.votes.size(), 0);
    classifier_.classify(unmoved.data(), learnt.weights, evidence.followed.data());
  }
  evidence.strangeness = near.track >= classes_
                             ? strangeness(track)
                             : strangeness(spot.mean, spot.shots, spot.scatter, label);
}

void ClassMonitor::observe(const Answer& answer, int64_t shot) {
  if (open_.shots == kSpotShots || !continues(answer)) close_spot();
  const Evidence& evidence = answer.evidence;
  const Row row = row_of(answer.features.data());
  Row mean = open_.mean;
  move_towards(mean, row.data(), 1.f / (open_.shots + 1));
  Track& track = tracks_[open_.track = nearest(mean).track];
  open_.add(answer, 1, track);
  const Floats& votes = evidence.followed.empty() ? evidence.votes : evidence.followed;
  const bool sure = size_t(answer.label) < classes_ && votes[answer.label] >= settings_.confidence;
  // What the density finds novel would teach the network nothing about its classes.
  if (!(evidence.density > allowed_)) {
    open_shots_.push_back({row, shot, sure ? answer.label : Ustm::kUnsure});
  }

  // Half the square of a step is the scatter, wherever the mean may lie.
  follow_usual(track.scatter, squared_distance(row.data(), track.last_shot.data()) / 2, kSpotShots);
  track.last_shot = row;
  if (evidence.strangeness <= 1 && evidence.density < kDensitySpread * density_limit_) {
    follow_usual(track.density, evidence.density, kDensityShots);
  }
}

void ClassMonitor::close_spot() {
  Spot spot = std::exchange(open_, {});
  std::vector<Ustm::Shot> shots = std::exchange(open_shots_, {});
  if (spot.shots == 0) return;
  spot.votes.resize(classes_);
  float own = 0;
  for (const Ustm::Shot& shot : shots) own += squared_distance(shot.row.data(), spot.mean.data());
  if (shots.size() > 1) spot.scatter = std::max(spot.scatter, own / (shots.size() - 1));
  const size_t near = spot.track;
  Track track = tracks_[near];
  const bool carried = carries(track, spot), enough = spot.shots >= kFewestShots;
  const int label = carried ? track.label : argmax(spot.votes);
  const bool strange =
      near >= classes_ || strangeness(spot.mean, spot.shots, spot.scatter, label) > 1;

  for (Ustm::Shot& shot : shots) {
    if (strange || (carried && shot.label != label)) shot.label = Ustm::kUnsure;
    // The track undoes such a move, and a network that learnt it would intrude on absent classes.
    if (carried) send_home(shot.row.data(), track);
    ustm_.add(shot);
  }

  const auto move = [&](Track& moved, float memory) {
    moved.shots += spot.shots;
    move_towards(moved.place, spot.mean.data(), spot.shots / (spot.shots + memory));
  };
  if (near >= classes_) {
    tracks_.erase(tracks_.begin() + near);
    if (enough) track.label = label;
    move(track, kFewestShots);
    if (strangeness(track) > 1) tracks_.push_back(track);
  } else if (enough && strange) {
    if (tracks_.size() == classes_ + kMostStrangers) tracks_.erase(tracks_.begin() + classes_);
    const int64_t began = shots.empty() ? 0 : shots[0].number;
    tracks_.push_back({spot.mean, track.last_shot, spot.scatter, 0, label, int(spot.shots), began});
  } else if (enough && (carried || spot.votes[label] >= settings_.confidence * spot.shots)) {
    // A noisy spot counts for less.
    tracks_[label].place = row_of(nearest(spot.mean, label).row);
    move(tracks_[label], kFewestShots * std::max(1.f, spot.scatter / geometry_.scatter(label)));
  }
}

float ClassMonitor::density_limit() const {
  Floats usual;
  for (size_t label = 0; label < classes_; ++label) {
    // A class whose shots are mostly novel has no say.
    const float score = tracks_[label].density;
    if (score > 0 && score < density_limit_) usual.push_back(score);
  }
  if (usual.size() < std::min(kQuorum, classes_)) return density_limit_;
  // Of two in the middle, the lower counts.
  std::sort(usual.begin(), usual.end());
  return std::max(1.f, kDensitySpread * usual[(usual.size() - 1) / 2]);
}

void ClassMonitor::transfer(Checkpoint& checkpoint) {
  checkpoint(tracks_, open_, open_shots_);
  checkpoint.expect(tracks_.size() >= classes_ && (!open_.shots || open_.votes.size() >= classes_));
  checkpoint.expect(open_.track < tracks_.size());
  for (const Track& track : tracks_) checkpoint.expect(size_t(track.label) < classes_);
  for (const Ustm::Shot& shot : open_shots_) checkpoint.expect(ustm_.takes(shot));
}

}  // namespace libsadapt
