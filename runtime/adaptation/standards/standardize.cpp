#include "adaptation/standards/standardize.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "adaptation/drift/drift_text.h"
#include "adaptation/drift/guard.h"
#include "adaptation/standards/content_fit.h"
#include "adaptation/standards/identity.h"
#include "adaptation/standards/transfer_fit.h"

namespace libsadapt {
namespace {

using Code = StandardizeCode;
using Verdict = StandardizeVerdict;

// A bias is taken for real at this many times the squared error that chance brings.
constexpr float kChangedContents = 3;
// What the others' correction may leave of a standard's squared difference. A change that is not
// the instrument's is shared only in part, and correcting it would harm every other material.
constexpr float kLeftIfFailed = 0.5f, kLeftIfPassed = 0.25f;
// A squared difference of prepared spectra that is as good as none.
constexpr float kLeastDiscord = 1e-3f;
// In half intervals: a lone certificate that is further off belongs to something else.
constexpr float kLargestBias = 2.5f;
// The least that a correction by one standard leaves wrong, as a share of the model's own variance.
constexpr float kVarianceOfCorrection = 0.5f, kLargestWidening = 2;
// A novelty that a changed plasma stays under, and strangers do not.
constexpr float kLargestAllowance = 2.5f, kLargestNovelty = 5;
constexpr float kAllowedShare = 0.9f;

// The drift since `start` that their shots show with no spectrum from home, if the guard passes it.
std::optional<Transfer> drift_shown(const Reference& reference, const Standard* standards,
                                    size_t count, const Transfer& start = {},
                                    const Transfer& current = {}) {
  RecentShots shots;
  for (size_t s = 0; s < count; ++s) {
    for (const Floats& shot : standards[s].binned) shots.push_back({0, 0, false, shot, {}});
  }
  if (shots.size() < kParts) return std::nullopt;
  DriftEvidence evidence(reference, start, current, std::move(shots), {});
  if (!(evidence.misfit.first > steady_misfit(reference, count / kParts))) return std::nullopt;
  return fit_at_once(std::move(evidence));
}

// A refusal is thrown, as a `Verdict`.
struct Standardizing {
  Model& model;
  const StandardLibrary& library;
  const ActiveGeneration& current;
  std::vector<Standard> standards;

  std::vector<const Standard*> known = {};
  Generation candidate = current.generation;
  Verdict accepted = {Code::kAccepted};

  Verdict run(bool contents_only) {
    for (size_t s = 0; s < standards.size(); ++s) {
      // Several standards vouch for each other. One alone needs several shots, or their average.
      const size_t shots = standards[s].shots;
      const size_t wanted = standards.size() == 1 && shots > 1 ? SIZE_MAX : shots;
      if (standards[s].binned.size() < std::clamp<size_t>(wanted, 1, kFewestShotsToStandardize))
        return {Code::kFewShots, s};
      if (standards[s].known()) known.push_back(&standards[s]);
    }
    const std::vector<CheckedStandard> before = check(current);
    bool passed = true;
    for (size_t s = 0; s < standards.size(); ++s) passed &= reads_well(standards[s], before[s]);
    compare_certificates(before);
    // Samples change too, as a crater deepens, and one alone cannot tell that from the instrument.
    if (known.size() > (passed ? 1 : 0)) correct_instrument(passed);
    if (!accepted.starts_anew && !contents_only) correct_drift();
    const bool new_contents = correct_contents(before, passed);
    if (!accepted.new_transfer && !new_contents)
      return {passed ? Code::kNotNeeded : Code::kNoBetter};
    float& widening = candidate.standardization.widening;
    widening = std::max(widening, std::sqrt(1 + kVarianceOfCorrection / standards.size()));
    if (new_contents)
      refuse_beyond(check(model.activate(candidate)), &Comparison::models_tolerance);
    accepted.generation = std::move(candidate);
    return accepted;
  }

  // Leaves each standard with its reading under `active`.
  std::vector<CheckedStandard> check(const ActiveGeneration& active) {
    for (Standard& standard : standards) standard.reading = read(active, standard.binned);
    return check_standards(model, library, active, standards);
  }

  Reading read(const ActiveGeneration& active, const std::vector<Floats>& shots) {
    Reading reading;
    for (const Floats& shot : shots) reading.add(answer_binned(model, active, shot));
    return reading;
  }

