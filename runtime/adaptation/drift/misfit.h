// Recent shots, not corrected and averaged in groups, and how badly they fit the reference.
#pragma once

#include "base/checkpoint.h"
#include "spectrum/corrector.h"

namespace libsadapt {

// A block is the shortest run of shots that is judged. A fit needs `kParts` parts, to tell what
// they share: the blocks of one group, or so many groups of the window.
constexpr size_t kBlockShots = 8, kParts = 4, kWindowGroups = 16;
constexpr size_t kGroupShots = kParts * kBlockShots;
// A misfit stands out when it is so many times the usual one.
constexpr float kRise = 4;
// A misfit is negligible under this share of what one unseen sample brings.
constexpr float kNegligible = 0.25f;

struct RecentShot {
  int64_t number;
  float drift_score;
  bool novel;
  Floats binned;
  Flags clipped;  // empty if no bin clipped

  void transfer(Checkpoint& checkpoint) { checkpoint(number, drift_score, novel, binned, clipped); }
};

// A deviation from the reference, less what its scores explain. The basis is orthonormal, so a
// product of two needs no subtraction bin by bin, which would cost as much again.
struct Misfit {
  Floats deviation, scores;
};

float mean_product(const Misfit& a, const Misfit& b);

struct Group {
  Floats root;         // the mean of its shots'
  Flags clipped = {};  // the bins that any of them clipped
  float light = 0;     // of them all
  Misfit misfit = {};  // of `root`, once corrected

  // Unless it has its misfit already.
  const Misfit& measure(const Reference& reference, const Corrector& corrector);

  // Without `misfit`, which is measured again.
  void transfer(Checkpoint& checkpoint) { checkpoint(root, clipped); }
};

// Both oldest first.
using RecentShots = std::vector<RecentShot>;
using Groups = std::vector<Group>;

// Each shot weighs as much as it has light: noise and the dark level would pass for drift in a dim
// one. There is no misfit yet.
Group group_of(const RecentShot* shots, size_t count, float dark);

// The weighted mean of their roots, and all their clipped bins.
Group pooled(const Groups& groups, const Floats& weights);

// Moves the roots of `groups` from one dark level to another, as far as it moves those of `shots`.
void change_dark(const RecentShots& shots, float from, float to, Groups& groups);

// Noise is new in every group and a sample's own misfit leaves with it, but the instrument's
// stays. So drift is the misfit that groups share: the mean product of two different groups'.
// A group whose own misfit stands out, as a strange sample's does, has less weight.
float shared_misfit(const Groups& groups, const Floats& weights);
Floats group_weights(const Groups& groups);

// The most that so many groups share on a steady instrument. A few may be of one odd sample.
float steady_misfit(const Reference& reference, size_t groups);

// What a fit is tried on: the window if there is one, and else the shots, in parts.
struct DriftEvidence {
  DriftEvidence(const Reference& reference, Transfer start, Transfer current, RecentShots shots,
                Groups window);

  bool sudden() const { return window.empty(); }
  // What all the groups share, and what the newest two do. To err in opposite ways is no better.
  std::pair<float, float> shared_by(const Groups& groups) const;
  Groups groups_under(const Transfer& transfer) const;
  Group pooled_at(float dark) const;

  const Reference& reference;
  // What standards showed of the instrument, and the transfer in force, with the same damage.
  Transfer start, current;
  RecentShots shots;
  Groups window;
  Floats weights;
  std::pair<float, float> misfit;  // under `current`

 private:
  Groups groups_at(float dark) const;
};

}  // namespace libsadapt
