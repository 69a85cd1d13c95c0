// Sparing the phone's battery: sleeping until there is work, retraining only when Android's
// `dumpsys` says that it can be afforded, and staying awake for no longer than that takes.
#pragma once

#include <optional>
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

// Why it should not retrain now, or "" if nothing that the device reports speaks against it.
// Empty if `wakeup` found other work first.
std::optional<std::string> power_objection(Wakeup& wakeup);

// Keeps the processor awake, where Android lets a shell ask for that. Elsewhere it does nothing,
// and work pauses while the device is suspended. It ends with this process, however that ends.
class WakeLock {
 public:
  WakeLock() = default;
  WakeLock(const WakeLock&) = delete;
  ~WakeLock() { hold(false); }

  void hold(bool held);

 private:
  int holder_ = -1;
};

}  // namespace libsadapt
