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

Group group_of(const RecentShot* shots, size_t count, float dark) {
  const size_t bins = shots->binned.size();
  Floats root(bins), sum(bins);
  Group group{Floats(bins), {}, {}};
  float all_light = 0;
  for (const RecentShot* shot = shots; shot != shots + count; ++shot) {
    const float light = take_root(shot->binned.data(), root, dark);
    add_scaled(sum.data(), light, root.data(), bins);
    all_light += light;
    merge(group.clipped, shot->clipped);
  }
  if (all_light > 0) add_scaled(group.root.data(), 1 / all_light, sum.data(), bins);
  return group;
}

void change_dark(const RecentShots& shots, float from, float to, Groups& groups) {
  if (from == to || groups.empty()) return;
  const auto root_at = [&](float dark) { return group_of(shots.data(), shots.size(), dark).root; };
  Floats change = root_at(to);
  add_scaled(change.data(), -1, root_at(from).data(), change.size());
  for (Group& group : groups) add_scaled(group.root.data(), 1, change.data(), change.size());
}

Floats misfit_of(const Reference& reference, const Corrector& corrector, Group group) {
  corrector.apply(group.root, group.clipped);
  return reference.misfit(group.root);
}

float mean_product(const Floats& a, const Floats& b) {
  return dot(a.data(), b.data(), a.size()) / a.size();
}

Floats group_weights(const Groups& groups) {
  Floats weights;
  for (const Group& group : groups) weights.push_back(mean_product(group.misfit, group.misfit));
  const float strange = kRise * median(weights);
  for (float& weight : weights) weight = weight > strange && strange > 0 ? strange / weight : 1;
  return weights;
}

float shared_misfit(const Groups& groups, const Floats& weights) {
  Floats earlier(groups[0].misfit.size());
  double products = 0, pairs = 0, weight = 0;
  for (size_t g = 0; g < groups.size(); ++g) {
    products += weights[g] * mean_product(groups[g].misfit, earlier);
    pairs += weights[g] * weight;
    add_scaled(earlier.data(), weights[g], groups[g].misfit.data(), earlier.size());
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
    : reference(&reference),
      start(std::move(start)),
      current(current),
      shots(std::move(shots)),
      window(std::move(window)) {
  this->start.damage = current.damage;
  weights = group_weights(groups_under(current));
  misfit = misfit_under(current);
}

Groups DriftEvidence::groups_at(float dark) const {
  Groups groups;
  for (const Group& group : window) groups.push_back({group.root, group.clipped, {}});
  change_dark(shots, current.dark, dark, groups);
  for (size_t count = shots.size() / kParts; groups.size() < kParts;) {
    groups.push_back(group_of(&shots[groups.size() * count], count, dark));
  }
  return groups;
}

Groups DriftEvidence::groups_under(const Transfer& transfer) const {
  Groups groups = groups_at(transfer.dark);
  const Corrector corrector(*reference, transfer);
  for (Group& group : groups) group.misfit = misfit_of(*reference, corrector, group);
  return groups;
}

std::pair<float, float> DriftEvidence::misfit_under(const Transfer& transfer) const {
  const Groups all = groups_under(transfer);
  const float newest = mean_product(all.back().misfit, all.end()[-2].misfit);
  return {std::abs(shared_misfit(all, weights)), newest};
}

Group DriftEvidence::pooled_at(float dark) const {
  const Groups groups = groups_at(dark);
  const float all_weight = total(weights.data(), weights.size());
  Group all{Floats(reference->bins()), {}, {}};
  for (size_t g = 0; g < groups.size(); ++g) {
    add_scaled(all.root.data(), weights[g] / all_weight, groups[g].root.data(), all.root.size());
    merge(all.clipped, groups[g].clipped);
  }
  return all;
}

}  // namespace libsadapt