  // An averaged spectrum is too little for a check, but not for this.
  bool reads_well(const Standard& standard, const CheckedStandard& result) {
    if (result.code != CheckCode::kFewShots) return result.code == CheckCode::kPassed;
    return !answer_binned(model, current, standard.mean()).novel &&
           (result.analytes.empty() || result.worst().passed());
  }

  // Refuses the certificate with the content that is furthest beyond its `limit`, if any is.
  template <typename Limit>
  void refuse_beyond(const std::vector<CheckedStandard>& results, Limit limit) {
    Verdict refusal{Code::kWrongCertificate};
    float worst = 1;
    for (size_t s = 0; s < results.size(); ++s) {
      for (const Comparison& each : results[s].analytes) {
        const float excess = std::abs(each.bias()) / std::invoke(limit, each);
        if (excess > worst) worst = excess, refusal.culprit = s, refusal.comparison = each;
      }
    }
    if (refusal.comparison) throw refusal;
  }

  // A standard that training knew should come with the certificate that it had then.
  void compare_certificates(std::vector<CheckedStandard> results) {
    for (size_t s = 0; s < results.size(); ++s) {
      for (Comparison& each : results[s].analytes) {
        each.found = standards[s].known() ? standards[s].trained_certificate[each.analyte] : NAN;
      }
    }
    refuse_beyond(results, &Comparison::reach_of_mean);
  }

  // The squared difference of a standard's mean from its mean at home, as the models see them.
  float difference(const ActiveGeneration& active, const Standard& standard) {
    Floats apart = standard.trained;
    model.front_end().normalise(apart.data());
    add_scaled(apart, -1, answer_binned(model, active, standard.mean()).prepared);
    return dot(apart, apart);
  }

  // The mean square of how its contents differ from those at home, in the model's own errors.
  float misreading(const ActiveGeneration& active, const Standard& standard) {
    const size_t analytes = model.oxides().size();
    const Reading trained = read(model.activate(model.initial_generation()), {standard.trained});
    const Floats now = answer_binned(model, active, standard.mean()).oxides;
    float sum = 0;
    for (size_t k = 0; k < analytes; ++k) {
      const float deviation = trained.reach.mean[k] / library.deviations_in_reach();
      if (deviation > 0) sum += std::pow((now[k] - trained.contents.mean[k]) / deviation, 2);
    }
    return sum / std::max<size_t>(analytes, 1);
  }

  // The trained model on another instrument. Broken channels stay broken, and added classes stay.
  Generation generation_for(const Transfer& instrument) {
    Generation generation = model.initial_generation();
    generation.transfer = generation.standardization.instrument = instrument;
    generation.transfer.damage = current.generation.transfer.damage;
    generation.added = current.generation.added;
    return generation;
  }

  // Each standard in turn stands for the samples to come, under what the others say of the
  // instrument. One alone has only itself.
  void correct_instrument(bool passed) {
    const Reference& reference = model.reference();
    const auto [instrument, by_others] = fit_transfer(reference, known);
    const size_t count = known.size();
    float before = 0, after = 0, misread_before = 0, misread = 0, worst = 0;
    std::optional<Verdict> impostor;
    Floats novelty, seen;
    for (size_t out = 0; out < count; ++out) {
      const Standard* standard = known[out];
      const ActiveGeneration trial =
          model.activate(generation_for(count == 1 ? instrument : by_others[out]));
      before += difference(current, *standard), after += difference(trial, *standard);
      misread_before += misreading(current, *standard) / count;
      misread += misreading(trial, *standard) / count;
      for (float each : read(trial, standard->binned).novelty) novelty.push_back(each);

      Corrector(reference, by_others[out]).bring_home(standard->mean(), {}, seen);
      const auto found = find_impostor(library, reference.binning, seen, *standard, known);
      if (!found) continue;
      // An impostor spoils the others' turns too. Without it, they agree.
      float discord = kLeastDiscord;
      for (const Standard* other : known)
        discord += other == standard ? 0 : difference(trial, *other);
      if (found->mismatch / discord < worst) continue;
      impostor = {Code::kWrongStandard, size_t(standard - standards.data()), {}, found->resembles};
      worst = found->mismatch / discord;
    }
    const bool better = after < (passed ? kLeftIfPassed : kLeftIfFailed) * before;
    if (impostor && (better || !passed)) throw *impostor;
    if (!better) return;
    candidate = generation_for(instrument);
    candidate.standardization.novelty_allowance =
        std::fmin(std::fmax(quantile(novelty, kAllowedShare), 1.f), kLargestAllowance);
    // All of the standards together leave less wrong than all but one.
    const float error = std::sqrt(1 + misread * (1 - 1.f / count));
    candidate.standardization.widening = std::fmin(error, kLargestWidening);
    if (count > 1) accepted.left_out = {std::sqrt(1 + misread_before), error, after / before};
    accepted.new_transfer = accepted.starts_anew = true;
  }

