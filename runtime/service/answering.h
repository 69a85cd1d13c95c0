// The one place where a shot is answered, and the one where a spot is. Live answers, the replay
// after a restart and answers that are given again all come through here.
#pragma once

#include "adaptation/adapter.h"
#include "model/columns.h"
#include "model/pooled_contents.h"
#include "store/recorded_shot.h"

namespace libsadapt {

struct Circumstances {
  const ActiveGeneration& generation;
  // It adds what it knows to the evidence.
  Adapter* adapter = nullptr;
  // Warnings that the spectrum cannot show: a failed check, or what was suspected at the time.
  uint32_t warnings = 0;
  // Whether the shot is new, so that the adapter is to see it.
  bool live = false;
  // That of the shot's whole spot, where it is known.
  float strangeness = 0;
};

void answer_shot(Model& model, const Circumstances& now, const RecordedShot& shot, Answer& answer);

// The shots at one place: their mean, and how well they agree.
//
// Only the best kind of shot counts: good ones, or failing those weak ones, or else dust.
// libsadapt/preparation/spot_mean.py is its twin.
class Spot {
 public:
  size_t shots() const { return shots_; }

  // Its first shot's, or 0 while it has none.
  int64_t number() const { return shots_ ? mean_.spot : 0; }

  // Whether a shot can be averaged with these.
  bool suits(const Axis& axis) const { return axis.channels() == mean_.axis->channels(); }

  // A first shot that is also the `last` is its own mean, and must outlive the spot.
  void add(const RecordedShot& shot, const Answer& answer, bool last = false);
  bool lone() const { return lone_; }

  // For a new generation: forget the shots' contents, and then take each one's new answer.
  void forget_contents() { contents_ = {}; }
  void pool(const Answer& answer);

  // For all its shots together. `answer` comes in as that of its last shot.
  Tally answer(Model& model, const Circumstances& now, Answer& answer);

  // What that answer was given for, with the first shot's origin. It lasts until the next `add`.
  const RecordedShot& mean() const { return mean_; }

  void transfer(Checkpoint& checkpoint);

 private:
  RecordedShot mean_;
  std::vector<double> sum_;
  Floats counts_;
  std::string hashes_;
  // The class of each shot in the sum.
  std::vector<int> votes_;
  PooledContents contents_;
  size_t shots_ = 0, dust_ = 0;
  Status status_ = Status::kFlat;
  bool lone_ = false;
};

// As the log holds it. `tally` is null for a single shot.
Json answer_entry(Model& model, const Answer& answer, const RecordedShot& shot, const Tally* tally);

}  // namespace libsadapt
