// The runtime as a process: its hold on a state folder, and its life apart from a shell.
#pragma once

#include <optional>

#include "base/error.h"
#include "base/file.h"

namespace libsadapt {

class StateInUse : public Error {
  using Error::Error;
};

class NotRunning : public Error {
 public:
  explicit NotRunning(const std::string& path) : Error(path + ": no runtime is running here") {}
};

// Holds the folder's lock while it lives. The kernel drops that if the process dies.
class StateFolder {
 public:
  explicit StateFolder(const std::string& path);

  // The process that holds it, which is 0 if that is outside our pid namespace.
  static std::optional<pid_t> holder(const std::string& path);

  // Kills the runtime that holds it, and waits for the lock to go. Unlike a request, this works
  // on a full disk and on a runtime that is stuck. Throws NotRunning if there is none.
  static void stop_holder(const std::string& path);

  static std::string requests(const std::string& path) { return path + "/requests"; }

 private:
  File lock_;
};

// Leaves the shell that started the runtime, so that it lives on with the cable out.
//
// Only the child returns from the constructor. The parent waits: it exits with 0 once the child
// is `ready`, or with the child's own code, so that a failure to start is seen by the caller.
// On Android a third process outlives the child, and tells logcat its exit code and last errors.
class Detachment {
 public:
  explicit Detachment(std::string errors);

  // From here on, errors go to the file `errors`.
  void ready() { leave_streams(errors_); }

 private:
  int fork_until_ready();
  void leave_streams(const std::string& errors);

  std::string errors_;
  int to_parent_ = -1;
};

}  // namespace libsadapt
