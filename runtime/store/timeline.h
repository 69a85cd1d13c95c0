// Which transfer is right for which shots, so that no old shot is read by a later one.
#pragma once

#include <map>

#include "model/model.h"
#include "store/generations.h"

namespace libsadapt {

class Timeline {
 public:
  Timeline(Database& database, Model& model, const ActiveGeneration& current)
      : database_(database), model_(model), current_(current) {}

  // From `first_shot` on, `generation`'s transfer is right. Those that it covers up come back if
  // it is undone.
  void begin(int64_t first_shot, const Generation& generation);

  // The transfers after this generation's were right for no shot.
  void undo_after(int64_t generation);

  // For a rollback: likewise, until one returns to them.
  void move(int64_t from_generation, int64_t to_generation);

  // Each first shot with its generation. A later one overrules.
  std::vector<std::pair<int64_t, int64_t>> spans() const;

  // The generation whose transfer is right for a shot, and that transfer. Throws on damage.
  int64_t generation_at(int64_t shot) const;
  Transfer transfer_at(int64_t shot) const { return transfer_of(generation_at(shot)); }
  Transfer transfer_of(int64_t generation) const;

  // The generation in force, with that one's transfer, and perhaps the contents' correction of a
  // kept one. It lasts until the next call, and is remembered until `forget`.
  const ActiveGeneration& corrected_as(int64_t generation, std::optional<int64_t> contents_as = {});
  void forget() { activated_.clear(); }

  // Drops the transfers that no labelled or assayed shot needs, nor any from `first_kept` on.
  void prune(int64_t first_kept);

 private:
  Database& database_;
  Model& model_;
  const ActiveGeneration& current_;
  std::map<std::pair<int64_t, std::optional<int64_t>>, ActiveGeneration> activated_;
};

}  // namespace libsadapt
