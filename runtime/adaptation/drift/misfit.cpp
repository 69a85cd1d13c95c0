#include "adaptation/drift/misfit.h"

#include <algorithm>
#include <cmath>

namespace libsadapt {
namespace {

void merge(Flags& flags, const Flags& more) {
  flags.resize(std::max(flags.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) flags[i] |= more[i];
}

}  // namespace

float mean_product(const Misfit& a, const Misfit& b) {
  return (dot(a.deviation, b.deviation) - dot(a.scores, b.scores)) / a.deviation.size();
}

const Misfit& Group::measure(const Reference& reference, const Corrector& corrector) {
  if (!misfit.deviation.empty()) return misfit;
  Floats corrected = root;
  corrector.apply(corrected, clipped);
  misfit.deviation = reference.deviation(corrected);
  misfit.scores = reference.scores(misfit.deviation);
  return misfit;
}

Group group_of(const RecentShot* shots, size_t count, float dark) {
  Group group{Floats(shots->binned.size())};
  float* sum = group.root.data();
  for (const RecentShot* shot = shots; shot != shots + count; ++shot) {
    const float level = level_of(shot->binned, dark), weight = std::isfinite(level) ? level : 0;
    const float scale = weight / std::sqrt(level);
    const auto add = [=](auto sum, auto x) { return sum + scale * root_of(positive(x - dark)); };
    map_lanes(sum, group.root.size(), add, sum, shot->binned.data());
    group.light += weight;
    merge(group.clipped, shot->clipped);
  }
  if (group.light > 0) group.root = scaled(std::move(group.root), 1 / group.light);
  return group;
}

Group pooled(const Groups& groups, const Floats& weights) {
  const float all_weight = std::max(total(weights), 1e-30f);
  Group all{Floats(groups[0].root.size())};
  for (size_t g = 0; g < groups.size(); ++g) {
    add_scaled(all.root, weights[g] / all_weight, groups[g].root);
    merge(all.clipped, groups[g].clipped);
  }
  return all;
}

void change_dark(const RecentShots& shots, float from, float to, Groups& groups) {
  if (from == to || groups.empty()) return;
  const auto root_at = [&](float dark) { return group_of(shots.data(), shots.size(), dark).root; };
  Floats change = root_at(to);
  add_scaled(change, -1, root_at(from));
  for (Group& group : groups) add_scaled(group.root, 1, change);
}

Floats group_weights(const Groups& groups) {
  Floats weights;
  for (const Group& group : groups) weights.push_back(mean_product(group.misfit, group.misfit));
  const float strange = kRise * median(weights);
  for (float& weight : weights) weight = weight > strange && strange > 0 ? strange / weight : 1;
  return weights;
}

float shared_misfit(const Groups& groups, const Floats& weights) {
  const Misfit& first = groups[0].misfit;
  Misfit earlier{Floats(first.deviation.size()), Floats(first.scores.size())};
  double products = 0, pairs = 0, weight = 0;
  for (size_t g = 0; g < groups.size(); ++g) {
    products += weights[g] * mean_product(groups[g].misfit, earlier);
    pairs += weights[g] * weight;
    add_scaled(earlier.deviation, weights[g], groups[g].misfit.deviation);
    add_scaled(earlier.scores, weights[g], groups[g].misfit.scores);
    weight += weights[g];
  }
  return pairs > 0 ? products / pairs : 0;
}

// It goes on from the alarm's limit, which is for two blocks.
float steady_misfit(const Reference& reference, size_t groups) {
  const size_t blocks = kParts * std::max<size_t>(groups, 1);
  return reference.sample_misfit * (kNegligible + kRise * 2 / blocks);
}

DriftEvidence::DriftEvidence(const Reference& reference, Transfer start, Transfer current,
                             RecentShots shots, Groups window)
    : reference(reference),
      start(std::move(start)),
      current(current),
      shots(std::move(shots)),
      window(std::move(window)) {
  this->start.damage = current.damage;
  Groups groups = groups_under(current);
  weights = group_weights(groups);
  misfit = shared_by(groups);
}

Groups DriftEvidence::groups_at(float dark) const {
  Groups groups;
  for (const Group& group : window) groups.push_back({group.root, group.clipped});
  change_dark(shots, current.dark, dark, groups);
  for (size_t count = shots.size() / kParts; groups.size() < kParts;) {
    groups.push_back(group_of(&shots[groups.size() * count], count, dark));
  }
  return groups;
}

Groups DriftEvidence::groups_under(const Transfer& transfer) const {
  Groups groups = groups_at(transfer.dark);
  const Corrector corrector(reference, transfer);
  for (Group& group : groups) group.measure(reference, corrector);
  return groups;
}

std::pair<float, float> DriftEvidence::shared_by(const Groups& groups) const {
  const float newest = mean_product(groups.back().misfit, groups.end()[-2].misfit);
  return {std::abs(shared_misfit(groups, weights)), newest};
}

Group DriftEvidence::pooled_at(float dark) const {
  if (sudden()) return pooled(groups_at(dark), weights);
  Groups all{pooled(window, weights)};
  change_dark(shots, current.dark, dark, all);
  return all[0];
}

}  // namespace libsadapt
