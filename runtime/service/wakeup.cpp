#include "service/wakeup.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace libsadapt {

constexpr double kBlindSeconds = 0.1;

Wakeup::Wakeup(int input)
    : input_(input),
      folders_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      timer_(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)) {}

Wakeup::~Wakeup() {
  if (folders_ >= 0) close(folders_);
  if (timer_ >= 0) close(timer_);
}

void Wakeup::watch(const std::string& folder) {
  blind_ |=
      inotify_add_watch(folders_, folder.c_str(), IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE) < 0;
}

Wakeup::Reasons Wakeup::wait(double seconds, int other) {
  if (blind_) seconds = std::min(seconds, kBlindSeconds);
  const int milliseconds = std::ceil(std::max(0.0, seconds) * 1000);
  // poll's own timeout stands still while the device is suspended. This one ends as it resumes.
  const itimerspec once = {{}, {milliseconds / 1000, milliseconds % 1000 * 1'000'000L}};
  const int timer = milliseconds && timerfd_settime(timer_, 0, &once, nullptr) == 0 ? timer_ : -1;
  pollfd watched[] = {
      {input_, POLLIN, 0}, {folders_, POLLIN, 0}, {other, POLLIN, 0}, {timer, POLLIN, 0}};
  poll(watched, 4, milliseconds);
  if (watched[1].revents) {
    alignas(inotify_event) char events[4096];
    while (read(folders_, events, sizeof events) > 0) continue;
  }
  return {watched[0].revents != 0, watched[1].revents != 0, watched[2].revents != 0};
}

}  // namespace libsadapt
