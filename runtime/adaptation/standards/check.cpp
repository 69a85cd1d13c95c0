#include "adaptation/standards/check.h"

#include <algorithm>

namespace libsadapt {
namespace {

// For the contents. The rest of one in twenty is left to novelty and to the class.
constexpr float kFalseAlarm = 0.03f;
// One reading in twenty falls this many standard deviations short.
constexpr float kSeldomShort = 1.645f;
// Of an interval's variance: the least that no number of shots is taken to remove.
constexpr float kLeastSystematic = 0.25f;
// A model stops short of a content beyond its range, by up to this share of what it reads.
constexpr float kMostShortfall = 0.5f;
// One familiar spectrum in twenty is novel, which would use up all of a check's false alarms. So a
// lone one is held to a control chart's action limit, half as far again as its warning limit.
constexpr float kNovelAlone = 1.5f;
// A sample on a border between classes falls on either side. It is misnamed only once its class
// has lost this share of the probability that it had at home, or else of even odds.
constexpr float kLostProbability = 0.6f;

// One standard, with the answers for the mean of its shots now and at home.
struct Checking {
  const StandardLibrary& library;
  const Standard& standard;
  const Answer now;
  const std::optional<Answer> home;
  const Reading& reading = standard.reading;

  // `reaches` is how many half intervals a steady instrument stays within.
  Comparison compare(size_t k, float reaches, const Standardization& standardization,
                     Tolerance given) const {
    const float widening = standardization.widening;
    const float deviations = library.deviations_in_reach();
    float reach = reading.reach.mean[k];
    if (std::isnan(reach)) reach = deviations * library.errors[k].rmse;
    Comparison each{k, standard.certificate[k], reading.contents.mean[k], reach,
                    reach_of_mean(k, reach)};
    // An interval is for the content that was read, and what is tested is the certified one.
    const float at_certified = deviations * library.errors[k].rmse_at(each.certified);
    each.tolerance = each.models_tolerance =
        reaches * reach_of_mean(k, std::max(reach, at_certified)) +
        std::min(library.errors[k].beyond_range(each.certified),
                 kMostShortfall * std::abs(each.found));
    each.expected = each.certified;
    float deviation = each.reach_of_mean / deviations;

    // With another certificate than it had at home, it claims to be another sample.
    const bool same =
        home && std::abs(each.certified - standard.trained_certificate[k]) <= each.tolerance;
    if (same) deviation = std::min(deviation, repeatability(k, reach / deviations, widening));
    // No reading lies within a share of nothing.
    const float users =
        std::fmax(given.absolute, each.certified > 0 ? given.relative * each.certified : NAN);
    if (!std::isnan(users)) {
      each.tolerance = users;
    } else if (same) {
      // With assays in force, an analyte's correction may be theirs or a standardization's.
      const float reads = now.oxides[k], read = home->oxides[k];
      const float mended =
          standard.assays_in_force ? standardization.contents.corrected(k, read) : read;
      // A mean spectrum, having less noise, reads a little differently from its shots.
      each.expected =
          each.found - reads + (std::abs(reads - mended) < std::abs(reads - read) ? mended : read);
      each.tolerance = reaches * deviations * deviation;
    }
    each.detectable = each.tolerance + kSeldomShort * deviation;
    return each;
  }

  CheckCode judge(const CheckedStandard& result) const {
    if (reading.shots() < library.fewest_shots) return CheckCode::kFewShots;
    if (is_novel()) return CheckCode::kNovel;
    // The contents may not show yet what the lines do.
    const size_t changed = reading.novel + reading.drifting;
    if (reading.shots() > 1 && 2 * changed > reading.shots()) return CheckCode::kDrifting;
    if (is_misnamed()) return CheckCode::kMisnamed;
    const bool biased = !result.analytes.empty() && !result.worst().passed();
    return biased ? CheckCode::kBiased : CheckCode::kPassed;
  }

  // The variance from shot to shot, given the model's standard deviation.
  float scatter(size_t k, float error) const {
    return std::max(library.errors[k].repeatability * error * error, reading.contents.variance(k));
  }

