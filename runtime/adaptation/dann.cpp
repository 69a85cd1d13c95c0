// Bhardwaj and Gokhale's retraining: domain-adversarial, on LLTM and the most recent spectra.
#include <algorithm>
#include <cmath>

#include "adaptation/adapter.h"
#include "adaptation/trainer.h"
#include "base/json.h"

namespace libsadapt {
namespace {

constexpr size_t kPaperUstm = 100;
constexpr size_t kHalf = kStepRows / 2;
constexpr size_t kStepsInSlice = 4;

// Ganin and Lempitsky's lambda, from 0 towards 1 as `progress` runs from 0 to 1.
float reversal_at(double progress) { return 2 / (1 + std::exp(-10 * progress)) - 1; }

class DannJob : public Job {
 public:
  DannJob(Classifier& classifier, const Generation& current, Floats ustm, size_t steps, float rate,
          uint64_t seed)
      : lltm_(classifier.lltm()),
        candidate_(current),
        ustm_(std::move(ustm)),
        steps_(steps),
        rate_(rate),
        random_(seed),
        trainer_(classifier, current.classifier.weights, random_.next()) {
    for (size_t row = 0; row < kStepRows; ++row) {
      trainer_.batch().domain_targets[2 * row + (row >= kHalf)] = 1;
      trainer_.batch().domain_weights[row] = 1.f / kStepRows;
    }
  }

  std::optional<Proposal> advance() override {
    const size_t recent = ustm_.size() / kFeatures;
    if (recent == 0) return Proposal{std::nullopt, {{"ustm-empty"}}};
    for (size_t end = std::min(steps_, step_ + kStepsInSlice); step_ < end; ++step_) {
      for (size_t row = 0; row < kHalf; ++row) {
        const size_t known = random_.below(lltm_.trained_rows());
        trainer_.batch().set_row(row, lltm_.features(known), lltm_.label(known), 1.f / kHalf);
        trainer_.batch().set_row(kHalf + row, &ustm_[random_.below(recent) * kFeatures], 0, 0);
      }
      trainer_.step(rate_, reversal_at(static_cast<double>(step_) / steps_));
    }
    if (step_ < steps_) return std::nullopt;
    candidate_.classifier.weights = trainer_.weights();
    return Proposal{std::move(candidate_), {{"dann", {double(steps_), double(recent)}}}};
  }

 private:
  const Lltm& lltm_;
  Generation candidate_;
  const Floats ustm_;
  const size_t steps_;
  const float rate_;
  Random random_;
  Trainer trainer_;
  size_t step_ = 0;
};

class Dann : public Adapter {
 public:
  Dann(Classifier& classifier, const Json& settings, size_t capacity)
      : classifier_(classifier),
        epochs_(integer(settings, "epochs", 1, 1000)),
        rate_(number(settings, "rate")),
        capacity_(capacity) {
    ring_.reserve(capacity * kFeatures);
  }

  size_t ustm() const override { return capacity_; }

  void observe(const float*, const Answer& answer, int64_t) override {
    if (!trainable(answer.status)) return;
    if (seen_ < capacity_) ring_.resize(ring_.size() + kFeatures);
    std::copy_n(answer.features.data(), kFeatures, &ring_[seen_++ % capacity_ * kFeatures]);
  }

  std::unique_ptr<Job> start(const Generation& current, Scope, uint64_t seed) override {
    const size_t steps = (epochs_ * classifier_.lltm().trained_rows() + kHalf - 1) / kHalf;
    return std::make_unique<DannJob>(classifier_, current, ring_, steps, rate_, seed);
  }

  void transfer(Checkpoint& checkpoint) override {
    checkpoint(ring_, seen_);
    checkpoint.expect(ring_.size() == std::min(seen_, capacity_) * kFeatures);
  }

 private:
  Classifier& classifier_;
  const size_t epochs_;
  const float rate_;
  const size_t capacity_;
  Floats ring_;
  size_t seen_ = 0;
};

}  // namespace

std::unique_ptr<Adapter> make_dann(Model& model, size_t ustm) {
  require(model.classifier(), "--adapt dann retrains a classifier, and this model has none");
  const Json& settings = member(model.bundle().settings("classifier"), "dann");
  return std::make_unique<Dann>(*model.classifier(), settings, ustm ? ustm : kPaperUstm);
}

}  // namespace libsadapt
