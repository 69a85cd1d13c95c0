#include "adaptation/weights/retraining.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {
namespace {

constexpr size_t kStepsInSlice = 8;
// So many differences between shots stand for all classes' noise, each with the nearest of so many.
constexpr size_t kDifferences = 768, kNeighbours = 32;
// With so many shots, USTM and LLTM speak equally for a class.
constexpr float kPresent = 16;
constexpr size_t kMostCheckRows = 1024;
// Of its recall on LLTM, since a class may walk into a part of another's old place.
constexpr float kLeastKept = 0.8f;

// For each class, how many of its rows these weights name rightly; and which they name wrongly.
std::pair<Floats, std::vector<bool>> score(Classifier& classifier, const Floats& weights,
                                           const FeatureRows& rows) {
  const Floats votes = classifier.classify_all(rows.features, weights);
  const size_t classes = classifier.classes().size();
  std::pair<Floats, std::vector<bool>> found{Floats(classes), std::vector<bool>(classes)};
  for (size_t n = 0; n < rows.labels.size(); ++n) {
    const float* own = &votes[n * classes];
    const int label = std::max_element(own, own + classes) - own;
    found.first[label] += label == rows.labels[n];
    if (label != rows.labels[n]) found.second[label] = true;
  }
  return found;
}

float presence(const std::vector<uint32_t>& shots) {
  return shots.size() / (shots.size() + kPresent);
}

}  // namespace

std::vector<bool> disputed(Classifier& classifier, const Floats& weights,
                           const FeatureRows& given) {
  return score(classifier, weights, given).second;
}

Retraining::Retraining(Classifier& classifier, const GuardedSettings& settings, FeatureRows given,
                       const Ustm& ustm, bool follows_drift, uint64_t seed)
    : classifier_(classifier),
      settings_(settings),
      given_(std::move(given)),
      recent_(ustm.shots()),
      follows_drift_(follows_drift),
      known_(classifier.classes().size()),
      seen_(known_.size()),
      noise_(known_.size()),
      random_(seed),
      trainer_(classifier, classifier.initial_weights(), random_.next()) {
  const Lltm& lltm = classifier.lltm();
  for (size_t row = 0; row < lltm.trained_rows(); ++row) known_[lltm.label(row)].push_back(row);
  for (size_t n = 0; n < recent_.size(); ++n) {
    if (recent_[n].label != Ustm::kUnsure) seen_[recent_[n].label].push_back(n);
  }
  // What one class shows may be its samples' own doing, so one more class counts as unmoved.
  float classes = 1;
  for (size_t label = 0; label < seen_.size(); ++label) {
    const float weight = presence(seen_[label]), each = weight / seen_[label].size();
    for (size_t n : seen_[label])
      add_scaled(shared_shift_.data(), each, recent_[n].row.data(), kFeatures);
    add_scaled(shared_shift_.data(), -weight, classifier.geometry().mean(label), kFeatures);
    classes += weight;
  }
  for (float& sum : shared_shift_) sum /= classes;
}

// Differences between near neighbours: how a class's shots vary now or, if it has been absent, how
// they did. Each class has its own, since a noisy one's would blur the borders of quiet ones.
void Retraining::draw_noise() {
  const size_t classes = known_.size(), each = (kDifferences + classes - 1) / classes;
  for (size_t label = 0; label < classes; ++label) {
    if (known_[label].empty()) continue;
    for (size_t n = 0; n < each; ++n) {
      const bool now = random_.uniform() < presence(seen_[label]);
      const auto shot = [&] {
        return now ? recent_[any(seen_[label])].row.data()
                   : classifier_.lltm().features(any(known_[label]));
      };
      const float *from = shot(), *to = from;
      float least = INFINITY;
      for (size_t tried = 0; tried < kNeighbours; ++tried) {
        const float* other = shot();
        const float squares = squared_distance(from, other);
        if (other != from && squares < least) least = squares, to = other;
      }
      add_scaled(noise_[label].emplace_back(row_of(from)).data(), -1, to, kFeatures);
    }
  }
}

bool Retraining::advance() {
  if (steps_ == 0) draw_noise();
  for (size_t n = std::min(kStepsInSlice, settings_.steps - steps_); n > 0; --n) step();
  return steps_ == settings_.steps;
}

