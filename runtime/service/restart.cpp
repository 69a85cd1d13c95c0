// The pipeline's commits and checkpoints, and its way back to them after a kill or an error.
//
// USTM's checkpoint is large and soon outdated, so the database only names it: two files are
// written over in turn, which costs the flash half as much, and no syncing of their folder.
#include <fcntl.h>

#include "service/pipeline.h"

namespace libsadapt {
namespace {

// A checkpoint waits for this many times its size in spectra, so that it adds little to what is
// written; and for no more shots than a restart can soon go through again.
constexpr size_t kSpectraPerCheckpoint = 8, kMostShotsToReplay = 1024;
constexpr size_t kBytesInSlice = 256 << 10;

// What was said of the stored checkpoint, or an empty object.
Json stored_checkpoint(Store& store) {
  const Json facts = Json::parse(store.database.get_text("ustm"), nullptr, false);
  return facts.is_object() ? facts : Json::object();
}

std::string checkpoint_path(const Store& store, const Json& facts) {
  return store.folder + (facts.value("file", Json()) == 1 ? "/ustm-1" : "/ustm-0");
}

}  // namespace

std::string Pipeline::adapter_name() const {
  return model.bundle().id() + " " + settings_.method + " " +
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
  Json facts = {{"file", stored_checkpoint(store).value("file", Json()) == 0 ? 1 : 0},
                {"hash", xxh64(bytes)},
                {"settings", adapter_name()},
                {"shot", store.kept.last()},
                {"generation", learnt.generation().number},
                {"in_spot", open_spot() > 0},
                {"shots_seen", shots_seen_},
                {"news", news}};
  unwritten_.emplace(Unwritten{std::move(bytes), std::move(facts)});
}

bool Pipeline::write_checkpoint(size_t most) {
  auto& [bytes, facts, done] = *unwritten_;
  const std::string path = checkpoint_path(store, facts);
  const bool is_new = !exists(path);
  const File file(path, O_WRONLY | O_CREAT);
  if (is_new) sync_folder(store.folder);
  const std::string_view part = std::string_view(bytes).substr(done, most);
  file.write_at(done, part);
  done += part.size();
  if (done == bytes.size()) file.truncate(done);
  file.sync();
  if (done < bytes.size()) return false;
  store.database.set("ustm", to_text(facts));
  unwritten_.reset();
  return true;
}

void Pipeline::commit(Checkpointing checkpointing) {
  const bool grown =
      adapter_ && !job && shots_since_ > 0 &&
      (bytes_since_ >= kSpectraPerCheckpoint * checkpoint_bytes_ ||
       shots_since_ >= kMostShotsToReplay || 4 * bytes_since_ >= store.kept.limit_bytes());
  if (store.on_storage() && (ustm_changed_ || grown)) {
    unwritten_.reset();
    checkpoint_waits_ = checkpointing == Checkpointing::kLater;
    try {
      if (!checkpoint_waits_) begin_checkpoint(), write_checkpoint(SIZE_MAX);
    } catch (const Error& error) {
      unwritten_.reset();
      if ((ustm_changed_ && unstored_) || dynamic_cast<const StoreFailed*>(&error)) throw;
      store.warn(error.what());
    }
  }
  store.commit();
  ustm_changed_ = unstored_ = false;
}

void Pipeline::checkpoint_in_slices() {
  try {
    if (!unwritten_) return begin_checkpoint();
    if (!write_checkpoint(kBytesInSlice)) return;
    store.commit();
  } catch (const Error& error) {
    unwritten_.reset();
    store.warn(error.what());
    recover();
  }
  checkpoint_waits_ = false;
}

void Pipeline::recover() {
  if (!unstored_ && !store.writing()) return;
  store.roll_back();
  learnt.reload();
  if (!unstored_) return;
  if (store.on_storage()) return resume();
  // There is nothing to replay from.
  job.reset();
  spot_ = Spot();
  if (adapter_) adapter_->follow(learnt.generation());
}

void Pipeline::resume() {
  unwritten_.reset();
  checkpoint_waits_ = false;
  spot_ = Spot();
  per_spot_ = false;
  renew_adapter();
  const int64_t open = store.database.number(
      "SELECT spot FROM answers WHERE spot = (SELECT max(spot) FROM answers WHERE spot > 0)"
      " GROUP BY spot HAVING NOT sum(is_spot)");
  const Json saved = stored_checkpoint(store);
  try {
    if (saved.value("settings", Json()) == adapter_name()) replay(saved, open);
  } catch (const Error& error) {
    store.warn(std::string("USTM starts empty: ") + error.what());
    spot_ = Spot();
    renew_adapter();
  }
  if (open != open_spot()) reopen(open);
  // Otherwise they would count as pulled, and be in no table of spots.
  if (open != open_spot()) store.history.dissolve_unfinished(open + 1);
  unstored_ = false;
  spectrum_time_ = {};
}

void Pipeline::replay(const Json& saved, int64_t open) {
  ustm_changed_ = false;
  if (!adapter_) return;
  // It is of an earlier generation only if a kill came just after a retraining in the background.
  const int64_t generation = integer(saved, "generation", 0, kLargestId);
  const bool outdated = generation != learnt.generation().number;
  if (outdated) {
    adapter_ = make_adapter(settings_, model, learnt.labels);
    adapter_->follow(learnt.as_of(generation).generation);
  }
  const std::string bytes = read_file(checkpoint_path(store, saved), 1 << 28);
  require(xxh64(bytes) == text(saved, "hash"), "its checkpoint is damaged");
  checkpoint_bytes_ = bytes.size();
  Checkpoint checkpoint(bytes);
  adapter_->transfer(checkpoint);
  if (flag(saved, "in_spot")) checkpoint(spot_);
  require(checkpoint.exhausted(), "its checkpoint is of another layout");
  if (outdated) adapter_->follow(learnt.generation());
  ustm_changed_ = outdated;
  shots_seen_ = integer(saved, "shots_seen", 0, kLargestId);
  news = flag(saved, "news");
  bytes_since_ = shots_since_ = 0;

  const int64_t first = integer(saved, "shot", 0, kLargestId) + 1;
  if (store.kept.first() > first && store.kept.last() >= first) {
    store.warn("USTM lacks some spectra, which made way before the restart");
  }
  const auto end_spot = [&] {
    if (open_spot()) spot_.answer(model, circumstances(), answer_);
    spot_ = Spot();
  };
  for (auto shot = store.kept.read(first); shot.next();) {
    if (shot.model != model.bundle().id()) continue;
    if (shot.spot != open_spot() || !spot_.suits(*shot.axis)) end_spot();
    // The log alone knows that a first shot was also the last.
    const char* ended =
        "SELECT 1 FROM answers WHERE spot = ?1 AND is_spot AND sequence AND last_shot = ?1";
    const bool lone = shot.spot == shot.number && store.database.number(ended, shot.spot);
    see_shot(shot, lone);
    if (lone) end_spot();
  }
  if (open_spot() != open) end_spot();
}

// For a spot that the adapter has not seen begin.
void Pipeline::reopen(int64_t spot) {
  for (auto shot = store.kept.read(spot); shot.next();) {
    try {
      if (shot.spot != spot || (open_spot() && !spot_.suits(*shot.axis))) continue;
      answer_shot(model, {learnt.active()}, shot, answer_);
      spot_.add(shot, answer_);
    } catch (const Error&) {
      // A new model may not take its axis. Its shots keep their own answers.
    }
  }
}

}  // namespace libsadapt
