// The one exception that the runtime throws.
#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace libsadapt {

// Its message is for the user: it names the file or request, and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw Error(otherwise);
}

// Throws for the system call on `subject` that has just failed.
[[noreturn]] inline void throw_errno(const std::string& subject) {
  throw Error(subject + ": " + std::strerror(errno));
}

}  // namespace libsadapt
