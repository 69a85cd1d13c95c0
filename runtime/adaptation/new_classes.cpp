#include "adaptation/new_classes.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {
namespace {

// A discriminant's covariance blends the new class's own, its rival's and that of all classes
// (Friedman's regularised discriminant analysis): twenty shots cannot give one alone.
constexpr double kOwnShare = 0.4, kRivalShare = 0.4, kRidge = 0.02;
// Of a rival's own rows, the new class may take this share.
constexpr float kMostTaken = 0.02f;
// A spectrum is novel at this many times the distance of the class's own shots.
constexpr float kRadius = 2.5f;
constexpr size_t kMostRows = 256, kMostSpectra = 64;

struct Group {
  std::vector<const float*> rows;
  Doubles mean = Doubles(kFeatures);

  void add(const Floats& features) {
    for (size_t i = 0; i < features.size(); i += kFeatures) rows.push_back(&features[i]);
  }

  // Thins the rows evenly, and takes their mean.
  void close() {
    const size_t count = std::min(rows.size(), kMostRows);
    for (size_t n = 0; n < count; ++n) rows[n] = rows[n * rows.size() / count];
    rows.resize(count);
    for (const float* row : rows) {
      for (size_t i = 0; i < kFeatures; ++i) mean[i] += row[i] / double(count);
    }
  }

  // Adds `share` of their covariance to the lower triangle of `matrix`.
  void add_covariance(double share, Doubles& matrix) const {
    Floats columns(kFeatures * rows.size());
    for (size_t n = 0; n < rows.size(); ++n) {
      for (size_t i = 0; i < kFeatures; ++i) columns[i * rows.size() + n] = rows[n][i] - mean[i];
    }
    const Doubles scatter = gram(columns.data(), kFeatures, rows.size());
    for (size_t i = 0; i < matrix.size(); ++i) matrix[i] += share * scatter[i] / rows.size();
  }
};

// Appends the weights and bias of the log odds for `own` against `rival`.
void discriminate(const Group& own, const Group& rival, Doubles covariance, Floats& out) {
  rival.add_covariance(kRivalShare, covariance);
  double trace = 1e-12;
  for (size_t i = 0; i < kFeatures; ++i) trace += covariance[i * (kFeatures + 1)];
  Doubles apart(kFeatures);
  for (size_t i = 0; i < kFeatures; ++i) {
    covariance[i * (kFeatures + 1)] += kRidge * trace / kFeatures;
    apart[i] = own.mean[i] - rival.mean[i];
  }
  const Doubles solved = Cholesky(covariance, kFeatures).solve(std::move(apart));
  const Floats weights(solved.begin(), solved.end());
  float border = 0;
  for (size_t i = 0; i < kFeatures; ++i) border += weights[i] * (own.mean[i] + rival.mean[i]) / 2;
  Floats scores;
  for (const float* row : rival.rows) scores.push_back(dot(weights.data(), row, kFeatures));
  std::sort(scores.begin(), scores.end(), std::greater());
  out.insert(out.end(), weights.begin(), weights.end());
  out.push_back(-std::max(border, scores[size_t(kMostTaken * scores.size())]));
}

void surround(const std::vector<Floats>& prepared, AddedClass& added) {
  const size_t count = prepared.size();
  added.centre.assign(prepared[0].size(), 0);
  for (const Floats& shot : prepared) add_scaled(added.centre, 1.f / count, shot);
  added.radius = 1;
  float squares = 1e-12f;
  for (const Floats& shot : prepared) squares += std::pow(added.novelty(shot), 2);
  added.radius = kRadius * std::sqrt(squares / (count - 1));
}

}  // namespace

void NewClassFit::add(const std::string& label, const Answer& answer) {
  const std::vector<std::string>& classes = classifier_.classes();
  const bool is_new = std::find(classes.begin(), classes.end(), label) == classes.end();
  std::vector<Shots>& all = is_new ? added_ : trained_;
  auto shots = std::find_if(all.begin(), all.end(), [&](auto& s) { return s.label == label; });
  if (shots == all.end()) shots = all.insert(shots, {label, {}, {}});
  shots->features.insert(shots->features.end(), answer.features.begin(), answer.features.end());
  if (!is_new) return;
  if (shots->prepared.size() == kMostSpectra) shots->prepared.erase(shots->prepared.begin());
  shots->prepared.push_back(answer.prepared);
}

AddedClasses NewClassFit::fit() const {
  std::vector<const Shots*> enough;
  for (const Shots& shots : added_) {
    if (shots.prepared.size() >= kFewestShotsOfNewClass) enough.push_back(&shots);
  }
  if (enough.empty()) return {};

  const Lltm& lltm = classifier_.lltm();
  std::vector<Group> groups(classifier_.classes().size());
  for (size_t row = 0; row < lltm.rows(); ++row) {
    groups[lltm.label(row)].rows.push_back(lltm.features(row));
  }
  groups.erase(std::remove_if(groups.begin(), groups.end(), [](auto& g) { return g.rows.empty(); }),
               groups.end());
  const size_t trained = groups.size();
  for (const Shots* shots : enough) groups.emplace_back().add(shots->features);
  for (const Shots& shots : trained_) groups.emplace_back().add(shots.features);
  for (Group& group : groups) group.close();
  Doubles pooled(kFeatures * kFeatures);
  for (size_t k = 0; k < trained; ++k) {
    groups[k].add_covariance((1 - kOwnShare - kRivalShare) / trained, pooled);
  }

  AddedClasses result;
  for (size_t k = 0; k < enough.size(); ++k) {
    const Group& own = groups[trained + k];
    Doubles covariance = pooled;
    own.add_covariance(kOwnShare, covariance);
    AddedClass& added = result.classes.emplace_back();
    for (const Group& rival : groups) {
      if (&rival != &own) discriminate(own, rival, covariance, added.discriminants);
    }
    surround(enough[k]->prepared, added);
    result.names.push_back(enough[k]->label);
  }
  lltm.release();
  return result;
}

}  // namespace libsadapt
