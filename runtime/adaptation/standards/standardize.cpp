#include "adaptation/standards/standardize.h"

#include <algorithm>
#include <cmath>

#include "adaptation/standards/content_fit.h"
#include "adaptation/standards/identity.h"
#include "adaptation/standards/unit_fit.h"

namespace libsadapt {
namespace {

using Code = StandardizeCode;
using Verdict = StandardizeVerdict;

// A change is taken for real at this many times the squared error that chance brings. The lines of
// a spectrum err together, so chance itself reaches several times its mean.
constexpr float kChangedSpectra = 12, kChangedContents = 3;
// What the others' correction may leave of a standard's squared difference. A change that is not
// the unit's is shared only in part, and correcting it would harm every other material.
constexpr float kLeftIfFailed = 0.5f, kLeftIfPassed = 0.25f;
// A standard's lines may differ this much from its own in training; or, if the others' differ in
// the same way, that much.
constexpr float kLargestMismatch = 0.12f, kLargestSharedMismatch = 0.35f;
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

  Verdict run() {
    for (size_t s = 0; s < standards_.size(); ++s) {
      if (standards_[s].binned.size() < kFewestShotsToStandardize)
        return refuse(Code::kFewShots, s);
    }
    const std::vector<CheckedStandard> before = check(current_);
    const bool passed = before[worst_of(before)].code == CheckCode::kPassed;
    if (auto refusal = compare_certificates(before)) return *refusal;
    // Samples change too, as a crater deepens, and one alone cannot tell that from the unit.
    if (passed ? known_.size() > 1 && spectra_have_changed() : !known_.empty()) {
      if (auto refusal = correct_unit(passed ? kLeftIfPassed : kLeftIfFailed)) return *refusal;
    }
    if (auto refusal = correct_contents(before, passed)) return *refusal;
    if (!new_unit_ && !new_contents_) return {passed ? Code::kNotNeeded : Code::kNoBetter};
    Standardization& part = candidate_.standardization;
    // The unit's fit keeps its error, and so do the corrections that stay from earlier standards.
    const bool adds = !part.unit.none() || part.anchors.size() > 1;
    part.widening = std::max(adds ? part.widening : 1,
                             std::sqrt(1 + kVarianceOfCorrection / standards_.size()));
    if (new_contents_) {
      const std::vector<CheckedStandard> after = check(model_.activate(candidate_));
      if (auto refusal =
              worst_beyond(after, [](const Comparison& c) { return c.models_tolerance; })) {
        return *refusal;
      }
    }
    return {Code::kAccepted, std::move(candidate_), new_unit_};
  }

 private:
  static Verdict refuse(Code code, size_t culprit) { return {code, {}, false, culprit}; }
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

  // How a standard's mean differs from its mean in training, as the models see them.
  Floats difference(const ActiveGeneration& active, const Standard& standard) {
    Floats trained = standard.trained;
    model_.front_end().normalise(trained.data());
    Floats now = answer(active, standard.mean()).prepared;
    add_scaled(now.data(), -1, trained.data(), now.size());
    return now;
  }

  static float squared(const Floats& values) {
    return dot(values.data(), values.data(), values.size());
  }

  // The mean square of how its contents differ from those in training, in the model's own errors.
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

  bool spectra_have_changed() {
    Floats shared(model_.reference().bins());
    float by_chance = 0;
    for (const Standard* standard : known_) {
      add_scaled(shared.data(), 1, difference(current_, *standard).data(), shared.size());
      Scatter scatter(shared.size());
      for (const Floats& shot : standard->binned) scatter.add(answer(current_, shot).prepared);
      for (size_t i = 0; i < shared.size(); ++i) {
        by_chance += standard->variance_of_difference() * scatter.variance(i);
      }
    }
    return squared(shared) > kChangedSpectra * by_chance;
  }

  // The trained model on another unit. Broken channels stay broken, and added classes stay.
  Generation generation_for(UnitDifference unit) {
    Generation generation = model_.initial_generation();
    generation.calibration.damage = current_.generation.calibration.damage;
    generation.added = current_.generation.added;
    generation.standardization.unit = std::move(unit);
    return generation;
  }

