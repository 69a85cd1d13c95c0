// Whether the phone can afford to retrain, as Android's `dumpsys` tells it, and keeping it awake.
#pragma once

#include <optional>
#include <string>

#include "service/wakeup.h"

namespace libsadapt {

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
