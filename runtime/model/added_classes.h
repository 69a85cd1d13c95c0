// Classes that the user added on the device: a generation's part. adaptation/new_classes fits it.
#pragma once

#include <string>
#include <vector>

#include "base/record.h"
#include "model/answer.h"

namespace libsadapt {

constexpr size_t kMostAddedClasses = 8;

// The network's outputs are fixed when it is lowered, so an added class stands beside it.
struct AddedClass {
  // [rivals, features + 1]: a linear discriminant against each other class, with its bias last.
  Floats discriminants;
  // Its mean prepared spectrum, and the distance from there at which a spectrum is novel.
  Floats centre;
  float radius = 0;

  // The log odds for this class against its closest rival.
  float log_odds(const float* features) const;

  // 1 at the radius.
  float novelty(const Floats& prepared) const;
};

// They are numbered after the trained classes.
struct AddedClasses {
  std::vector<std::string> names;
  std::vector<AddedClass> classes;

  // Throws unless they suit a model with this many bins.
  void validate(size_t bins) const;

  // Null unless `label`, among `count` classes in all, is one of them.
  const AddedClass* find(int label, size_t count) const {
    const int place = label - int(count - classes.size());
    return label >= 0 && place >= 0 ? &classes[place] : nullptr;
  }

  // Gives them their share of `probabilities`, which grows by their number.
  void extend(const float* features, Floats& probabilities) const;

  void transfer(PartRecord& record);
};

}  // namespace libsadapt