  // A drift that their shots show is taken out before their contents are corrected. Otherwise the
  // label-free estimator would later take it out a second time.
  void correct_drift() {
    const Reference& reference = model.reference();
    Transfer& instrument = candidate.standardization.instrument;
    const auto found =
        drift_shown(reference, standards.data(), standards.size(), instrument, candidate.transfer);
    if (!found) return;
    instrument = candidate.transfer = *found;
    instrument.damage = {};
    candidate.drift = describe(reference, candidate);
    accepted.new_transfer = true;
  }

  // A large bias is believed only if the other standards show it too.
  void doubt_certificates(const std::vector<CheckedStandard>& results) {
    std::vector<CheckedStandard> doubted(results.size());
    const auto limit = [](const Comparison& c) { return kLargestBias * c.reach; };
    for (size_t s = 0; s < results.size(); ++s) {
      const ContentCorrection by_others = ContentEvidence(library, results, s).fit();
      for (const Comparison& each : results[s].analytes) {
        const float rest = by_others.corrected(each.analyte, each.found) - each.certified;
        if (std::abs(rest) > limit(each)) doubted[s].analytes.push_back(each);
      }
    }
    refuse_beyond(doubted, limit);
  }

  bool correct_contents(const std::vector<CheckedStandard>& before, bool passed) {
    const auto biased = [](const CheckedStandard& result) { return !result.within_models_error(); };
    // What the transfer has brought home has nothing more to tell.
    if (accepted.new_transfer && known.size() == standards.size()) return false;
    Generation bare = candidate;
    bare.standardization.contents = {};
    bare.content_drift.weights = {};
    const std::vector<CheckedStandard> results = check(model.activate(std::move(bare)));
    for (size_t s = 0; s < standards.size(); ++s) {
      if (median(standards[s].reading.novelty) > kLargestNovelty)
        throw Verdict{Code::kImplausible, s};
    }
    doubt_certificates(results);
    const std::vector<CheckedStandard>& now = accepted.new_transfer ? results : before;
    // After a failed check any bias is worth its shrunk correction. Otherwise it needs proof, which
    // one standard cannot give: its bias may be the model's error for that sample alone.
    const float needed = !passed && !accepted.new_transfer ? 1
                         : now.size() > 1                  ? kChangedContents
                                                           : INFINITY;
    const bool proven = !(ContentEvidence(library, now).strength() <= needed);
    if (!proven && std::none_of(now.begin(), now.end(), biased)) return false;

    ContentCorrection& contents = candidate.standardization.contents;
    contents = ContentEvidence(library, results).fit(contents);
    candidate.content_drift.weights = {};
    return true;
  }
};

}  // namespace

StandardizeVerdict standardize(Model& model, const StandardLibrary& library,
                               const ActiveGeneration& current, std::vector<Standard> standards,
                               bool contents_only) {
  try {
    return Standardizing{model, library, current, std::move(standards)}.run(contents_only);
  } catch (const Verdict& refusal) {
    return refusal;
  }
}

void take_out_drift(const Reference& reference, std::vector<Standard>& standards) {
  const auto take_out = [&](Standard* first, size_t count) {
    const std::optional<Transfer> drift = drift_shown(reference, first, count);
    if (!drift) return;
    const Corrector corrector(reference, *drift);
    for (Standard* each = first; each != first + count; ++each) {
      Standard corrected{each->name, each->label, each->certificate};
      Floats home;
      for (const Floats& shot : each->binned) {
        corrector.bring_home(shot, {}, home);
        corrected.add(home, /*keep=*/true);
      }
      corrected.shots = each->shots;
      *each = std::move(corrected);
    }
  };
  if (standards.size() > 1) take_out(standards.data(), standards.size());
  // They may have been shot weeks apart.
  for (Standard& standard : standards) take_out(&standard, 1);
}

}  // namespace libsadapt
