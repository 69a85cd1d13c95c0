// All that a device has learned at one moment. Generation 0 is the bundle itself.
#pragma once

#include <cstdint>
#include <string>

#include "base/record.h"
#include "model/added_classes.h"
#include "model/classifier.h"
#include "model/content_drift.h"
#include "model/novelty.h"
#include "model/standardization.h"
#include "spectrum/transfer.h"

namespace libsadapt {

// A part for each thing that is learnt. Each saves itself to a `PartRecord`.
struct Generation {
  int64_t number = 0;
  LearntClassifier classifier;
  // The one in force: what standards showed of the instrument, and its drift since.
  Transfer transfer;
  NoveltyLimit novelty;
  Standardization standardization;
  AddedClasses added;
  ContentDrift content_drift;
  // That drift in physical terms, for the operator.
  std::string drift;

  bool drifted() const { return !transfer.same_fit(standardization.instrument); }
};

Record to_record(Generation generation);
Generation generation_from(Record record);

}  // namespace libsadapt
