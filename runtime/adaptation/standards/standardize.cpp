#include "adaptation/standards/standardize.h"

#include <algorithm>
#include <cmath>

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

class Standardizing {
 public:
  Standardizing(Model& model, const StandardLibrary& library, const ActiveGeneration& current,
                const std::vector<Standard>& standards)
      : model_(model),
        library_(library),
        current_(current),
        standards_(standards),
        analytes_(model.oxides().size()),
        candidate_(current.generation) {
    for (const Standard& standard : standards) {
      if (standard.known()) known_.push_back(&standard);
    }
  }

  Verdict run(bool contents_only) {
    for (size_t s = 0; s < standards_.size(); ++s) {
      // Several standards vouch for each other. One alone needs several shots, or their average.
      const size_t shots = standards_[s].shots;
      const size_t wanted = standards_.size() == 1 && shots > 1 ? SIZE_MAX : shots;
      if (standards_[s].binned.size() < std::clamp<size_t>(wanted, 1, kFewestShotsToStandardize))
        return refuse(Code::kFewShots, s);
    }
    const std::vector<CheckedStandard> before = check(current_);
    bool passed = true;
    for (size_t s = 0; s < standards_.size(); ++s) passed &= reads_well(standards_[s], before[s]);
    if (auto refusal = compare_certificates(before)) return *refusal;
    // Samples change too, as a crater deepens, and one alone cannot tell that from the instrument.
    if (known_.size() > (passed ? 1 : 0)) {
      if (auto refusal = correct_instrument(passed)) return *refusal;
    }
    const bool starts_anew = new_transfer_;
    if (!starts_anew && !contents_only) correct_drift();
    if (auto refusal = correct_contents(before, passed)) return *refusal;
    if (!new_transfer_ && !new_contents_) return {passed ? Code::kNotNeeded : Code::kNoBetter};
    Standardization& part = candidate_.standardization;
    part.widening =
        std::max(part.widening, std::sqrt(1 + kVarianceOfCorrection / standards_.size()));
    if (new_contents_) {
      const std::vector<CheckedStandard> after = check(model_.activate(candidate_));
      if (auto refusal =
              worst_beyond(after, [](const Comparison& c) { return c.models_tolerance; })) {
        return *refusal;
      }
    }
    return {Code::kAccepted, std::move(candidate_), new_transfer_, left_out_, starts_anew};
  }

 private:
  static Verdict refuse(Code code, size_t culprit) { return {code, {}, false, {}, false, culprit}; }
  size_t place_of(const Standard* standard) const { return standard - standards_.data(); }

  const Answer& answer(const ActiveGeneration& active, const Floats& binned) {
    return answer_binned(model_, active, binned, answer_);
  }

  std::vector<CheckedStandard> check(const ActiveGeneration& active) {
    std::vector<Reading> readings(standards_.size(), Reading(analytes_));
    for (size_t s = 0; s < standards_.size(); ++s) {
      for (const Floats& shot : standards_[s].binned) readings[s].add(answer(active, shot));
    }
    return check_standards(model_, library_, active, standards_, readings);
  }

  // An averaged spectrum is too little for a check, but not for this.
  bool reads_well(const Standard& standard, const CheckedStandard& result) {
    if (result.code != CheckCode::kFewShots) return result.code == CheckCode::kPassed;
    return !answer(current_, standard.mean()).novel &&
           (result.analytes.empty() || result.worst().passed());
  }

  // Refuses the certificate with the content that is furthest beyond its `limit`, if any is.
  template <typename Limit>
  std::optional<Verdict> worst_beyond(const std::vector<CheckedStandard>& results, Limit limit) {
    std::optional<Verdict> refusal;
    float worst = 1;
    for (size_t s = 0; s < results.size(); ++s) {
      for (const Comparison& each : results[s].analytes) {
        if (!(std::abs(each.bias()) / limit(each) > worst)) continue;
        worst = std::abs(each.bias()) / limit(each);
        refusal = refuse(Code::kWrongCertificate, s);
        refusal->comparison = each;
      }
    }
    return refusal;
  }

  // A standard that training knew should come with the certificate that it had then.
  std::optional<Verdict> compare_certificates(std::vector<CheckedStandard> results) {
    for (size_t s = 0; s < results.size(); ++s) {
      for (Comparison& each : results[s].analytes) {
        each.found = standards_[s].known() ? standards_[s].trained_certificate[each.analyte] : NAN;
      }
    }
    return worst_beyond(results, [](const Comparison& c) { return c.reach_of_mean; });
  }

