// What is done about a drift that the drift correction leaves in the contents.
// adaptation/contents fits it.
#pragma once

#include <vector>

#include "base/bundle.h"
#include "base/record.h"
#include "model/answer.h"

namespace libsadapt {

// A generation's part.
struct ContentDrift {
  // [analytes, scores] from a spectrum's scores to what the drift adds to each content's root.
  Floats weights;
  // The least factor on the intervals.
  float widening = 1;

  void transfer(PartRecord& record) {
    record("content_drift_weights", weights);
    record("content_drift_widening", widening);
  }
};

// How the classes read in training, from libsadapt/training/content_drift.py.
struct TrainedContents {
  TrainedContents(const Bundle& bundle, size_t classes, size_t analytes, size_t most_scores);

  // Whether each class has one composition, so that what moves its contents is not chemistry.
  bool grades() const { return scores > 0; }

  // A place is the scores, less `origin`, and then the contents' roots.
  size_t place_size() const { return scores + analytes; }

  // Throws unless it suits this model.
  void validate(const ContentDrift& drift) const;

  // Moves the contents and their intervals, and fills `Answer::scores` and `Answer::as_read`.
  void correct(const ContentDrift& drift, const Floats& all_scores, Answer& answer) const;

  size_t analytes, scores;
  // Of the logarithm of the density's score, on unseen samples.
  float usual_density, density_spread;

  // The rest is empty unless the classes are grades.
  Floats origin;      // [scores]
  Floats covariance;  // [scores, scores] of the standards' shots
  Floats homes;       // [classes, place] NaN for a class with no certificate
  Floats scatter;     // [analytes] the roots' standard deviations within a class
  Floats ceilings;    // [analytes]
  Floats parts;       // [analytes] 1 for those that add up to at most 100
};

}  // namespace libsadapt
