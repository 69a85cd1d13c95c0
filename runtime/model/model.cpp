#include "model/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/json.h"
#include "model/qualify.h"
#include "spectrum/channel_faults.h"

namespace libsadapt {
namespace {

constexpr int64_t kLargestRank = 256;

Reference load_reference(const Bundle& bundle, Binning binning) {
  if (!bundle.has("reference")) {
    Reference none{};
    none.binning = std::move(binning);
    return none;
  }
  const Json& settings = bundle.settings("reference");
  const size_t bins = binning.bins(), channels = binning.channels();
  const size_t rank = integer(settings, "rank", 1, kLargestRank);
  Reference reference{
      std::move(binning),
      rank,
      bundle.floats("reference_mean.f32", bins),
      bundle.floats("reference_tolerance.f32", bins),
      bundle.floats("reference_basis.f32", rank * bins),
      bundle.floats("reference_spread.f32", rank),
      number(settings, "sample_misfit"),
      bundle.floats("channel_mean.f32", channels),
      bundle.floats("channel_spread.f32", channels),
      member(settings, "ceiling").is_null() ? INFINITY : number(settings, "ceiling")};
  reference.measure_variance();
  return reference;
}

}  // namespace

Model::Model(const std::string& folder)
    : bundle_(folder),
      front_end_(bundle_),
      reference_(load_reference(bundle_, front_end_.binning())),
      novelty_(bundle_, front_end_.bins()),
      views_(front_end_.bins(), front_end_.takes_root()) {
  const size_t bins = front_end_.bins();
  if (bundle_.has("classifier")) classifier_.emplace(bundle_, bins);
  if (bundle_.has("composition")) {
    oxides_ = composition_.emplace(bundle_, bins).oxides();
  }
  if (classifier_ && composition_ && bundle_.has("content_drift")) {
    trained_.emplace(bundle_, classifier_->classes().size(), oxides_.size(),
                     composition_->scores().size());
  }
}

Generation Model::initial_generation() {
  Generation generation;
  if (classifier_) generation.classifier.weights = classifier_->initial_weights();
  return generation;
}

ActiveGeneration Model::activate(Generation generation) {
  const Floats& weights = generation.classifier.weights;
  require(weights.size() == (classifier_ ? classifier_->initial_weights().size() : 0),
          "its weights do not fit the model");
  require(std::all_of(weights.begin(), weights.end(), [](float w) { return std::isfinite(w); }),
          "its weights are not finite");
  require(generation.classifier.noise >= 0 && std::isfinite(generation.classifier.noise),
          "its weights' noise is out of range");
  const Floats& labelled = generation.classifier.labelled;
  require(labelled.empty() ||
              (classifier_ && labelled.size() == classifier_->classes().size() * kFeatures),
          "its labels' places do not fit the model");
  require(generation.novelty.limit >= 1 && std::isfinite(generation.novelty.limit),
          "its limit of novelty is out of range");
  require(
      generation.content_drift.widening >= 1 && std::isfinite(generation.content_drift.widening),
      "its widening is out of range");
  if (trained_) trained_->validate(generation.content_drift);
  Corrector corrector(reference_, generation.transfer);
  corrector.tabulate();
  generation.standardization.validate(oxides_.size());
  if (generation.standardization.instrument.fitted()) {
    // Throws unless it fits.
    Corrector(reference_, generation.standardization.instrument);
  }
  std::vector<std::string> classes;
  if (classifier_) classes = classifier_->classes();
  generation.added.validate(front_end_.bins());
  classes.insert(classes.end(), generation.added.names.begin(), generation.added.names.end());
  return {std::move(generation), std::move(corrector), std::move(classes)};
}

Status Model::bin(const float* channels, const Corrector& corrector, Answer& answer) {
  if (corrector.masks()) {
    repaired_.assign(channels, channels + front_end_.channels());
    corrector.repair(repaired_.data());
    channels = repaired_.data();
  }
  answer.clipped.clear();
  if (corrector.clips()) find_clipping(reference_, channels, answer.clipped);
  answer.binned.resize(front_end_.bins());
  return front_end_.bin(channels, answer.binned.data());
}

void Model::answer(const float* channels, const ActiveGeneration& active, Answer& answer) {
  answer.status = bin(channels, active.corrector, answer);
  interpret(active, answer);
}

void Model::interpret(const ActiveGeneration& active, Answer& answer) {
  const Generation& generation = active.generation;
  answer.generation = generation.number;
  answer.classes = &active.classes;
  Evidence& evidence = answer.evidence = {};
  answer.oxides.assign(kOxideRows * oxides_.size(), NAN);
  answer.features.assign(classifier_ ? kFeatures : 0, NAN);
  if (!answerable(answer.status)) {
    answer.prepared.assign(front_end_.bins(), NAN);
    return qualify(*this, generation, answer);
  }

  const Standardization& standardization = generation.standardization;
  active.corrector.bring_home(answer.binned, answer.clipped, answer.prepared);
  front_end_.normalise(answer.prepared.data());
  answer.label = -1;
  if (classifier_) classify(generation, answer);
  views_.show(answer.prepared.data());
  evidence.density = novelty_.score(views_);
  if (const AddedClass* added = generation.added.find(answer.label, active.classes.size())) {
    evidence.added = added->novelty(answer.prepared);
  } else {
    evidence.drift = novelty_.drift_score(answer.prepared.data());
  }
  if (composition_) {
    evidence.standards = composition_->novelty(views_);
    evidence.roughness = composition_->roughness(answer.prepared);
    const float factor = widening(*this, generation, evidence);
    composition_->compose(views_, factor, answer.oxides);
    composition_->signals(evidence.signals);
    answer.widening = std::fmax(factor / standardization.novelty_allowance, 1.f);
    standardization.correct_contents(oxides_, answer);
    if (trained_) trained_->correct(generation.content_drift, composition_->scores(), answer);
  }
  qualify(*this, generation, answer);
}

void Model::classify(const Generation& generation, Answer& answer) {
  Floats& votes = answer.evidence.votes;
  votes.resize(classifier_->classes().size());
  answer.features.resize(kFeatures);
  const float* features = answer.features.data();
  views_.show(answer.prepared.data());
  classifier_->encode(views_, answer.features.data());
  classifier_->classify(features, generation.classifier.weights, votes.data());
  generation.added.extend(features, votes);
  answer.label = std::max_element(votes.begin(), votes.end()) - votes.begin();
  const ClassGeometry& geometry = classifier_->geometry();
  const float learnt = generation.classifier.noise;
  answer.evidence.noise =
      geometry.knows(answer.label) ? geometry.excess_noise(features, answer.label, learnt) : 0;
}

}  // namespace libsadapt