  // The squared difference of a standard's mean from its mean at home, as the models see them.
  float difference(const ActiveGeneration& active, const Standard& standard) {
    Floats apart = standard.trained;
    model_.front_end().normalise(apart.data());
    add_scaled(apart.data(), -1, answer(active, standard.mean()).prepared.data(), apart.size());
    return dot(apart.data(), apart.data(), apart.size());
  }

  // The mean square of how its contents differ from those at home, in the model's own errors.
  float misreading(const ActiveGeneration& active, const Standard& standard) {
    if (analytes_ == 0) return 0;
    Reading trained(analytes_);
    trained.add(answer(model_.activate(model_.initial_generation()), standard.trained));
    const Floats& now = answer(active, standard.mean()).oxides;
    float sum = 0;
    for (size_t k = 0; k < analytes_; ++k) {
      const float deviation = trained.reach.mean()[k] / library_.deviations_in_reach();
      if (deviation > 0) sum += std::pow((now[k] - trained.contents.mean()[k]) / deviation, 2);
    }
    return sum / analytes_;
  }

  // The trained model on another instrument. Broken channels stay broken, and added classes stay.
  Generation generation_for(const Transfer& instrument) {
    Generation generation = model_.initial_generation();
    generation.transfer = generation.standardization.instrument = instrument;
    generation.transfer.damage = current_.generation.transfer.damage;
    generation.added = current_.generation.added;
    return generation;
  }

  // Each standard in turn stands for the samples to come, under what the others say of the
  // instrument. One alone has only itself.
  std::optional<Verdict> correct_instrument(bool passed) {
    const Reference& reference = model_.reference();
    const auto [instrument, by_others] = fit_transfer(reference, known_);
    const size_t count = known_.size();
    float before = 0, after = 0, misread_before = 0, misread = 0, worst = 0;
    std::optional<Verdict> impostor;
    Floats novelty, seen;
    for (size_t out = 0; out < count; ++out) {
      const Standard* standard = known_[out];
      const ActiveGeneration trial =
          model_.activate(generation_for(count == 1 ? instrument : by_others[out]));
      before += difference(current_, *standard), after += difference(trial, *standard);
      misread_before += misreading(current_, *standard) / count;
      misread += misreading(trial, *standard) / count;
      for (const Floats& shot : standard->binned) novelty.push_back(answer(trial, shot).novelty);

      Corrector(reference, by_others[out]).bring_home(standard->mean(), {}, seen);
      const auto found = find_impostor(library_, reference.binning, seen, *standard, known_);
      if (!found) continue;
      // An impostor spoils the others' turns too. Without it, they agree.
      float discord = kLeastDiscord;
      for (const Standard* other : known_)
        discord += other == standard ? 0 : difference(trial, *other);
      if (found->mismatch / discord < worst) continue;
      impostor = refuse(Code::kWrongStandard, place_of(standard));
      impostor->resembles = found->resembles, worst = found->mismatch / discord;
    }
    const bool better = after < (passed ? kLeftIfPassed : kLeftIfFailed) * before;
    if (impostor && (better || !passed)) return impostor;
    if (!better) return std::nullopt;
    candidate_ = generation_for(instrument);
    candidate_.standardization.novelty_allowance =
        std::fmin(std::fmax(quantile(novelty, kAllowedShare), 1.f), kLargestAllowance);
    // All of the standards together leave less wrong than all but one.
    const float error = std::sqrt(1 + misread * (1 - 1.f / count));
    candidate_.standardization.widening = std::fmin(error, kLargestWidening);
    if (count > 1) left_out_ = {std::sqrt(1 + misread_before), error, after / before};
    new_transfer_ = true;
    return std::nullopt;
  }

