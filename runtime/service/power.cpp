#include "service/power.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "base/stopwatch.h"

namespace libsadapt {
namespace {

constexpr double kPatienceSeconds = 10;
constexpr size_t kLongestReport = 1 << 16;
constexpr long kWellChargedPercent = 80;
constexpr long kHotTenthsOfDegree = 400;
// Android's THERMAL_STATUS_MODERATE.
constexpr long kHotStatus = 2;
// /sys/power/wake_lock is closed to adb's user. The lock that `cmd power` takes belongs to the
// system and would outlast us, so a shell of its own releases it when our pipe closes.
constexpr char kHoldWakeLock[] =
    "exec 3<&0 </dev/null >/dev/null 2>&1; lock() { cmd power set-wakelock $1 PARTIAL_WAKE_LOCK; };"
    "{ lock acquire && { read _ <&3; lock release; }; } &";

// What `dumpsys` prints, which is nothing where there is none. Empty if interrupted.
std::optional<std::string> dump(const char* service, Wakeup& wakeup) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return "";
  const pid_t child = fork();
  if (child == 0) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    execlp("dumpsys", "dumpsys", service, nullptr);
    _exit(127);
  }
  close(ends[1]);
  std::optional<std::string> report = "\n";
  for (const Stopwatch waited; report->size() < kLongestReport;) {
    const Wakeup::Reasons reasons = wakeup.wait(kPatienceSeconds - waited.seconds(), ends[0]);
    if (reasons.input || reasons.folder) {
      report.reset();
      break;
    }
    char block[4096];
    const ssize_t count = reasons.other ? read(ends[0], block, sizeof block) : -1;
    if (count == 0 || waited.seconds() > kPatienceSeconds) break;
    if (count > 0) report->append(block, count);
  }
  close(ends[0]);
  if (child > 0) {
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  return report;
}

// The number on the first line that begins with `name` and a colon.
std::optional<long> field(const std::string& report, const std::string& name) {
  for (size_t at = 0; (at = report.find(name + ": ", at)) != report.npos; ++at) {
    const size_t before = report.find_last_not_of(' ', at - 1);
    if (report[before] == '\n') return std::strtol(&report[at + name.size() + 2], nullptr, 10);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> power_objection(Wakeup& wakeup) {
  const std::optional<std::string> battery = dump("battery", wakeup);
  if (!battery) return std::nullopt;
  const bool charging = battery->find("powered: true") != battery->npos;
  const bool absent = battery->find("present: false") != battery->npos;
  const long percent = field(*battery, "level").value_or(100);
  if (!charging && !absent && percent < kWellChargedPercent) {
    return "the battery is at " + std::to_string(percent) + "% and not charging";
  }
  if (const long tenths = field(*battery, "temperature").value_or(0);
      tenths >= kHotTenthsOfDegree) {
    return "the battery is hot (" + std::to_string(tenths / 10) + " C)";
  }
  const std::optional<std::string> thermal = dump("thermalservice", wakeup);
  if (!thermal) return std::nullopt;
  if (const long status = field(*thermal, "Thermal Status").value_or(0); status >= kHotStatus) {
    return "the device is hot (thermal status " + std::to_string(status) + ")";
  }
  return "";
}

void WakeLock::hold(bool held) {
  if (held == (holder_ >= 0)) return;
  if (!held) {
    close(std::exchange(holder_, -1));
    return;
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    dup2(ends[0], STDIN_FILENO);
    execlp("sh", "sh", "-c", kHoldWakeLock, nullptr);
    _exit(127);
  }
  close(ends[0]);
  holder_ = ends[1];
  if (child > 0) waitpid(child, nullptr, 0);
}

}  // namespace libsadapt
