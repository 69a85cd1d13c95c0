#include <signal.h>

#include <cstdio>

#include "base/lanes.h"
#include "service/mailbox.h"
#include "service/serve.h"

namespace {

using namespace libsadapt;

constexpr int kFailed = 1, kNotRunning = 3, kStateInUse = 4;

constexpr char kUsage[] =
    "usage: libsadapt-runtime BUNDLE [--adapt guarded|dann|none] [--ustm N] [--seed N]\n"
    "           [--state DIR [--inbox DIR] [--detach] [--idle SECONDS|never]\n"
    "            [--log-bytes N] [--kept-bytes N] [--reserve-bytes N]]\n"
    "       libsadapt-runtime --attach DIR | --stop DIR";

void set(Options& options, const std::string& name, const std::string& value) {
  const auto number = [&](int64_t least, int64_t most) {
    char* end = nullptr;
    const double given = std::strtod(value.c_str(), &end);
    if (!value.empty() && !*end && given >= least && given <= most) return given;
    throw Error(name + " takes a number from " + std::to_string(least) + " to " +
                std::to_string(most) + ", not " + value);
  };
  const std::map<std::string, std::function<void()>> setters = {
      {"--adapt", [&] { options.adapter.method = value; }},
      {"--ustm", [&] { options.adapter.ustm = number(1, 100'000); }},
      {"--seed", [&] { options.seed = number(0, UINT32_MAX); }},
      {"--state", [&] { options.state = value; }},
      {"--inbox", [&] { options.inbox = value; }},
      {"--attach", [&] { options.attach = value; }},
      {"--stop", [&] { options.stop = value; }},
      {"--idle",
       [&] { options.idle = value == "never" ? std::nullopt : std::optional(number(0, 1e7)); }},
      {"--log-bytes", [&] { options.limits.log_bytes = number(4096, 1e12); }},
      {"--kept-bytes", [&] { options.limits.kept_bytes = number(1 << 16, 1e12); }},
      {"--reserve-bytes", [&] { options.limits.reserve_bytes = number(0, 1e15); }}};
  if (!setters.count(name)) throw Error("unknown option " + name + "\n" + kUsage);
  setters.at(name)();
}

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "--detach") {
      options.detach = true;
    } else if (word.rfind("--", 0) != 0) {
      require(options.bundle.empty(), kUsage);
      options.bundle = word;
    } else {
      require(++i < arguments.size(), kUsage);
      set(options, word, arguments[i]);
    }
  }
  require(!options.bundle.empty() + !options.attach.empty() + !options.stop.empty() == 1, kUsage);
  require(!options.state.empty() || (options.inbox.empty() && !options.detach),
          "--inbox and --detach need --state");
  return options;
}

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
