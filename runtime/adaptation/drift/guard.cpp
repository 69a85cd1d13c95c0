#include "adaptation/drift/guard.h"

#include <algorithm>

#include "base/error.h"

namespace libsadapt {
namespace {

// Of the misfit under the correction in force, plus one unseen sample's: what a fit must remove.
constexpr float kLeastGain = 0.1f;
// In squared tolerances. The further beyond it a fit leaves the spectra, the more it must explain.
constexpr float kStrange = 3;

DriftVerdict verdict(const DriftEvidence& evidence, const char* code, float told,
                     std::optional<Transfer> transfer = {}) {
  const float sample = evidence.reference.sample_misfit, before = evidence.misfit.first;
  return {transfer, transfer ? told : before, {code, {before / sample, told / sample}}};
}

// Written so that a fit which is not a number loses.
DriftVerdict judge(const DriftFit& fit, bool guards) {
  const DriftEvidence& evidence = fit.evidence();
  const float sample = evidence.reference.sample_misfit;
  const auto [before, newest_before] = evidence.misfit;
  const auto [after, newest_after] = evidence.shared_by(evidence.groups_under(fit.transfer()));
  if (!guards) return verdict(evidence, "calibrated-unguarded", after, fit.transfer());

  // A correction that does next to nothing is dropped, whatever the fit says. But an alarm may be
  // of one strange sample, which fits badly either way and says nothing of the instrument.
  const bool corrected = !evidence.current.same_fit(evidence.start), sudden = evidence.sudden();
  const float uncorrected =
      corrected ? evidence.shared_by(evidence.groups_under(evidence.start)).first : before;
  const bool useless = corrected && uncorrected <= before + kNegligible * sample;
  const DriftVerdict gone = verdict(evidence, "drift-gone", uncorrected, evidence.start);
  const float steady = steady_misfit(evidence.reference, evidence.window.size());
  if (useless && uncorrected < steady) return gone;

  const char* objection = nullptr;
  const float to_explain = sudden ? std::min(uncorrected, before) : uncorrected;
  if (!fit.plausible()) {
    objection = "fit-implausible";
  } else if (!(after * std::max(1.f, after / kStrange) < kMostUnexplained * to_explain) ||
             to_explain - after < kNegligible * sample) {
    objection = "no-fit";
  } else if (newest_after > newest_before + sample) {
    // The evidence spans a change, and the fit is right for neither part.
    objection = "fit-partial";
  } else if (before - after < kLeastGain * (before + sample)) {
    objection = "fit-no-better";
  } else {
    return verdict(evidence, "calibrated", after, fit.transfer());
  }
  if (useless && (!sudden || kRise * uncorrected < before)) return gone;
  return verdict(evidence, objection, after);
}

}  // namespace

std::optional<DriftVerdict> advance_to_verdict(DriftFit& fit, bool guards) {
  try {
    return fit.advance() ? std::nullopt : std::optional(judge(fit, guards));
  } catch (const Error&) {
    // The fit has run beyond what a corrector takes. That needs a verdict too, or the alarm stays.
    return verdict(fit.evidence(), "fit-implausible", fit.evidence().misfit.first);
  }
}

std::optional<Transfer> fit_at_once(DriftEvidence evidence) {
  for (DriftFit fit(std::move(evidence));;) {
    if (auto verdict = advance_to_verdict(fit, true)) return verdict->transfer;
  }
}

}  // namespace libsadapt
