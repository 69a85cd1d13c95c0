#include "service/detach.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

namespace libsadapt {

Detachment::Detachment() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw_errno("detaching");
  signal(SIGHUP, SIG_IGN);
  const pid_t child = fork();
  if (child < 0) throw_errno("detaching");
  if (child == 0) {
    close(ends[0]);
    to_parent_ = ends[1];
    setsid();
    return;
  }
  close(ends[1]);
  char ready;
  if (read_up_to(ends[0], &ready, 1) == 1) _exit(0);
  int status = 0;
  waitpid(child, &status, 0);
  _exit(WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : 1);
}

void Detachment::ready(const std::string& errors) {
  const File nothing("/dev/null", O_RDWR), log(errors, O_WRONLY | O_CREAT | O_TRUNC);
  dup2(nothing.descriptor(), STDIN_FILENO);
  dup2(nothing.descriptor(), STDOUT_FILENO);
  dup2(log.descriptor(), STDERR_FILENO);
  // The parent may be gone already, if the cable was pulled.
  [[maybe_unused]] const ssize_t told = write(to_parent_, "!", 1);
  close(to_parent_);
}

}  // namespace libsadapt
