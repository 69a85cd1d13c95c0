// The layers that read a whole spectrum. libsadapt/lowering/projection.py makes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bundle.h"
#include "base/file.h"
#include "spectrum/views.h"

namespace libsadapt {

class Projection {
 public:
  // That of the bundle's `part` whose views are listed as `name_views`. Where none are, the
  // program has its own wide layers, and this hands it the prepared spectrum.
  Projection(const Bundle& bundle, const char* part, const std::string& name, size_t bins);

  bool empty() const { return layers_.empty(); }

  // The length of what `apply` gives, which is valid until the next call.
  size_t size() const { return empty() ? bins_ : scores_.size(); }
  const float* apply(Views& views);

  // What the last call gave. There are none if it is `empty`.
  const Floats& scores() const { return scores_; }

 private:
  struct Layer {
    std::optional<Scaling> scaling;
    size_t rows;
    // In float32, and not in 16 bits.
    bool exact;
  };

  // Fills `rounded_` from `apart_`, and returns what 1 stands for there.
  float round();

  size_t bins_;
  std::vector<Layer> layers_;
  std::optional<MappedFile> tiles_;
  Floats exact_;   // [rows of the exact layers, bins]
  Floats by_bin_;  // [layers, centre and scale, bins]
  Floats by_row_;  // [rows, step and bias]
  Floats apart_, scores_;
  std::vector<int16_t> rounded_;
};

}  // namespace libsadapt
