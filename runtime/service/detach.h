// Leaving the shell that started the runtime, so that it lives on with the cable out.
#pragma once

#include <string>

namespace libsadapt {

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