  // A drift that their shots show with no spectrum from home is taken out before their contents are
  // corrected. Otherwise the label-free estimator would later take it out a second time.
  void correct_drift() {
    RecentShots shots;
    for (const Standard& standard : standards_) {
      for (const Floats& shot : standard.binned) {
        shots.push_back({0, 0, false, {shot.begin(), shot.end()}, {}});
      }
    }
    if (shots.size() < kParts) return;
    const Reference& reference = model_.reference();
    Transfer& instrument = candidate_.standardization.instrument;
    DriftFit fit({reference, instrument, candidate_.transfer, std::move(shots), {}});
    if (!(fit.evidence().misfit.first > steady_misfit(reference, 1))) return;
    const std::optional<Transfer> found = judge_at_once(fit).transfer;
    if (!found) return;
    instrument = candidate_.transfer = *found;
    instrument.damage = {};
    candidate_.drift = describe(reference, candidate_);
    new_transfer_ = true;
  }

  // The standards' readings, or, without standard `out`, what the others' say.
  ContentEvidence evidence_of(const std::vector<CheckedStandard>& results, size_t out = SIZE_MAX) {
    const Floats unknown(results.size() * analytes_, NAN);
    ContentEvidence evidence{analytes_, unknown, unknown, unknown};
    for (size_t s = 0; s < results.size(); ++s) {
      for (const Comparison& each : results[s].analytes) {
        const size_t i = s * analytes_ + each.analyte;
        evidence.found[i] = each.found;
        evidence.wanted[i] = s == out ? NAN : each.certified;
        evidence.deviation[i] = each.reach_of_mean / library_.deviations_in_reach();
      }
    }
    return evidence;
  }

  // A large bias is believed only if the other standards show it too.
  std::optional<Verdict> doubt_certificates(const std::vector<CheckedStandard>& results) {
    std::vector<CheckedStandard> doubted(results.size());
    const auto limit = [](const Comparison& c) { return kLargestBias * c.reach; };
    for (size_t s = 0; s < results.size(); ++s) {
      const ContentCorrection by_others = evidence_of(results, s).fit();
      for (const Comparison& each : results[s].analytes) {
        const float rest = by_others.corrected(each.analyte, each.found) - each.certified;
        if (std::abs(rest) > limit(each)) doubted[s].analytes.push_back(each);
      }
    }
    return worst_beyond(doubted, limit);
  }

  std::optional<Verdict> correct_contents(const std::vector<CheckedStandard>& before, bool passed) {
    const auto biased = [](const CheckedStandard& result) { return !result.within_models_error(); };
    // What the transfer has brought home has nothing more to tell.
    if (new_transfer_ && known_.size() == standards_.size()) return std::nullopt;
    Generation bare = candidate_;
    bare.standardization.contents = {};
    bare.content_drift.weights = {};
    ActiveGeneration active = model_.activate(std::move(bare));
    for (size_t s = 0; s < standards_.size(); ++s) {
      Floats novelty;
      for (const Floats& shot : standards_[s].binned) {
        novelty.push_back(answer(active, shot).novelty);
      }
      if (median(novelty) > kLargestNovelty) return refuse(Code::kImplausible, s);
    }
    const std::vector<CheckedStandard> results = check(active);
    if (auto refusal = doubt_certificates(results)) return refusal;
    const std::vector<CheckedStandard>& now = new_transfer_ ? results : before;
    // After a failed check any bias is worth its shrunk correction. Otherwise it needs proof, which
    // one standard cannot give: its bias may be the model's error for that sample alone.
    const float needed = !passed && !new_transfer_ ? 1
                         : now.size() > 1          ? kChangedContents
                                                   : INFINITY;
    if (evidence_of(now).strength() <= needed && std::none_of(now.begin(), now.end(), biased)) {
      return std::nullopt;
    }

    ContentCorrection& contents = candidate_.standardization.contents;
    contents = evidence_of(results).fit(contents);
    candidate_.content_drift.weights = {};
    new_contents_ = true;
    return std::nullopt;
  }

  Model& model_;
  const StandardLibrary& library_;
  const ActiveGeneration& current_;
  const std::vector<Standard>& standards_;
  const size_t analytes_;
  std::vector<const Standard*> known_;
  Generation candidate_;
  bool new_transfer_ = false, new_contents_ = false;
  std::optional<LeftOut> left_out_;
  Answer answer_;
};

}  // namespace

StandardizeVerdict standardize(Model& model, const StandardLibrary& library,
                               const ActiveGeneration& current,
                               const std::vector<Standard>& standards, bool contents_only) {
  return Standardizing(model, library, current, standards).run(contents_only);
}

}  // namespace libsadapt
