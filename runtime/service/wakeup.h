// Sleeps until there is something to do, so that an idle runtime costs no battery.
#pragma once

#include <string>

namespace libsadapt {

class Wakeup {
 public:
  // `input` is a descriptor to watch, or -1.
  explicit Wakeup(int input = -1);
  Wakeup(const Wakeup&) = delete;
  ~Wakeup();

  // Wakes when a file arrives there, or goes.
  void watch(const std::string& folder);

  struct Reasons {
    bool input = false, folder = false, other = false;
  };

  // Also wakes when `other` can be read.
  Reasons wait(double seconds, int other = -1);

 private:
  int input_, folders_, timer_;
  // Where a folder cannot be watched, it is looked at often.
  bool blind_ = false;
};

}  // namespace libsadapt
