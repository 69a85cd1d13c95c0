#include "model/qualify.h"

#include <algorithm>
#include <cmath>

#include "model/model.h"

namespace libsadapt {
namespace {

// Single shots are noisy, so some dissent is usual.
constexpr float kLeastAgreement = 2.f / 3;
// A fitted drift has errors of its own, which the drift score sees.
constexpr float kFittedDriftLimit = 2;

float novelty_of(const Generation& generation, const Evidence& evidence) {
  const float limit =
      std::max(generation.novelty.limit, generation.standardization.novelty_allowance);
  const float novelty = evidence.density / limit;
  if (!std::isnan(evidence.added)) return std::fmin(novelty, evidence.added);
  return evidence.strangeness > 1 ? std::max(novelty, evidence.strangeness) : novelty;
}

// Log odds are inversely proportional to the noise's variance, as in a linear discriminant. The
// network's only grow with it.
void allow_for_noise(float noise, Floats& probabilities) {
  if (!(noise > 1)) return;
  float total = 0;
  for (float& probability : probabilities) total += probability = std::pow(probability, 1 / noise);
  for (float& probability : probabilities) probability /= total;
}

// The network knows only what it was trained on.
void allow_for_novelty(float novelty, Floats& probabilities) {
  const float trust = novelty > 1 ? 1 / novelty : 0, even = (1 - trust) / probabilities.size();
  for (float& probability : probabilities) probability = trust * probability + even;
}

// Gives the label and its confidence, and says whether another class is nearly as likely.
bool name(const Classifier& classifier, Answer& answer) {
  const Evidence& evidence = answer.evidence;
  const Floats& votes = evidence.followed.empty() ? evidence.votes : evidence.followed;
  Floats& probabilities = answer.probabilities = votes;
  answer.label = std::max_element(votes.begin(), votes.end()) - votes.begin();
  if (classifier.tempered()) allow_for_noise(evidence.noise, probabilities);
  // A track that overrules the network is probably right, but not surely.
  const float most = *std::max_element(evidence.votes.begin(), evidence.votes.end());
  const bool overruled = evidence.votes[answer.label] < most;
  const bool ambiguous = overruled || !(probabilities[answer.label] >= kAmbiguousBelow);
  if (classifier.tempered() && answer.novel) allow_for_novelty(answer.novelty, probabilities);
  answer.confidence = probabilities[answer.label];
  return ambiguous;
}

bool shows_drift(const Model& model, const Generation& generation, const Answer& answer) {
  // Another material moves the score as a drift would.
  if (answer.novel || !std::isnan(answer.evidence.added)) return false;
  // Weights can learn a drift, and contents cannot.
  return answer.drift_score > 1 && (model.composition() || !generation.classifier.fits_drift);
}

Mark mark(const Composition::Limits& limits, const Answer& answer, size_t analyte, bool guessed) {
  const auto row = [&](OxideRow row) { return answer.oxides[row * answer.marks.size() + analyte]; };
  const float content = row(kContent);
  const auto& uncertified = limits.uncertified;
  guessed |= std::count(uncertified.begin(), uncertified.end(), answer.label) > 0;
  if (limits.unreliable || guessed) return Mark::kUnreliable;
  if (limits.inferred) return Mark::kInferred;
  // The rest of the spectrum may suggest an element whose line is not there. If it insists, one of
  // the two is wrong.
  if (answer.evidence.signals[analyte] < 1) {
    return row(kLow) > limits.quantification ? Mark::kUnreliable : Mark::kBelowDetection;
  }
  if (content < limits.detection) return Mark::kBelowDetection;
  if (content < limits.lowest || content > limits.highest) return Mark::kOutOfRange;
  return content < limits.quantification ? Mark::kBelowQuantification : Mark::kNone;
}

}  // namespace

float widening(const Model& model, const Generation& generation, const Evidence& evidence) {
  if (!model.novelty().has_density()) return std::max(evidence.standards, evidence.roughness);
  // What the weights have had to learn is left uncorrected in the contents.
  const Classifier* classifier = model.classifier();
  const float learnt = std::max(classifier ? classifier->added_scatter(generation.classifier) : 0,
                                generation.content_drift.widening);
  return std::max({evidence.density, evidence.standards, evidence.roughness, learnt});
}

float agreement(const Answer& answer) {
  const std::vector<int>& named = answer.evidence.named;
  if (answer.label < 0 || named.empty()) return answer.label < 0 ? NAN : 1;
  return float(std::count(named.begin(), named.end(), answer.label)) / named.size();
}

void qualify(const Model& model, const Generation& generation, Answer& answer) {
  const Evidence& evidence = answer.evidence;
  const auto warn = [&](Warning warning, bool applies) { answer.warnings |= applies * warning; };
  answer.warnings = 0;
  warn(kWarnNonFinite, answer.status == Status::kNonFinite);
  warn(kWarnFlat, answer.status == Status::kFlat);
  warn(kWarnWeak, answer.status == Status::kWeak);
  warn(kWarnDust, answer.status == Status::kDust);
  warn(kWarnCheckFailed, evidence.check_failed);
  warn(kWarnFewShots, 2 * evidence.good_shots < evidence.shots && !evidence.named.empty());

  answer.label = -1;
  answer.confidence = answer.novelty = NAN;
  answer.novel = false;
  answer.drift_score = 0;
  answer.marks.assign(model.oxides().size(), Mark::kNone);
  if (!answerable(answer.status)) return;

  answer.novelty = novelty_of(generation, evidence);
  // Written so that a score too wild to be a number is novel.
  answer.novel = model.novelty().has_density() && !(answer.novelty <= 1);
  warn(kWarnNovel, answer.novel);

  answer.drift_score = evidence.drift / (generation.transfer.fitted() ? kFittedDriftLimit : 1);
  warn(kWarnDrifting, evidence.alarm || shows_drift(model, generation, answer));

  if (model.classifier()) {
    warn(kWarnAmbiguous, name(*model.classifier(), answer));
    warn(kWarnMixed, agreement(answer) < kLeastAgreement);
  }

  if (!model.composition()) return;
  const bool beyond = !(evidence.standards <= 1);
  warn(kWarnBeyondStandards, beyond);
  const bool guessed = beyond || !std::isnan(evidence.added);
  for (size_t k = 0; k < answer.marks.size(); ++k) {
    answer.marks[k] = mark(model.composition()->limits(k), answer, k, guessed);
  }
}

}  // namespace libsadapt
