#include "service/pipeline.h"

namespace libsadapt {

Pipeline::Pipeline(Model& model, Store& store, Learnt& learnt, const AdapterSettings& settings)
    : model(model), store(store), learnt(learnt), settings_(settings) {
  resume();
}

Circumstances Pipeline::circumstances() const {
  const uint32_t warnings = store.facts.check_failed() ? kWarnCheckFailed : 0u;
  return {learnt.active(), adapter_.get(), warnings, /*live=*/adapter_ != nullptr};
}

bool Pipeline::can_continue(const RecordedShot& shot, bool per_spot) const {
  return open_spot() && spot_.suits(*shot.axis) && (per_spot || !per_spot_);
}

void Pipeline::see_shot(const RecordedShot& shot, bool last) {
  const Stopwatch stopwatch;
  answer_shot(model, circumstances(), shot, answer_);
  if (answerable(answer_.status)) {
    spectrum_time_.add(stopwatch.microseconds());
    ++shots_seen_;
    news = true;
  }
  spot_.add(shot, answer_, last);
  bytes_since_ += shot.bytes().size();
  ++shots_since_;
}

void Pipeline::take(RecordedShot shot, const Place& place, const Listener& listener) {
  unstored_ = true;
  per_spot_ = place.per_spot;
  shot.spot = open_spot();
  store.kept.add(shot, model.bundle().id());
  see_shot(shot, place.last);
  if (!per_spot_) give(shot, nullptr, listener);
  if (place.last) close_spot(listener);
}

void Pipeline::close_spot(const Listener& listener) {
  if (!open_spot()) return;
  unstored_ = true;
  const Tally tally = spot_.answer(model, circumstances(), answer_);
  if (per_spot_) {
    give(spot_.mean(), &tally, listener);
  } else if (store.on_storage() && !spot_.lone()) {
    Json entry = answer_entry(model, answer_, spot_.mean(), &tally);
    entry["kind"] = "spot";
    auto shots = store.database.query(
        "SELECT min(sequence), max(sequence) FROM answers WHERE spot = ?", open_spot());
    shots.next();
    entry["answers"] = Json::array({shots.number(0), shots.number(1)});
    store.log.add(std::move(entry));
  }
  spot_ = Spot();
}

void Pipeline::give(const RecordedShot& shot, const Tally* tally, const Listener& listener) {
  ++answers_;
  if (listener.answered) listener.answered(answer_, shot, tally);
  if (!store.on_storage()) return;
  Json entry = answer_entry(model, answer_, shot, tally);
  if (!tally && !spot_.lone()) entry["shot"] = shot.shot.position;
  entry = store.log.add(std::move(entry));
  if (listener.logged) listener.logged(entry);
}

void Pipeline::accept(Generation candidate, Provenance inherits, std::optional<int64_t> since) {
  const bool standardized = !candidate.standardization.instrument.same_fit(
      learnt.generation().standardization.instrument);
  checkpoint_with_commit();
  learnt.accept(std::move(candidate), std::move(inherits), since);
  // The open spot's shots so far were read under the drift.
  if (since) spot_.forget_contents();
  // What USTM holds is of the instrument as it was read before.
  if (standardized) return renew_adapter();
  if (adapter_) adapter_->follow(learnt.generation());
}

void Pipeline::pool_again() {
  if (!open_spot() || !model.composition()) return;
  spot_.forget_contents();
  Answer answer;
  for (auto shot = store.kept.read(open_spot()); shot.next();) {
    if (shot.spot != open_spot() || !spot_.suits(*shot.axis)) continue;
    answer_shot(model, {learnt.active()}, shot, answer);
    spot_.pool(answer);
  }
}

void Pipeline::renew_adapter() {
  job.reset();
  adapter_.reset();
  adapter_ = make_adapter(settings_, model, learnt.labels);
  if (adapter_) adapter_->follow(learnt.generation());
  news = false;
  checkpoint_with_commit();
}

}  // namespace libsadapt
