// What the deployed model has learnt: the generation in force, and how it came about.
#pragma once

#include "store/labels.h"

namespace libsadapt {

class Learnt {
 public:
  Learnt(Model& model, Store& store);

  const ActiveGeneration& active() const { return current_; }
  const ActiveGeneration& initial() const { return initial_; }
  const Generation& generation() const { return current_.generation; }
  const Provenance& provenance() const { return provenance_; }

  // Throws if it is damaged, or has gone.
  ActiveGeneration as_of(int64_t number) const;

  // Takes up what the store has. A damaged generation gives way to its parent.
  void reload();

  // Drops all that another model had learnt.
  void begin_anew();

  // Completes an adapter's proposal with the parts that no adapter knows, fitted to the facts in
  // force. A new part is added here. An unlearning always gets a generation.
  void refit_parts(Scope scope, Proposal& proposal);

  // Numbers it and puts it in force. It rests on the labels in force, and on all that it
  // `inherits`. A new transfer is right from shot `since` on, or else from the next, and for as
  // long before as the kept shots show.
  void accept(Generation candidate, Provenance inherits, std::optional<int64_t> since = {});

  void return_to(int64_t number);

  // For when the generation in force needed no change.
  void revise_provenance(Provenance provenance);

  // The generation in force has no use for this standardization or assay, and need not try again.
  void record_unused(int64_t fact);

  // Logs an entry of this model and generation.
  Json log(const char* kind, Json entry);

  Generations generations;

 private:
  void put_in_force(ActiveGeneration generation);

  Model& model_;
  Store& store_;
  const ActiveGeneration initial_;
  ActiveGeneration current_;
  Provenance provenance_;

 public:
  Timeline timeline;
  Labels labels;
};

}  // namespace libsadapt
