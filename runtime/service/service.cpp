#include "service/service.h"

#include "migrate/migrate.h"
#include "service/undo.h"

namespace libsadapt {
namespace {

std::shared_ptr<Model> load_model(const std::string& folder) {
  try {
    return std::make_shared<Model>(folder);
  } catch (const Json::exception&) {
    throw Error(folder + "/manifest.json: damaged: a setting has the wrong type");
  }
}

}  // namespace

Service::Service(const Options& chosen, std::shared_ptr<Model> loaded)
    : options(chosen),
      state(options.state.empty() ? std::nullopt : std::make_optional<StateFolder>(options.state)),
      owned_model(loaded ? std::move(loaded) : load_model(options.bundle)),
      model(*owned_model),
      lost_in_upgrade(state ? upgrade_state(options.state, model) : std::vector<std::string>()),
      store(options.state, options.limits),
      learnt(model, store),
      pipeline(model, store, learnt, options.adapter),
      scheduler(pipeline, options.seed, options.idle),
      standards(model, store, learnt, pipeline) {
  for (const std::string& loss : lost_in_upgrade) store.warn(loss);
  if (!options.inbox.empty()) upgrade_inbox(options.inbox, store.database, model);
  take_over(*this);
  if (!options.inbox.empty() && !store.database.get("has_inbox")) {
    store.database.set("has_inbox", 1);
  }
  // Without these it could not go on. The rest may fail on a full disk, which must still be pulled.
  if (store.database.writing()) pipeline.commit();
  try {
    store.facts.drop_unused_spectra();
    pipeline.commit();
    // A crash may have come just before it.
    scheduler.correct_drift_if_due();
  } catch (const Error& error) {
    store.warn(error.what());
    pipeline.recover();
  }
  if (!options.inbox.empty()) inbox.emplace(*this);
}

void Service::take(RecordedShot shot, const Place& place, const Listener& listener) {
  pipeline.take(std::move(shot), place, listener);
  if (place.last || !place.per_spot) scheduler.correct_drift_if_due(listener);
}

void Service::close_spot(const Listener& listener) {
  if (!pipeline.open_spot()) return;
  pipeline.close_spot(listener);
  scheduler.correct_drift_if_due(listener);
}

void Service::require_state() const {
  require(state.has_value(), "this runtime has no state folder, and so no log");
}

void Service::clear_way_to_log() {
  if (!state) return;
  // A half-answered file may be waiting there, and its shots come first.
  require(inbox || !store.database.get("has_inbox"),
          "this state folder has an inbox, and takes no spectra without it; start the runtime");
  if (inbox) inbox->settle();
  store.require_room();
}

bool Service::work_on_inbox() {
  try {
    const bool worked = inbox && inbox->work();
    blocked.clear();
    return worked;
  } catch (const Error& error) {
    blocked = error.what();
    pipeline.recover();
    return false;
  }
}

}  // namespace libsadapt
