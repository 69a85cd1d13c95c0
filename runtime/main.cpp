#include <signal.h>

#include <cstdio>

#include "base/lanes.h"
#include "service/detach.h"
#include "service/mailbox.h"
#include "service/serve.h"

namespace {

using namespace libsadapt;

constexpr int kFailed = 1, kNotRunning = 3, kStateInUse = 4;

void run(const Options& options) {
  if (!options.attach.empty()) return attach(options.attach);
  if (!options.stop.empty()) return StateFolder::stop_holder(options.stop);
  std::optional<Detachment> detachment;
  if (options.detach) detachment.emplace(options.state + "/errors.txt");
  Service service(options);
  if (detachment) detachment->ready();
  serve(service);
}

}  // namespace

int main(int count, char** arguments) {
  // A closed pipe or a file too large is then an error with a message, and not a death.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  flush_denormals_to_zero();
  try {
    run(parse_options({arguments + 1, arguments + count}));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    if (dynamic_cast<const NotRunning*>(&error)) return kNotRunning;
    return dynamic_cast<const StateInUse*>(&error) ? kStateInUse : kFailed;
  }
}
