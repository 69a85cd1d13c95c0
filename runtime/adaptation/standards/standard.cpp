#include "adaptation/standards/standard.h"

#include <algorithm>

namespace libsadapt {

void Reading::add(const Answer& answer) {
  const size_t count = answer.oxides.size() / kOxideRows;
  Floats half(count);
  for (size_t k = 0; k < count; ++k) {
    // One end may have been cut off at nothing, or at the whole.
    const float content = answer.oxides[kContent * count + k];
    half[k] = std::max(content - answer.oxides[kLow * count + k],
                       answer.oxides[kHigh * count + k] - content);
  }
  contents.add(answer.oxides);
  reach.add(half, 1 / answer.widening);
  novel += answer.novel;
  drifting += (answer.warnings & kWarnDrifting) != 0;
  novelty.push_back(answer.novelty);
}

void Standard::add(const Floats& shot) {
  const float inverse = 1 / level_of(shot);
  shapes.resize(shot.size());
  add_scaled(shapes.data(), inverse, shot.data(), shot.size());
  inverse_levels += inverse;
}

Floats Standard::mean() const {
  // The harmonic mean of the levels leaves a dark level as it was.
  Floats mean = shapes;
  for (float& value : mean) value /= inverse_levels;
  return mean;
}

float level_of(const Floats& binned) {
  double sum = 0;
  for (float value : binned) sum += std::max(value, 0.f);
  return std::max(sum / binned.size(), 1e-30);
}

const Answer& answer_binned(Model& model, const ActiveGeneration& active, const Floats& binned,
                            Answer& answer) {
  answer.status = Status::kOk;
  answer.binned = binned;
  answer.clipped.clear();
  model.interpret(active, answer);
  return answer;
}

}  // namespace libsadapt
