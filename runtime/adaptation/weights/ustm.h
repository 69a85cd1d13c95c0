// Unlabelled short-term memory: the features of recent shots, under the labels that they were
// given.
#pragma once

#include <cstdint>
#include <vector>

#include "adaptation/adapter.h"
#include "adaptation/settings.h"

namespace libsadapt {

// When it is full, the oldest shot of the largest class gives way. So a day on one kind of rock
// cannot push out the others.
class Ustm {
 public:
  // A doubtful shot's label, and a stranger's. Nothing is trained on them.
  static constexpr int kUnsure = -1;

  struct Shot {
    Row row;
    int64_t number, label;
  };

  Ustm(size_t capacity, size_t classes) : capacity_(capacity), classes_(classes) {}

  size_t capacity() const { return capacity_; }
  bool takes(const Shot& shot) const { return size_t(shot.label - kUnsure) <= classes_; }

  // In no order.
  const std::vector<Shot>& shots() const { return shots_; }

  void add(const Shot& shot) {
    shots_.reserve(capacity_);
    if (shots_.size() < capacity_) return shots_.push_back(shot);
    std::vector<size_t> sizes(classes_ + 1);
    std::vector<Shot*> oldest(sizes.size());
    for (Shot& each : shots_) {
      Shot*& of_class = oldest[each.label - kUnsure];
      if (sizes[each.label - kUnsure]++ == 0 || each.number < of_class->number) of_class = &each;
    }
    *oldest[argmax(sizes)] = shot;
  }

  template <typename Unwanted>
  void forget(Unwanted unwanted) {
    shots_.erase(std::remove_if(shots_.begin(), shots_.end(), unwanted), shots_.end());
  }

  void transfer(Checkpoint& checkpoint) {
    checkpoint(shots_);
    checkpoint.expect(shots_.size() <= capacity_);
    for (const Shot& shot : shots_) checkpoint.expect(takes(shot));
  }

 private:
  size_t capacity_, classes_;
  std::vector<Shot> shots_;
};

}  // namespace libsadapt
