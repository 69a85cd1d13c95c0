#include "service/station.h"

namespace libsadapt {

Station::Station(const Options& chosen)
    : options(chosen),
      state(options.state.empty() ? std::nullopt : std::make_optional<StateFolder>(options.state)),
      model(options.bundle),
      engine(model, options.adapter, options.seed,
             state ? state->generations(model.bundle().id()) : "") {
  if (state) log.emplace(state->answers(), options.log_bytes);
  if (options.inbox.empty()) return;
  state->note_inbox();
  inbox.emplace(options.inbox, engine, *log);
}

void Station::clear_way_to_log() {
  // The log's length says how far a half-answered file has come, so nothing else may add to it.
  require(inbox || !state->has_inbox(),
          "this state folder has an inbox, and takes no spectra without it; start the runtime");
  if (inbox) inbox->settle();
  log->require_room();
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
