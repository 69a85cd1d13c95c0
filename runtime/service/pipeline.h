// The one way in. Whatever carried them, shots come here, in order, to be kept, answered, shown to
// the adapter, gathered into spots and logged. One spot is open at a time.
//
// After a restart it is where it was (restart.cpp): the last checkpoint is restored, and the kept
// shots that came after it go through again, with the same ends of spots.
#pragma once

#include <functional>
#include <memory>

#include "base/stopwatch.h"
#include "service/answering.h"
#include "store/learnt.h"

namespace libsadapt {

// For a client that wants more than the log.
struct Listener {
  // `tally` is null for a single shot's answer.
  std::function<void(const Answer&, const RecordedShot&, const Tally* tally)> answered = {};
  std::function<void(const Json& entry)> logged = {}, decided = {};
};

struct Place {
  // One answer for the spot's mean, and none for its shots.
  bool per_spot;
  // Whether the shot is known to be its spot's last.
  bool last;
};

class Pipeline {
 public:
  Pipeline(Model& model, Store& store, Learnt& learnt, const AdapterSettings& settings);

  // Its number, or 0.
  int64_t open_spot() const { return spot_.number(); }
  bool can_continue(const RecordedShot& shot, bool per_spot) const;

  // It joins the open spot, if there is one.
  void take(RecordedShot shot, const Place& place, const Listener& listener);
  void close_spot(const Listener& listener);

  // Puts a generation in force, as `Learnt` does, and tells the adapter.
  void accept(Generation candidate, Provenance inherits, std::optional<int64_t> since = {});

  // Gives the open spot's shots the contents of the generation that the operator has just chosen.
  void pool_again();

  // With an empty USTM.
  void renew_adapter();

  // The adapter has changed in a way that a replay would not repeat.
  void checkpoint_with_commit() { ustm_changed_ = unstored_ = true; }

  // Commits the store, with a checkpoint if one is due. That takes many milliseconds, so it may
  // be left to `checkpoint_in_slices`.
  enum class Checkpointing { kNow, kLater };
  void commit(Checkpointing checkpointing = Checkpointing::kNow);
  bool checkpoint_waits() const { return checkpoint_waits_; }
  void checkpoint_in_slices();

  // After an error: goes back to the last commit.
  void recover();

  // Null with `--adapt none`.
  Adapter* adapter() const { return adapter_.get(); }
  bool learns_labels() const { return adapter_ && adapter_->learns_labels(); }
  int64_t shots_seen() const { return shots_seen_; }
  int64_t answers() const { return answers_; }
  const MedianTime& spectrum_time() const { return spectrum_time_; }

  Model& model;
  Store& store;
  Learnt& learnt;

  // The scheduler's. It ends with its adapter.
  std::unique_ptr<Job> job;
  // Whether shots have come since the last whole adaptation.
  bool news = false;

 private:
  Circumstances circumstances() const;
  void see_shot(const RecordedShot& shot, bool last);
  void give(const RecordedShot& shot, const Tally* tally, const Listener& listener);

  std::string adapter_name() const;
  void begin_checkpoint();
  // Writes so many more of its bytes. True once it is the stored one, from the next commit on.
  bool write_checkpoint(size_t bytes);
  void resume();
  void replay(const Json& saved, int64_t open_spot);
  void reopen(int64_t spot);

  const AdapterSettings settings_;
  std::unique_ptr<Adapter> adapter_;

  Spot spot_;
  bool per_spot_ = false;
  Answer answer_;
  int64_t shots_seen_ = 0, answers_ = 0;
  MedianTime spectrum_time_;

  struct Unwritten {
    std::string bytes;
    Json facts;
    size_t done = 0;
  };
  std::optional<Unwritten> unwritten_;
  // The last checkpoint's size, and what has been kept since.
  size_t checkpoint_bytes_ = 0, bytes_since_ = 0, shots_since_ = 0;
  bool ustm_changed_ = false, checkpoint_waits_ = false;
  // Whether the adapter or the spot is ahead of the last commit.
  bool unstored_ = false;
};

}  // namespace libsadapt
