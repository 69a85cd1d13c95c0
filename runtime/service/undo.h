// The one undo. Whatever changes the facts in force, or the model, what was learnt is fitted to
// them again, and the answers that rested on what has gone are given again, or marked.
//
// Nothing here commits, so each is all or nothing.
#pragma once

#include "service/scheduler.h"
#include "service/standards.h"

namespace libsadapt {

class Undo {
 public:
  Undo(Model& model, Store& store, Learnt& learnt, Pipeline& pipeline, Scheduler& scheduler,
       Standards& standards)
      : model_(model),
        store_(store),
        learnt_(learnt),
        pipeline_(pipeline),
        scheduler_(scheduler),
        standards_(standards) {}

  // These give their entries, with the generation that then answers and how many answers they
  // touched. A new label undoes the older ones of its shots.
  Json add_label(Fact label, Json entry);
  Json unlabel(const std::vector<int64_t>& ids);
  Json take_back(const std::string& kind);  // the newest standardization, or table of assays
  Json roll_back(int64_t generation);

  // On starting. A new model takes the facts over, and logs what it could not carry.
  void take_over();

 private:
  // Runs `change`, which gives the entry to log, and then all that follows from it.
  Json carry_out(const char* kind, const std::function<Json(const Shares& before)>& change);

  // Gives the standardizations that it could not fit, as `not_carried` lists them.
  Json refit_standardizations();
  void step_back_before(const Fact& standardization);
  bool rests_on_a_lost_fact() const;
  std::string why_not_carried(const Fact& label);

  Model& model_;
  Store& store_;
  Learnt& learnt_;
  Pipeline& pipeline_;
  Scheduler& scheduler_;
  Standards& standards_;
};

}  // namespace libsadapt
