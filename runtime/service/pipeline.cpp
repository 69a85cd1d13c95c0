#include "service/pipeline.h"

#include <utility>

#include "base/error.h"

namespace libsadapt {
namespace {

// A checkpoint waits for this many times its size in spectra, so that it adds little to what is
// written; and for no more shots than a restart can soon go through again.
constexpr size_t kSpectraPerCheckpoint = 6, kMostShotsToReplay = 1024;
constexpr size_t kBytesInSlice = 256 << 10;

}  // namespace

Pipeline::Pipeline(Model& model, Store& store, Learnt& learnt, const AdapterSettings& settings)
    : model_(model), store_(store), learnt_(learnt), settings_(settings), checkpoints_(store) {
  resume();
}

Circumstances Pipeline::circumstances() const {
  const uint32_t warnings = store_.facts.check_failed() ? kWarnCheckFailed : 0u;
  return {learnt_.active(), adapter_.get(), warnings, /*live=*/adapter_ != nullptr};
}

bool Pipeline::can_continue(const RecordedShot& shot, bool per_spot) const {
  return open_spot() && spot_.suits(*shot.axis) && (per_spot || !per_spot_);
}

void Pipeline::see_shot(const RecordedShot& shot, bool last) {
  const Stopwatch stopwatch;
  answer_shot(model_, circumstances(), shot, answer_);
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
  store_.kept.add(shot, model_.bundle().id());
  see_shot(shot, place.last);
  if (!per_spot_) {
    Json entry = store_.on_storage() ? answer_entry(model_, answer_, shot, nullptr) : Json();
    if (store_.on_storage() && !spot_.lone()) entry["shot"] = shot.shot.position;
    give(shot, nullptr, std::move(entry), listener);
  }
  if (place.last) close_spot(listener);
}

void Pipeline::close_spot(const Listener& listener) {
  if (!open_spot()) return;
  unstored_ = true;
  answer_spot(model_, circumstances(), spot_, answer_);
  const Tally tally = spot_.tally(answer_);
  if (per_spot_) {
    const RecordedShot& mean = spot_.mean();
    Json entry = store_.on_storage() ? answer_entry(model_, answer_, mean, &tally) : Json();
    give(mean, &tally, std::move(entry), listener);
  } else if (store_.on_storage() && !spot_.lone()) {
    Json entry = answer_entry(model_, answer_, spot_.mean(), &tally);
    entry["kind"] = "spot";
    auto shots = store_.database.query(
        "SELECT min(sequence), max(sequence) FROM answers WHERE spot = ?", open_spot());
    shots.next();
    entry["answers"] = Json::array({shots.number(0), shots.number(1)});
    store_.log.add(std::move(entry));
  }
  spot_ = Spot();
}

void Pipeline::give(const RecordedShot& shot, const Tally* tally, Json entry,
                    const Listener& listener) {
  ++answers_;
  if (listener.answered) listener.answered(answer_, shot, tally);
  if (entry.is_null()) return;
  entry = store_.log.add(std::move(entry));
  if (listener.logged) listener.logged(entry);
}

void Pipeline::accept(Generation candidate, Provenance inherits, std::optional<int64_t> since) {
  const bool standardized = !candidate.standardization.instrument.same_fit(
      learnt_.generation().standardization.instrument);
  checkpoint_with_commit();
  learnt_.accept(std::move(candidate), std::move(inherits), since);
  // The open spot's shots so far were read under the drift.
  if (since) spot_.forget_contents();
  // What USTM holds is of the instrument as it was read before.
  if (standardized) return renew_adapter();
  if (adapter_) adapter_->follow(learnt_.generation());
}

void Pipeline::pool_again() {
  if (!open_spot() || !model_.composition()) return;
  spot_.forget_contents();
  Answer answer;
  store_.kept.for_each(open_spot(), INT64_MAX, [&](const RecordedShot& shot, std::string_view) {
    if (shot.spot != open_spot() || !spot_.suits(*shot.axis)) return true;
    answer_shot(model_, {learnt_.active()}, shot, answer);
    spot_.pool(answer);
    return true;
  });
}

void Pipeline::renew_adapter() {
  job.reset();
  adapter_.reset();
  adapter_ = make_adapter(settings_, model_, learnt_.labels);
  if (adapter_) adapter_->follow(learnt_.generation());
  news = false;
  checkpoint_with_commit();
}

std::string Pipeline::adapter_name() const {
  return model_.bundle().id() + " " + settings_.method + " " +
         std::to_string(adapter_ ? adapter_->ustm() : 0) + " " +
         std::to_string(Checkpoint::kLayout);
}

void Pipeline::begin_checkpoint() {
  Checkpoint checkpoint;
  if (adapter_) adapter_->transfer(checkpoint);
  if (open_spot()) checkpoint(spot_);
  std::string bytes = checkpoint.take_bytes();
  checkpoint_bytes_ = bytes.size();
  bytes_since_ = shots_since_ = 0;
  checkpoints_.begin(std::move(bytes), {{"settings", adapter_name()},
                                        {"shot", store_.kept.last()},
                                        {"generation", learnt_.generation().number},
                                        {"in_spot", open_spot() > 0},
                                        {"shots_seen", shots_seen_},
                                        {"news", news}});
}

void Pipeline::commit(Checkpointing checkpointing) {
  const bool grown =
      adapter_ && !job && shots_since_ > 0 &&
      (bytes_since_ >= kSpectraPerCheckpoint * checkpoint_bytes_ ||
       shots_since_ >= kMostShotsToReplay || 4 * bytes_since_ >= store_.kept.limit_bytes());
  if (store_.on_storage() && (ustm_changed_ || grown)) {
    checkpoints_.abandon();
    checkpoint_waits_ = checkpointing == Checkpointing::kLater;
    try {
      if (!checkpoint_waits_) begin_checkpoint(), checkpoints_.write(SIZE_MAX);
    } catch (const Error& error) {
      checkpoints_.abandon();
      if (ustm_changed_ && unstored_) throw;
      store_.warn(error.what());
    }
    if (checkpoints_.unfinished()) checkpoints_.finish();
  }
  store_.commit();
  ustm_changed_ = unstored_ = false;
}

void Pipeline::checkpoint_in_slices() {
  try {
    if (!checkpoints_.unfinished()) return begin_checkpoint();
    if (!checkpoints_.write(kBytesInSlice)) return;
    checkpoints_.finish();
    store_.commit();
  } catch (const Error& error) {
    checkpoints_.abandon();
    store_.warn(error.what());
    recover();
  }
  checkpoint_waits_ = false;
}

void Pipeline::recover() {
  if (!unstored_ && !store_.writing()) return;
  store_.roll_back();
  learnt_.reload();
  if (!unstored_) return;
  if (store_.on_storage()) return resume();
  // There is nothing to replay from.
  job.reset();
  spot_ = Spot();
  if (adapter_) adapter_->follow(learnt_.generation());
}

void Pipeline::resume() {
  checkpoints_.abandon();
  checkpoint_waits_ = false;
  spot_ = Spot();
  per_spot_ = false;
  renew_adapter();
  const int64_t open = store_.database.number(
      "SELECT spot FROM answers WHERE spot = (SELECT max(spot) FROM answers WHERE spot > 0)"
      " GROUP BY spot HAVING NOT sum(is_spot)");
  const Json saved = checkpoints_.facts();
  try {
    if (saved.value("settings", Json()) == adapter_name()) replay(saved, open);
  } catch (const Error& error) {
    store_.warn(std::string("USTM starts empty: ") + error.what());
    spot_ = Spot();
    renew_adapter();
  }
  if (open != open_spot()) reopen(open);
  // Otherwise they would count as pulled, and be in no table of spots.
  if (open != open_spot()) store_.history.dissolve_unfinished(open + 1);
  unstored_ = false;
  spectrum_time_ = {};
}

void Pipeline::replay(const Json& saved, int64_t open) {
  ustm_changed_ = false;
  if (!adapter_) return;
  // It is of an earlier generation only if a kill came just after a retraining in the background.
  const int64_t generation = integer(saved, "generation", 0, kLargestId);
  const bool outdated = generation != learnt_.generation().number;
  if (outdated) {
    adapter_ = make_adapter(settings_, model_, learnt_.labels);
    adapter_->follow(learnt_.as_of(generation).generation);
  }
  const std::string bytes = checkpoints_.load();
  checkpoint_bytes_ = bytes.size();
  Checkpoint checkpoint(bytes);
  adapter_->transfer(checkpoint);
  if (flag(saved, "in_spot")) checkpoint(spot_);
  require(checkpoint.exhausted(), "its checkpoint is of another layout");
  if (outdated) adapter_->follow(learnt_.generation());
  ustm_changed_ = outdated;
  shots_seen_ = integer(saved, "shots_seen", 0, kLargestId);
  news = flag(saved, "news");
  bytes_since_ = shots_since_ = 0;

  const int64_t first = integer(saved, "shot", 0, kLargestId) + 1;
  if (store_.kept.first() > first && store_.kept.last() >= first) {
    store_.warn("USTM lacks some spectra, which made way before the restart");
  }
  const auto end_spot = [&] {
    if (open_spot()) answer_spot(model_, circumstances(), spot_, answer_);
    spot_ = Spot();
  };
  store_.kept.for_each(first, INT64_MAX, [&](const RecordedShot& shot, std::string_view model) {
    if (model != model_.bundle().id()) return true;
    if (shot.spot != open_spot() || !spot_.suits(*shot.axis)) end_spot();
    // The log alone knows that a first shot was also the last.
    const bool lone =
        shot.spot == shot.number && store_.database.number(
                                        "SELECT 1 FROM answers WHERE spot = ?1 AND is_spot"
                                        " AND sequence AND last_shot = ?1",
                                        shot.spot);
    see_shot(shot, lone);
    if (lone) end_spot();
    return true;
  });
  if (open_spot() != open) end_spot();
}

// For a spot that the adapter has not seen begin.
void Pipeline::reopen(int64_t spot) {
  store_.kept.for_each(spot, INT64_MAX, [&](const RecordedShot& shot, std::string_view) {
    try {
      if (shot.spot != spot || (open_spot() && !spot_.suits(*shot.axis))) return true;
      answer_shot(model_, {learnt_.active()}, shot, answer_);
      spot_.add(shot, answer_);
    } catch (const Error&) {
      // A new model may not take its axis. Its shots keep their own answers.
    }
    return true;
  });
}

}  // namespace libsadapt
