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
  ContentFollower(const TrainedContents& trained, size_t classes)
      : trained_(trained),
        tracks_(classes, {Floats(trained.grades() ? trained.place_size() : 1)}) {}

  // Takes a good shot of no added class, once it is qualified.
  void observe(const Answer& answer, int64_t shot);

  void follow(const Generation& current);

  bool widens() const { return !trained_.grades(); }

  // Whether `refit` would change the generation in force.
  bool due() const { return due_; }

  // The drift correction has changed, from this shot on if that is known.
  void transfer_changed(std::optional<int64_t> onset);

  // Changes `drift` if that is worth a generation, and says so.
  bool refit(ContentDrift& drift, Scope scope, Findings& findings);

  void transfer(Checkpoint& checkpoint);

 private:
  struct Track {
    // The running mean of `move_of` its class's witnesses.
    Floats move;
    // The mean square of how their contents differ from it, in shots' scatters.
    float wander = 0;
    int64_t shots = 0, last = 0;

    void transfer(Checkpoint& checkpoint) { checkpoint(move, wander, shots, last); }
  };

  void forget_since(int64_t shot);
  Floats move_of(const Answer& answer) const;
  // The mean square of what `weights` leave of the contents' moves, in shots' scatters.
  float misreading(const Floats& moves, const Floats& weights) const;
  std::optional<Finding> improve(ContentDrift& drift) const;
  // `moves` has a row for each class with enough witnesses.
  std::optional<Finding> correct(const Floats& moves, float wander, Floats& weights) const;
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
