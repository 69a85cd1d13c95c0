#include "adaptation/weights/learner.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {
namespace {

// Classes have moved if the latest shots lie so much further from them than unseen ones did.
constexpr float kMoved = 1.3f;
// In the mean probability of the latest shots' labels.
constexpr float kLeastGain = 0.01f;
constexpr size_t kMostIntervals = 16;
// A labelled class is where so many of its newest shots are.
constexpr size_t kLabelledShots = 20;

}  // namespace

Learner::Learner(Classifier& classifier, const GuardedSettings& settings, size_t ustm,
                 LabelledSpectra& labels)
    : classifier_(classifier),
      settings_(settings),
      labels_(labels),
      ustm_(ustm, classifier.classes().size()),
      classes_(classifier, settings, ustm_) {}

bool Learner::self_trains() const {
  return settings_.retrains &&
         classifier_.lltm().trained_rows() >= kFewestClassRows * classifier_.classes().size();
}

void Learner::follow(const Generation& current) {
  follows_drift_ = current.classifier.fits_drift;
  classes_.follow(current);
}

void Learner::observe(const Answer& answer, int64_t shot) {
  classes_.observe(answer, shot);
  novel_run_ = answer.novel ? novel_run_ + 1 : 0;
  Findings unheard;
  if (++shots_ % kInterval == 0 && !follows_drift_) moved_ = classes_moved(unheard);
}

bool Learner::due(bool instrument_differs) const {
  return shots_ >= interval_ && self_trains() && (moved_ || follows_drift_ || instrument_differs);
}

// Older shots lean to the rare classes, and so are no fair sample of the stream.
FeatureRows Learner::latest() const {
  int64_t newest = 0;
  for (const Ustm::Shot& shot : ustm_.shots()) newest = std::max(newest, shot.number);
  FeatureRows rows;
  for (const auto& [row, number, label] : ustm_.shots()) {
    if (size_t(newest - number) >= 2 * kInterval) continue;
    rows.features.insert(rows.features.end(), row.begin(), row.end());
    rows.labels.push_back(label);
  }
  return rows;
}

float Learner::trust(const Floats& weights) const {
  const FeatureRows rows = latest();
  const Floats votes = classifier_.classify_all(rows.features, weights);
  const size_t count = rows.labels.size(), classes = classifier_.classes().size();
  float mean = 0;
  for (size_t n = 0; n < count; ++n) {
    if (rows.labels[n] != Ustm::kUnsure) mean += votes[n * classes + rows.labels[n]] / count;
  }
  return mean;
}

bool Learner::classes_moved(Findings& findings) const {
  const ClassGeometry& geometry = classifier_.geometry();
  const Floats rows = latest().features;
  Floats distances(rows.size() / kFeatures, INFINITY);
  for (size_t n = 0; n < distances.size(); ++n) {
    for (size_t label = 0; label < classifier_.classes().size(); ++label) {
      const float squares = squared_distance(&rows[n * kFeatures], geometry.mean(label));
      distances[n] = std::fmin(distances[n], squares / geometry.scatter(label));
    }
  }
  const float moved = distances.empty() ? 0 : median(distances) / settings_.usual_distance;
  if (!self_trains() || !(moved > kMoved)) return false;
  findings.push_back({"classes-moved", {std::sqrt(moved)}});
  return true;
}

// What was followed under a name that the user now disputes is forgotten.
void Learner::take_labels(LearntClassifier& learnt) {
  const FeatureRows& given = labels_.rows();
  const std::vector<bool> wrong = disputed(classifier_, learnt.weights, given);
  learnt.labelled = given.labels.empty() ? Floats() : classifier_.geometry().means();
  for (size_t label = 0; label < wrong.size() && !given.labels.empty(); ++label) {
    if (wrong[label]) classes_.forget(label);
    Row place = row_of(&learnt.labelled[label * kFeatures]);
    for (size_t n = given.labels.size(), taken = 0; n-- > 0 && taken < kLabelledShots;) {
      if (size_t(given.labels[n]) != label) continue;
      move_towards(place, &given.features[n * kFeatures], 1.f / ++taken);
    }
    std::copy(place.begin(), place.end(), &learnt.labelled[label * kFeatures]);
  }
  classes_.follow(learnt);
}

std::unique_ptr<Retraining> Learner::plan(LearntClassifier& learnt, Scope scope,
                                          bool instrument_differs, uint64_t seed,
                                          Findings& findings) {
  const bool all_novel = novel_run_ >= kInterval / 2;
  if (all_novel) findings.push_back({"all-novel"});
  // Joining a drift correction that is made anyway saves a generation on flash.
  const bool joins = 2 * shots_ >= interval_ && (moved_ || follows_drift_ || instrument_differs);
  const bool relabelled = scope == Scope::kUnlearn || labels_.unlearnt();
  const bool first_look = shots_ > 0 && !follows_drift_;
  if (!joins && (scope == Scope::kDrift || !(relabelled || first_look))) return nullptr;
  shots_ = 0;
  moved_ = false;

  const auto reset_weights = [&] {
    learnt = {classifier_.initial_weights(), false, 0, learnt.labelled};
    findings.push_back({"weights-reset"});
  };
  if (scope == Scope::kUnlearn) reset_weights();
  if (relabelled) take_labels(learnt);
  const bool drifts = classes_moved(findings) || (instrument_differs && self_trains());
  const bool enough = ustm_.shots().size() >= std::min(kInterval / 2, ustm_.capacity());
  if (drifts && !enough) findings.push_back({"ustm-small", {double(ustm_.shots().size())}});
  const bool resets = !drifts && learnt.fits_drift, follows = drifts && enough && !all_novel;
  if (resets) reset_weights();
  const bool teaches = settings_.retrains && !labels_.empty() && (relabelled || resets);
  if (!follows && !teaches) return nullptr;
  return std::make_unique<Retraining>(classifier_, settings_, labels_.rows(), ustm_, follows, seed);
}

void Learner::settle(const Floats& before, const Floats& after) {
  const bool gained = trust(after) - trust(before) > kLeastGain;
  interval_ = gained ? kInterval : std::min(2 * interval_, kMostIntervals * kInterval);
}

}  // namespace libsadapt
