// What an analyte's name says.
#pragma once

#include <string>

namespace libsadapt {

// The content of a pure substance, in the unit that the analyte's name gives.
inline float whole_of(const std::string& analyte) {
  if (analyte.find("ppb") != analyte.npos) return 1e9f;
  return analyte.find("ppm") != analyte.npos ? 1e6f : 100;
}

}  // namespace libsadapt
