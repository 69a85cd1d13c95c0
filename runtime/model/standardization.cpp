#include "model/standardization.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "model/analyte.h"

namespace libsadapt {

float ContentCorrection::corrected(size_t analyte, float content) const {
  if (none()) return content;
  const float root = offset[analyte] + slope[analyte] * std::sqrt(std::max(content, 0.f));
  return root < 0 ? 0 : root * root;
}

void Standardization::validate(size_t analytes) const {
  const auto one_each = [&](const Floats& values) {
    return values.size() == (contents.none() ? 0 : analytes) && all_finite(values);
  };
  require(one_each(contents.offset) && one_each(contents.slope) && widening >= 1 &&
              novelty_allowance >= 1,
          "its standardization does not fit the model");
}

void Standardization::correct_contents(const std::vector<std::string>& analytes,
                                       Answer& answer) const {
  if (none()) return;
  const size_t count = analytes.size();
  for (size_t k = 0; k < count; ++k) {
    const float found = answer.oxides[kContent * count + k];
    // A correction may not pass the whole, but a model that does so by itself is left as it is.
    const float most = std::max({whole_of(analytes[k]), found, answer.oxides[kHigh * count + k]});
    const float content = std::min(contents.corrected(k, found), most);
    answer.oxides[kContent * count + k] = content;
    for (OxideRow row : {kLow, kHigh}) {
      float& end = answer.oxides[row * count + k];
      if (std::isnan(end)) continue;
      // Reading less makes no answer surer, so an interval is moved but never narrowed.
      const float reach =
          std::max(std::abs(end - found), std::abs(contents.corrected(k, end) - content));
      end = std::clamp(content + (row == kLow ? -widening : widening) * reach, 0.f, most);
    }
  }
}

void Standardization::transfer(PartRecord& record) {
  instrument.store(record, "standardized_");
  record("content_offset", contents.offset);
  record("content_slope", contents.slope);
  record("standardized_widening", widening);
  record("standardized_novelty", novelty_allowance);
}

}  // namespace libsadapt
