// Which transfer is right for which shots, so that no old shot is read by a later one.
#pragma once

#include <map>

#include "model/model.h"
#include "store/generations.h"
#include "store/store.h"

namespace libsadapt {

class Timeline {
 public:
  Timeline(Store& store, Model& model, const ActiveGeneration& current)
      : store_(store), database_(store.database), model_(model), current_(current) {}

  // From `first_shot` on, `generation`'s transfer is right. Those that it covers up come back if
  // it is undone.
  void begin(int64_t first_shot, const Generation& generation);

  // The transfers after this generation's were right for no shot.
  void undo_after(int64_t generation);

  // For a rollback: likewise, until one returns to them.
  void move(int64_t from_generation, int64_t to_generation);

  // The generation whose transfer is right for a shot, and that transfer. Throws on damage.
  int64_t generation_at(int64_t shot) const;
  Transfer transfer_of(int64_t generation) const;

  // The generation in force, with that one's transfer, and perhaps the contents' correction of a
  // kept one. It lasts until the next call, and is remembered until `forget`.
  const ActiveGeneration& corrected_as(int64_t generation, std::optional<int64_t> contents_as = {});
  void forget() { activated_.clear(); }

  // For a transfer whose estimator cannot say since when it has been right: the first shot,
  // `latest` at most, from which the kept shots look more like training's under `corrector` than
  // under these transfers. A label that came from files just then may be of either side, and is
  // dated to the one that it fits.
  int64_t find_onset(const Corrector& corrector, int64_t latest);

  // Drops the transfers that no kept, labelled or assayed shot needs.
  void prune();

 private:
  Store& store_;
  Database& database_;
  Model& model_;
  const ActiveGeneration& current_;
  std::map<std::pair<int64_t, std::optional<int64_t>>, ActiveGeneration> activated_;
};

}  // namespace libsadapt
