// Follows the contents through a drift, with each class's sure shots as its witnesses.
//
// Where every class is a grade, of one composition, a change in how the classes read is not
// chemistry, and is corrected. Among kinds of rock it may be, so there the intervals are widened.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "adaptation/adapter.h"

namespace libsadapt {

class ContentFollower {
 public:
  ContentFollower(const TrainedContents& trained, size_t classes);

  // Takes the correction back from a material that the witnesses do not speak for.
  void weigh(Answer& answer) const;

  // Takes a good shot of no added class, once it is qualified.
  void observe(const Answer& answer, int64_t shot);

  void follow(const Generation& current);

  // Whether `refit` would change the generation in force.
  bool due() const { return due_; }

  // The drift correction has changed, from this shot on if that is known.
  void transfer_changed(std::optional<int64_t> onset);

  // Forgets every witness, since a label that named them has gone.
  void forget();

  // Changes `drift` if that is worth a generation, and says so.
  bool refit(ContentDrift& drift, Findings& findings);

  void transfer(Checkpoint& checkpoint);

 private:
  // The running mean of a class's witnesses: a grade's place, or else the logarithm of its density.
  struct Track {
    Floats mean;
    // The mean square of how its witnesses' contents differ from `mean`, in shots' scatters.
    float wander = 0;
    int64_t shots = 0, last = 0;

    void transfer(Checkpoint& checkpoint) { checkpoint(mean, wander, shots, last); }
  };

  size_t track_size() const { return trained_.grades() ? trained_.place_size() : 1; }
  // Its place in training. Null if it has none, or too few witnesses.
  const float* home(size_t label) const;
  // The median class's.
  float wander() const;
  // [classes with enough witnesses, track] how far each is from its place in training.
  Floats moves() const;
  // The mean square of what `weights` leave of the contents' moves, in shots' scatters.
  float misreading(const Floats& moves, const Floats& weights) const;
  std::optional<Finding> improve(ContentDrift& drift) const;
  std::optional<Finding> correct(const Floats& moves, Floats& weights) const;
  std::optional<Finding> widen(const Floats& moves, float& widening) const;

  const TrainedContents& trained_;
  std::vector<Track> tracks_;
  ContentDrift in_force_;
  // Standards have corrected the contents, and know better than the witnesses.
  bool standardized_ = false;
  int64_t witnesses_ = 0;
  bool due_ = false;
};

}  // namespace libsadapt
