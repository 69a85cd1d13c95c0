#include "service/learnt_parts.h"

#include "base/names.h"

namespace libsadapt {

void refit_parts(Learnt& learnt, Scope scope, Proposal& proposal) {
  const Generation& current = learnt.generation();
  std::optional<Generation>& candidate = proposal.generation;
  if (scope == Scope::kUnlearn && !candidate) {
    candidate.emplace(current).classifier = learnt.initial().generation.classifier;
  }

  if (candidate) {
    candidate->standardization = current.standardization;
    candidate->added = current.added;
  }

  // The added classes follow the labels.
  const bool relabelled =
      scope == Scope::kUnlearn || (scope == Scope::kEverything && learnt.labels.unlearnt());
  if (!relabelled) return;
  AddedClasses added = learnt.labels.fit_added_classes();
  if (added.names.empty() && current.added.names.empty()) return;
  if (!added.names.empty()) proposal.findings.push_back({"classes-added", {}, joined(added.names)});
  (candidate ? *candidate : candidate.emplace(current)).added = std::move(added);
}

}  // namespace libsadapt
