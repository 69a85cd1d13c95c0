#include "service/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stopwatch.h"

namespace libsadapt {
namespace {

constexpr double kDyingSeconds = 60;
constexpr useconds_t kPollMicroseconds = 5000;
constexpr struct flock kWholeFile = {F_WRLCK, SEEK_SET, 0, 0, 0};

// Android's own library for logging cannot be loaded beside glibc, and its `log` command can.
constexpr char kTellLogcat[] =
    R"sh(log -p w -t libsadapt "the runtime ended with code $0. $(tail -c 900 "$1")")sh";

// As a shell gives it.
int exit_code_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

File open_lock(const std::string& path) {
  make_folder(StateFolder::requests(path));
  return File(path + "/lock", O_RDWR | O_CREAT);
}

}  // namespace

StateFolder::StateFolder(const std::string& path) : lock_(open_lock(path)) {
  struct flock lock = kWholeFile;
  if (fcntl(lock_.descriptor(), F_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) throw_errno(path);
    throw StateInUse(path + ": another runtime is using this state folder");
  }
}

std::optional<pid_t> StateFolder::holder(const std::string& path) {
  if (!exists(path + "/lock")) return std::nullopt;
  struct flock lock = kWholeFile;
  const File file(path + "/lock", O_RDONLY);
  if (fcntl(file.descriptor(), F_GETLK, &lock) != 0) throw_errno(path);
  return lock.l_type == F_UNLCK ? std::nullopt : std::optional(lock.l_pid);
}

void StateFolder::stop_holder(const std::string& path) {
  const std::optional<pid_t> pid = holder(path);
  if (!pid) throw NotRunning(path);
  // Outside our pid namespace it has no number, and to kill 0 is to kill our own group.
  if (*pid <= 0) throw Error(path + ": its runtime is in another container; stop it there");
  if (kill(*pid, SIGKILL) != 0 && errno != ESRCH) throw_errno(path + ": stopping its runtime");
  for (const Stopwatch waited; holder(path) == pid; usleep(kPollMicroseconds)) {
    if (waited.seconds() > kDyingSeconds) throw Error(path + ": its runtime does not stop");
  }
}

Detachment::Detachment(std::string errors) : errors_(std::move(errors)) {
  signal(SIGHUP, SIG_IGN);
  if (fork_until_ready()) _exit(0);
  setsid();
  const pid_t runtime = std::getenv("ANDROID_ROOT") ? fork_until_ready() : 0;
  if (!runtime) return;
  leave_streams("/dev/null");
  const std::string code = std::to_string(exit_code_of(runtime));
  execlp("sh", "sh", "-c", kTellLogcat, code.c_str(), errors_.c_str(), nullptr);
  _exit(127);
}

// Gives 0 to the child at once, and its id to the parent once it is ready.
int Detachment::fork_until_ready() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw_errno("detaching");
  const pid_t child = fork();
  if (child < 0) throw_errno("detaching");
  close(ends[child ? 1 : 0]);
  if (child == 0) {
    if (to_parent_ >= 0) close(to_parent_);
    to_parent_ = ends[1];
    return 0;
  }
  char ready;
  if (read_up_to(ends[0], &ready, 1) != 1) _exit(std::max(exit_code_of(child), 1));
  return child;
}

void Detachment::leave_streams(const std::string& errors) {
  const File nothing("/dev/null", O_RDWR), log(errors, O_WRONLY | O_CREAT | O_TRUNC);
  dup2(nothing.descriptor(), STDIN_FILENO);
  dup2(nothing.descriptor(), STDOUT_FILENO);
  dup2(log.descriptor(), STDERR_FILENO);
  // The parent may be gone already, if the cable was pulled.
  [[maybe_unused]] const ssize_t told = write(to_parent_, "!", 1);
  close(to_parent_);
}

}  // namespace libsadapt
