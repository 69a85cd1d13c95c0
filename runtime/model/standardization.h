// What standards have taught a deployment: a generation's part. adaptation/standards fits it.
#pragma once

#include <string>
#include <vector>

#include "base/record.h"
#include "model/answer.h"
#include "spectrum/transfer.h"

namespace libsadapt {

// For each analyte, a straight line from the root of the content found to the root of the true
// one. Errors are about even in the root, and no content turns negative.
struct ContentCorrection {
  Floats offset, slope;

  bool none() const { return offset.empty(); }
  float corrected(size_t analyte, float content) const;
};

struct Standardization {
  // What they showed of the instrument. A label-free fit starts from here.
  Transfer instrument;
  ContentCorrection contents;
  // Factors for what the correction leaves wrong: on intervals, and on novelty's limit.
  float widening = 1, novelty_allowance = 1;

  bool none() const { return instrument.none() && contents.none(); }

  // Throws unless it suits a model of this size.
  void validate(size_t analytes) const;

  // Corrects the contents and their intervals.
  void correct_contents(const std::vector<std::string>& analytes, Answer& answer) const;

  void transfer(PartRecord& record);
};

}  // namespace libsadapt
