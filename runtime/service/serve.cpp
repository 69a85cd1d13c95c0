#include "service/serve.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "service/conversation.h"
#include "service/mailbox.h"
#include "service/power.h"
#include "service/wakeup.h"

namespace libsadapt {
namespace {

// How soon a blocked inbox, an unfinished file or the battery is looked at again.
constexpr double kRetrySeconds = 5, kPowerRetrySeconds = 60;

// Starts the adaptations of a deployed runtime.
class Scheduler {
 public:
  Scheduler(Station& station, Wakeup& wakeup) : station_(station), wakeup_(wakeup) {}

  // Returns how long the loop may sleep, as far as this is concerned.
  double consider() {
    Engine& engine = station_.engine;
    if (std::exchange(spectra_, engine.spectra()) != engine.spectra()) quiet_ = Stopwatch();
    if (engine.adapting()) return 0;
    if (!station_.state || engine.history().held()) return kRetrySeconds;
    if (engine.wants_calibration()) {
      engine.start(Scope::kCalibration);
      return 0;
    }
    if (!station_.options.idle || !engine.has_news()) return kRetrySeconds;

    const double idle = *station_.options.idle;
    const double wait = std::max(idle - quiet_.seconds(), retry_seconds_ - tried_.seconds());
    if (wait > 0) return wait;
    const std::optional<std::string> objection = power_objection(wakeup_);
    if (!objection) return 0;
    station_.deferred = *objection;
    tried_ = Stopwatch();
    retry_seconds_ = std::clamp(idle, 1.0, kPowerRetrySeconds);
    if (objection->empty()) engine.start(Scope::kEverything);
    return 0;
  }

 private:
  Station& station_;
  Wakeup& wakeup_;
  int64_t spectra_ = 0;
  Stopwatch quiet_, tried_;
  double retry_seconds_ = 0;
};

}  // namespace

void serve(Station& station) {
  Wakeup wakeup(station.options.detach ? -1 : STDIN_FILENO);
  std::optional<Mailbox> mailbox;
  if (station.state) wakeup.watch(mailbox.emplace(station).folder());
  if (station.inbox) wakeup.watch(station.options.inbox);
  Scheduler scheduler(station, wakeup);
  Conversation conversation(station);
  Frame frame;

  while (!station.stopping) {
    const bool asked = mailbox && mailbox->work();
    if (station.stopping) return;
    const bool answered = station.work_on_inbox();
    if (!answered && station.engine.adapting()) station.engine.advance();
    const double sleep = std::min(scheduler.consider(), kRetrySeconds);
    if (!wakeup.wait(asked || answered ? 0 : sleep).input) continue;
    try {
      if (!frame.read(STDIN_FILENO)) return;
    } catch (const Error& error) {
      write_all(STDOUT_FILENO, error_frame(error.what()), "the output");
      throw;
    }
    write_all(STDOUT_FILENO, conversation.reply_to(frame), "the output");
  }
}

}  // namespace libsadapt