void Retraining::step() {
  Batch& batch = trainer_.batch();
  std::array<int, kStepRows> labels;
  const auto set = [&](size_t row, const float* features, int label) {
    labels[row] = label;
    batch.set_row(row, features, label, 1.f / kStepRows);
  };
  for (size_t row = 0; row < kStepRows; ++row) {
    int label;
    while (known_[label = random_.below(known_.size())].empty()) continue;
    set(row, classifier_.lltm().features(any(known_[label])), label);
  }
  // LLTM's targets are generation 0's own probabilities, so a modest model stays modest (Li and
  // Hoiem, 2016, "Learning without forgetting").
  classifier_.classify_rows(batch.features.data(), classifier_.initial_weights(),
                            batch.class_targets.data());

  for (size_t row = 0; row < kStepRows; ++row) {
    float* features = &batch.features[row * kFeatures];
    if (row < kStepRows / 4 && !given_.labels.empty()) {
      const size_t drawn = random_.below(given_.labels.size());
      set(row, &given_.features[drawn * kFeatures], given_.labels[drawn]);
    } else if (row >= kStepRows / 2 || !follows_drift_) {
      // It stays LLTM's.
    } else if (!settings_.balances) {
      const Ustm::Shot& shot = any(recent_);
      if (shot.label != Ustm::kUnsure) set(row, shot.row.data(), shot.label);
    } else if (random_.uniform() < presence(seen_[labels[row]])) {
      set(row, recent_[any(seen_[labels[row]])].row.data(), labels[row]);
    } else {
      add_scaled(features, 1, shared_shift_.data(), kFeatures);
      set(row, row_of(features).data(), labels[row]);
    }
    const float size = random_.below(2) ? settings_.noise : -settings_.noise;
    const std::vector<Row>& noise = noise_[labels[row]];
    if (!noise.empty()) add_scaled(features, size, any(noise).data(), kFeatures);
  }
  const float left = 1 - float(steps_++) / settings_.steps;
  trainer_.step(settings_.rate * std::min(1.f, 2 * left));
}

// The lowest ratio of a class's recall on LLTM to generation 0's. Where the user's labels overrule
// the training set, it is right to forget.
float Retraining::least_kept(const Floats& weights) {
  const Lltm& lltm = classifier_.lltm();
  const Floats& initial = classifier_.initial_weights();
  FeatureRows rows;
  for (size_t n = 0, count = std::min(lltm.rows(), kMostCheckRows); n < count; ++n) {
    const size_t row = n * lltm.rows() / count;
    rows.features.insert(rows.features.end(), lltm.features(row), lltm.features(row) + kFeatures);
    rows.labels.push_back(lltm.label(row));
  }
  const std::vector<bool> overruled = disputed(classifier_, initial, given_);
  const Floats before = score(classifier_, initial, rows).first;
  const Floats after = score(classifier_, weights, rows).first;
  float least = 1;
  for (size_t k = 0; k < before.size(); ++k) {
    if (!overruled[k] && before[k] > 0) least = std::min(least, after[k] / before[k]);
  }
  return least;
}

bool Retraining::judge(LearntClassifier& learnt, Findings& findings) {
  const Floats& weights = trainer_.weights();
  const bool finite = all_finite(weights);
  const float kept = finite ? least_kept(weights) : 0;
  const bool passes = finite && (kept >= kLeastKept || !settings_.guards);
  findings.push_back({passes ? "retrained" : finite ? "weights-forget" : "diverged"});
  if (const double count = given_.labels.size(); count > 0 && finite) {
    const auto right = [&](const Floats& tested) {
      return 100 * total(score(classifier_, tested, given_).first) / count;
    };
    findings.push_back({"label-accuracy", {count, right(learnt.weights), right(weights)}});
  }
  if (follows_drift_) findings.push_back({"ustm-shots", {double(recent_.size())}});
  findings.push_back({"lltm-kept", {100 * kept}});
  if (!passes) return false;

  Floats noises;
  for (const Ustm::Shot& shot : recent_)
    noises.push_back(classifier_.geometry().noise(shot.row.data()));
  learnt = {weights, follows_drift_, follows_drift_ ? median(noises) : 0, learnt.labelled};
  return true;
}

}  // namespace libsadapt