  // Half an interval for the mean of the shots, from that for one shot.
  float reach_of_mean(size_t k, float reach) const {
    const float deviations = library.deviations_in_reach(), error = reach / deviations;
    const float systematic = std::max(1 - library.errors[k].repeatability, kLeastSystematic);
    return deviations * std::sqrt(systematic * error * error + scatter(k, error) / reading.shots());
  }

  // The standard deviation of its reading now less that at home. A check counts as one spot, since
  // its spots share their hour and their focus.
  float repeatability(size_t k, float error, float widening) const {
    if (library.errors[k].repeatability == 0 && reading.shots() < kFewestShots) return INFINITY;
    const float shots = scatter(k, error / widening);
    // Unless training saw several spots of it, they are taken to differ as much as shots do.
    const bool seen = k < standard.spot_variance.size() && standard.spot_variance[k] >= 0;
    const float of_correction = error * error * (1 - 1 / (widening * widening));
    return std::sqrt((seen ? standard.spot_variance[k] : shots) + of_correction +
                     shots * (1.f / reading.shots() + 1.f / standard.trained_shots));
  }

  bool is_novel() const {
    if (reading.shots() == 1) return reading.novel && !(reading.novelty[0] < kNovelAlone);
    return 2 * reading.novel > reading.shots();
  }

  bool is_misnamed() const {
    const std::vector<std::string>& classes = *now.classes;
    const size_t own = std::find(classes.begin(), classes.end(), standard.label) - classes.begin();
    if (own == classes.size() || size_t(now.label) == own) return false;
    const bool trained = home && own < home->probabilities.size();
    const float had = trained ? home->probabilities[own] : 0.5f;
    if (trained && home->label == now.label) return false;
    return now.probabilities[own] < (1 - kLostProbability) * had;
  }
};

}  // namespace

const Comparison& CheckedStandard::worst() const {
  const auto order = [](const Comparison& c) {
    return std::pair(!c.passed(), std::abs(c.change()) / std::max(c.tolerance, 1e-20f));
  };
  return *std::max_element(analytes.begin(), analytes.end(),
                           [&](const auto& a, const auto& b) { return order(a) < order(b); });
}

bool CheckedStandard::within_models_error() const {
  return std::all_of(analytes.begin(), analytes.end(),
                     [](const Comparison& each) { return each.within_models_error(); });
}

std::vector<CheckedStandard> check_standards(Model& model, const StandardLibrary& library,
                                             const ActiveGeneration& active,
                                             const std::vector<Standard>& standards,
                                             const std::vector<Tolerance>& tolerances) {
  size_t comparisons = 0;
  for (const Standard& standard : standards) {
    for (float content : standard.certificate) comparisons += !std::isnan(content);
  }
  const float reaches = library.reaches_for(kFalseAlarm / std::max<size_t>(comparisons, 1));
  const Standardization& standardization = active.generation.standardization;
  const ActiveGeneration as_trained = model.activate(model.initial_generation());
  std::vector<CheckedStandard> results(standards.size(), {CheckCode::kFewShots, "", {}});
  for (size_t s = 0; s < standards.size(); ++s) {
    const Standard& standard = standards[s];
    if (standard.reading.shots() == 0) continue;
    std::optional<Answer> home;
    if (standard.known()) home = answer_binned(model, as_trained, standard.trained);
    const Checking checking{library, standard, answer_binned(model, active, standard.mean()), home};
    for (size_t k = 0; k < standard.certificate.size(); ++k) {
      if (std::isnan(standard.certificate[k])) continue;
      const Tolerance given = tolerances.empty() ? Tolerance{} : tolerances[k];
      results[s].analytes.push_back(checking.compare(k, reaches, standardization, given));
    }
    if (checking.now.label >= 0) results[s].label = active.classes[checking.now.label];
    results[s].code = checking.judge(results[s]);
  }
  return results;
}

}  // namespace libsadapt
