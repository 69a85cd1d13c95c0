// The monitor of the classes. It asks whether a material is where its class has been.
//
// Each class has a track, which follows it from one spot to the next. A spot that is out of its
// class's reach starts a stranger's track, so that it can neither drag a class along nor be learnt.
#pragma once

#include <cstdint>
#include <vector>

#include "adaptation/weights/ustm.h"

namespace libsadapt {

class ClassMonitor {
 public:
  // The shots that it has seen go to `ustm`.
  ClassMonitor(Classifier& classifier, const GuardedSettings& settings, Ustm& ustm);

  // Gives the answer's strangeness, and the votes that allow for how far its material has moved.
  void weigh(const LearntClassifier& learnt, Answer& answer) const;

  // Takes a good shot of no added class, once it is qualified.
  void observe(const Answer& answer, int64_t shot);

  // A class is also at home where the user's labels have it. One whose labels change is forgotten.
  void follow(const LearntClassifier& learnt);
  void follow(const Generation& current);

  // Sends a class's track home, and takes its rows out of USTM.
  void forget(int label);

  // The shots from this one on were seen under a drift correction that was wrong for them.
  void forget_since(int64_t shot);

  // The density's limit that the median class calls for. A changed plasma makes every class a
  // little stranger, while a new material makes one very strange.
  float density_limit() const;

  void transfer(Checkpoint& checkpoint);

 private:
  struct Track {
    Row place, last_shot;
    // The usual squared distance of its shots from their mean, and their usual density score.
    float scatter, density;
    int32_t label, shots;
    int64_t began;
  };

  // Shots of one material: those of a spot, or lone ones in a row that lie together.
  struct Spot {
    Row mean{};
    Floats votes;
    size_t shots = 0;
    float scatter = 0;
    int position = -1;  // of its last shot
    size_t track = 0;   // that is nearest to `mean`

    void add(const Answer& answer, size_t count, const Track& track);
    void transfer(Checkpoint& checkpoint) {
      checkpoint(mean, votes, shots, scatter, position, track);
    }
  };

  // A track's place, or a home of that track's class.
  struct Place {
    size_t track;
    const float* row;
  };

  // Among all, or only those of one class.
  Place nearest(const Row& row, int label = -1) const;
  // `track` is the one nearest to the shot, if that is known.
  bool continues(const Answer& answer, std::optional<size_t> track = {}) const;
  bool carries(const Track& track, const Spot& spot) const;
  void send_home(float* features, const Track& track) const;
  float strangeness(const Row& mean, size_t shots, float scatter, int label) const;
  float strangeness(const Track& stranger) const;
  void close_spot();

  Classifier& classifier_;
  const ClassGeometry& geometry_;
  const GuardedSettings& settings_;
  Ustm& ustm_;
  const size_t classes_;
  Floats labelled_;
  // The density's limit as it has been followed, and with what standards allow.
  float density_limit_ = 1, allowed_ = 1;
  // The classes', and then the strangers', of which the one that was seen last is last.
  std::vector<Track> tracks_;
  Spot open_;
  std::vector<Ustm::Shot> open_shots_;
};

}  // namespace libsadapt
