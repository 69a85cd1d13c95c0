// The labels in force, as the deployed model sees them: the part of LLTM that grows in the field.
#pragma once

#include <optional>

#include "adaptation/adapter.h"
#include "store/timeline.h"

namespace libsadapt {

constexpr size_t kMostLabelledShots = 4096;

class Labels : public LabelledSpectra {
 public:
  Labels(Model& model, Store& store, Timeline& timeline, const Provenance& provenance)
      : model_(model), store_(store), timeline_(timeline), provenance_(provenance) {}

  bool empty() const override { return store_.facts.labels().empty(); }
  bool unlearnt() const override;
  const Rows& rows() override;
  void for_each(const std::function<void(const Answer&, int label)>& visit) override;

  // Its place among the trained classes, or -1. A later model may spell a class another way.
  int class_of(const std::string& name) const;

  // The other classes that labels name, the oldest first.
  std::vector<std::string> new_classes() const;

  // Whether it has only features, and of another model.
  bool foreign(const Fact& label) const;

  // Answers a label's shots, each under the transfer of its time.
  void answer(const Fact& label, const std::function<void(const Answer&)>& visit);

  AddedClasses fit_added_classes();

  // The labels or the timeline have changed.
  void refresh() { rows_.reset(); }

 private:
  struct Chosen {
    const Fact* label;
    size_t place;
  };

  std::vector<Chosen> newest_balanced() const;
  const Answer* answer(const FactShot& shot);

  Model& model_;
  Store& store_;
  Timeline& timeline_;
  const Provenance& provenance_;

  std::optional<Rows> rows_;
  Answer answer_;
};

}  // namespace libsadapt
