#include "adaptation/standards/standard.h"

#include <algorithm>

namespace libsadapt {

void RunningMean::add(const Floats& row) {
  mean.resize(row.size()), squares.resize(row.size());
  ++count;
  for (size_t i = 0; i < row.size(); ++i) {
    const float step = row[i] - mean[i];
    mean[i] += step / count;
    squares[i] += step * (row[i] - mean[i]);
  }
}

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
  reach.add(scaled(half, 1 / answer.widening));
  novel += answer.novel;
  drifting += (answer.warnings & kWarnDrifting) != 0;
  novelty.push_back(answer.novelty);
}

void Standard::add(const Floats& shot, bool keep) {
  const float inverse = 1 / level_of(shot);
  shapes.resize(shot.size());
  add_scaled(shapes, inverse, shot);
  inverse_levels += inverse;
  if (keep) binned.push_back(shot);
}

Answer answer_binned(Model& model, const ActiveGeneration& active, const Floats& binned) {
  Answer answer;
  answer.binned = binned;
  model.interpret(active, answer);
  return answer;
}

}  // namespace libsadapt
