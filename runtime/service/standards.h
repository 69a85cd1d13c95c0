// The standards of a check or a standardization, from their stored shots, as this model reads them.
#pragma once

#include "adaptation/standards/standardize.h"
#include "service/pipeline.h"

namespace libsadapt {

class Standards {
 public:
  Standards(Model& model, Store& store, Learnt& learnt, Pipeline& pipeline)
      : model_(model), store_(store), learnt_(learnt), pipeline_(pipeline) {}

  const StandardLibrary& library() { return library_ ? *library_ : library_.emplace(model_); }

  // Those whose spectra a check kept, if they are binned as this model bins.
  std::vector<KnownStandard> kept();

  // From its `name`, `label` and `certificate`, with no shots yet. Analytes that the model lacks
  // are left out.
  Standard from(const Json& listed);
  Floats certificate_of(const Json& listed) const;

  // Checks the shots under way, and logs the result. If it passes, the spectra of the standards
  // that have none yet are kept, so that they are known from then on.
  Json check(const Json& listed, const std::vector<Tolerance>& tolerances);

  // Fits a standardization, and gives the verdict as an entry. If it is accepted, its generation is
  // put in force, once `make_fact` has given the fact's id. Its transfer is right by shot `since`.
  Json standardize(int64_t shots_of, const Json& listed, int64_t since,
                   const std::function<int64_t()>& make_fact);

  // By sample, the newest contents that the tables of assays in force give, up to one of them.
  Json assays(int64_t through = INT64_MAX, bool with_set_aside = false) const;

  // Corrects the contents by those, if the guard of a standardization agrees. Gives its verdict.
  // An undo returns to generation `basis`, which is by default the one in force.
  Json apply_assays(int64_t id, std::optional<int64_t> basis = {});

 private:
  // `listed` has the fact's standards, in the order that its shots number them. One of which the
  // model knows nothing is left out.
  std::vector<Standard> read(int64_t fact, const Json& listed, bool to_standardize);
  Standard assayed(const Json& assay, int64_t first_shot);
  int64_t first_shot_for_assays() const;
  bool drops_assays(int64_t standardization, int64_t basis);
  void put_in_force(int64_t fact, int64_t basis, Generation generation, int64_t since);
  std::string binning() const;
  size_t tried();

  Model& model_;
  Store& store_;
  Learnt& learnt_;
  Pipeline& pipeline_;
  std::optional<StandardLibrary> library_;
};

bool is_blank(const Floats& certificate);

}  // namespace libsadapt
