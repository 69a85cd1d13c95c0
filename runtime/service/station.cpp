#include "service/station.h"

namespace libsadapt {

Station::Station(const Options& chosen)
    : options(chosen),
      state(options.state.empty() ? std::nullopt : std::make_optional<StateFolder>(options.state)),
      model(options.bundle),
      engine(model, options.adapter, options.seed,
             state ? state->generations(model.bundle().id()) : "") {
  if (state) log.emplace(state->answers(), options.log_bytes);
  if (!options.inbox.empty()) inbox.emplace(options.inbox, engine, *log);
}

bool Station::work_on_inbox() {
  try {
    const bool worked = inbox && inbox->work();
    blocked.clear();
    return worked;
  } catch (const Error& error) {
    blocked = error.what();
    return false;
  }
}

}  // namespace libsadapt