  void suspect(const Standard* standard, const UnitDifference& shape, Strictness strictness) {
    const Binning& binning = model_.reference().binning;
    const auto found =
        find_impostor(library_, binning, Standardizer(binning, shape), *standard, strictness);
    if (!found || (impostor_ && found->mismatch < impostor_mismatch_)) return;
    impostor_ = refuse(Code::kWrongStandard, place_of(standard));
    impostor_->resembles = found->resembles, impostor_mismatch_ = found->mismatch;
  }

  std::optional<Verdict> correct_unit(float may_be_left) {
    const UnitDifference unit = fit_unit(model_.reference(), known_);
    UnitDifference shape = unit;
    shape.gain.assign(shape.gain.size(), 0);
    const bool alone = known_.size() == 1;
    for (const Standard* standard : known_) {
      suspect(standard, shape, {alone ? kLargestMismatch : kLargestSharedMismatch, alone});
    }
    if (impostor_) return impostor_;

    // Each standard in turn stands for the samples to come, under what the others say of the unit.
    float before = 0, after = 0, misread = 0;
    Floats novelty;
    for (size_t out = 0; out < known_.size(); ++out) {
      std::vector<const Standard*> others = known_;
      others.erase(others.begin() + out);
      const ActiveGeneration trial =
          model_.activate(generation_for(alone ? unit : fit_unit(model_.reference(), others)));
      if (!alone)
        suspect(known_[out], trial.generation.standardization.unit, {kLargestMismatch, true});
      misread += misreading(trial, *known_[out]) / known_.size();
      before += squared(difference(current_, *known_[out]));
      after += squared(difference(trial, *known_[out]));
      for (const Floats& shot : known_[out]->binned) {
        novelty.push_back(answer(trial, shot).novelty);
      }
    }
    if (impostor_) return impostor_;
    if (!(after < may_be_left * before)) return std::nullopt;
    candidate_ = generation_for(unit);
    candidate_.standardization.novelty_allowance =
        std::fmin(std::fmax(quantile(novelty, kAllowedShare), 1.f), kLargestAllowance);
    // All of the standards together leave less wrong than all but one.
    misread *= 1 - 1.f / known_.size();
    candidate_.standardization.widening = std::fmin(std::sqrt(1 + misread), kLargestWidening);
    new_unit_ = true;
    return std::nullopt;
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
    // What the unit's fit has brought back to its trained spectrum has nothing more to tell.
    if (new_unit_ && known_.size() == standards_.size()) return std::nullopt;
    Generation bare = candidate_;
    bare.standardization.contents = {}, bare.standardization.anchors = {};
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
    const std::vector<CheckedStandard>& now = new_unit_ ? results : before;
    // After a failed check any bias is worth its shrunk correction. Otherwise it needs proof, which
    // one standard cannot give: its bias may be the model's error for that sample alone.
    const float needed = !passed && !new_unit_ ? 1 : now.size() > 1 ? kChangedContents : INFINITY;
    if (evidence_of(now).strength() <= needed && std::none_of(now.begin(), now.end(), biased)) {
      return std::nullopt;
    }

    const ContentEvidence evidence = evidence_of(results);
    Anchors anchors{{}, evidence.wanted, evidence.deviation};
    for (size_t s = 0; s < standards_.size(); ++s) {
      const Floats mean = standards_[s].mean();
      anchors.spectra.insert(anchors.spectra.end(), mean.begin(), mean.end());
      // A mean spectrum, having less noise, reads a little differently from its shots.
      const Floats& of_mean = answer(active, mean).oxides;
      for (size_t k = 0; k < analytes_; ++k) {
        anchors.wanted[s * analytes_ + k] += of_mean[k] - evidence.found[s * analytes_ + k];
      }
    }
    anchors.misfit = misfit_of_anchors(model_, active, anchors);
    Standardization& part = candidate_.standardization;
    add_anchors(part.anchors, std::move(anchors), analytes_);
    part.contents = evidence.fit(part.contents);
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
  bool new_unit_ = false, new_contents_ = false;
  std::optional<Verdict> impostor_;
  float impostor_mismatch_ = 0;
  Answer answer_;
};

}  // namespace

StandardizeVerdict standardize(Model& model, const StandardLibrary& library,
                               const ActiveGeneration& current,
                               const std::vector<Standard>& standards) {
  return Standardizing(model, library, current, standards).run();
}

}  // namespace libsadapt
