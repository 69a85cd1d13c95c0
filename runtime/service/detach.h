// Leaving the shell that started the runtime, so that it lives on with the cable out.
#pragma once

#include <string>

namespace libsadapt {

// Only the child returns from the constructor. The parent waits: it exits with 0 once the child
// is `ready`, or with the child's own code, so that a failure to start is seen by the caller.
class Detachment {
 public:
  Detachment();

  // From here on, errors go to the file `errors`.
  void ready(const std::string& errors);

 private:
  int to_parent_;
};

}  // namespace libsadapt
