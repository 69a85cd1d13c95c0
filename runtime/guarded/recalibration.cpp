#include "guarded/recalibration.h"

#include <algorithm>
#include <utility>

#include "guarded/wording.h"

namespace libsadapt {
namespace {

// The most that may be left of the shared misfit. Few spectra are few rocks, and need more proof.
constexpr float kLeftAfterSudden = 1.f / 3, kLeftAfterGradual = 0.8f, kLeftAfterRicher = 1.05f;
constexpr float kLeastImproved = 2.f / 3;  // of the groups
// In units of the misfit that one unseen rock brings.
constexpr float kNegligible = 0.1f, kFamiliar = 3;

}  // namespace

Recalibration::Recalibration(const Reference& reference, const Calibration& current,
                             Suspicion suspicion, bool guards)
    : reference_(reference),
      current_(current),
      suspicion_(std::move(suspicion)),
      guards_(guards),
      weights_(group_weights(suspicion_.window)),
      before_(suspicion_.window, weights_),
      fit_(reference, current.damage, pooled(suspicion_.window, weights_)) {}

std::optional<DriftVerdict> Recalibration::advance() {
  if (fitted_) return judge();
  fitted_ = !fit_.advance();
  return std::nullopt;
}

SharedMisfit Recalibration::misfit_under(const Drift& drift) {
  const Corrector corrector(reference_, {drift, current_.damage});
  for (Group& group : suspicion_.window) measure_misfit(reference_, corrector, group);
  return {suspicion_.window, weights_};
}

DriftVerdict Recalibration::judge() {
  Drift fitted = fit_.drift();
  const SharedMisfit with_fit = misfit_under(fitted);
  const float rock = reference_.rock_misfit, negligible = kNegligible * rock;
  const float before = before_.overall, after = with_fit.overall;
  const float bare = current_.drift.none() ? before : misfit_under({}).overall;
  const auto change_to = [&](float misfit) {
    return format(" (misfit %.1f to %.1f)", std::max(before, 0.f) / rock,
                  std::max(misfit, 0.f) / rock);
  };
  const auto refuse = [&](const char* why) {
    return DriftVerdict{std::nullopt, before, why + change_to(after)};
  };
  if (!guards_) return {std::move(fitted), after, "calibrated with no guard" + change_to(after)};

  const float left = suspicion_.sudden ? kLeftAfterSudden : kLeftAfterGradual;
  // Written so that a fit which is not a number loses.
  const bool needed = after < std::min(kLeftAfterGradual * bare, bare - negligible);
  if (!needed && current_.drift.none())
    return refuse("the rocks have changed, or the plasma: no calibration fits");
  if (!needed && bare <= (suspicion_.sudden ? left * before : before + negligible)) {
    return {Drift{}, bare, "the drift has gone, and its calibration with it" + change_to(bare)};
  }
  if (!(after <= kFamiliar * rock || after <= kLeftAfterSudden * bare)) {
    return refuse(
        "kept the calibration: with a new one the spectra still look like no trained rock");
  }
  if (suspicion_.richer && after <= kLeftAfterRicher * before + negligible) {
    return {std::move(fitted), after, "refined the calibration on more spectra" + change_to(after)};
  }
  if (!(after < std::min(left * before, before - negligible))) {
    return refuse("kept the calibration: a new one fits little better");
  }
  size_t improved = 0;
  for (size_t g = 0; g < weights_.size(); ++g)
    improved += with_fit.by_group[g] < before_.by_group[g];
  if (improved < kLeastImproved * weights_.size()) {
    return refuse("kept the calibration: a new one helps only some of the rocks");
  }
  const char* what = suspicion_.sudden ? "calibrated after a sudden change" : "calibrated";
  return {std::move(fitted), after, what + change_to(after)};
}

}  // namespace libsadapt
