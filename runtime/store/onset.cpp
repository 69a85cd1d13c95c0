#include "store/onset.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace libsadapt {

// So many shots are judged together, so that a misfire does not decide.
constexpr int64_t kShotsTogether = 8;

int64_t find_onset(Model& model, Store& store, Timeline& timeline, const Corrector& corrector,
                   int64_t latest) {
  Answer answer;
  Floats root(model.reference().bins());
  // By Cauchy's loss, so that the lines of a material that training lacked do not decide.
  const auto misfit = [&](const RecordedShot& shot, const Corrector& under) {
    if (!trainable(model.bin(shot.channels(model.front_end()), under, answer))) return 0.f;
    take_root(answer.binned.data(), root, under.dark());
    under.apply(root, {});
    float sum = 0;
    for (float each : model.reference().misfit(root)) sum += std::log1p(each * each);
    return sum;
  };
  // Each shot votes for the new transfer or against it.
  int votes = 0;
  const auto vote = [&](const RecordedShot& shot, int64_t as_of) {
    const float before =
        misfit(shot, timeline.corrected_as(timeline.generation_at(as_of)).corrector);
    const float after = misfit(shot, corrector);
    votes += (after < before) - (after > before);
  };
  int64_t first = std::min(store.kept.first(), latest);
  try {
    while (first < latest) {
      const int64_t middle = (first + latest) / 2, reach = kShotsTogether / 2;
      votes = 0;
      store.kept.for_each(
          std::max(first, middle - reach), std::min(latest - 1, middle + reach),
          [&](const RecordedShot& shot, auto) { return vote(shot, shot.number), true; });
      votes > 0 ? latest = middle : first = middle + 1;
    }
    for (const Fact& label : store.facts.labels()) {
      votes = 0;
      for (const FactShot& shot : label.shots) {
        if (shot.number > 0 || shot.as_of != latest) continue;
        store.facts.with_spectrum(shot, [&](const RecordedShot& each) { vote(each, latest - 1); });
      }
      if (votes >= 0) continue;
      store.database.write(
          "UPDATE fact_shots SET as_of = ?1 - 1 WHERE fact = ?2 AND number = 0 AND as_of = ?1",
          latest, label.id);
    }
  } catch (const StoreFailed&) {
    throw;
  } catch (const Error&) {
    // Shots that this model cannot read stay as they were dated.
  }
  store.facts.reload();
  return latest;
}

}  // namespace libsadapt
