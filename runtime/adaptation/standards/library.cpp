#include "adaptation/standards/library.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/names.h"

namespace libsadapt {

const KnownStandard* find_known(const std::vector<KnownStandard>& known, const std::string& name,
                                bool any_spelling) {
  std::vector<const KnownStandard*> alike;
  for (const KnownStandard& each : known) {
    if (each.standard.name == name) return &each;
    if (letters_of(each.standard.name) == letters_of(name)) alike.push_back(&each);
  }
  return any_spelling && alike.size() == 1 ? alike[0] : nullptr;
}

float AnalyteError::rmse_at(float content) const {
  const float within = std::fmax(std::fmin(content, highest), lowest);
  double variance = 0, power = 1;
  for (float term : variance_terms) variance += term * power, power *= within;
  return std::sqrt(std::fmax(variance, 0));
}

StandardLibrary::StandardLibrary(Model& model) {
  const Bundle& bundle = model.bundle();
  const size_t analytes = model.oxides().size(), bins = model.reference().bins();
  for (size_t k = 0; k < analytes; ++k) {
    const Json& composition = bundle.settings("composition");
    level = number(composition, "level");
    const Json& validation = member(member(composition, "validation"), model.oxides()[k].c_str());
    const Composition::Limits& limits = model.composition()->limits(k);
    errors.push_back({number(validation, "rmse"), 0, {}, limits.lowest, limits.highest});
    if (!composition.contains("analytes")) continue;
    for (const Json& term : composition["analytes"][k].value("variance_terms", Json::array())) {
      errors[k].variance_terms.push_back(number({{"term", term}}, "term"));
    }
  }
  if (!bundle.has("standards")) return;
  const Json& settings = bundle.settings("standards");
  const std::vector<std::string> names = texts(settings, "names"),
                                 labels = texts(settings, "labels");
  const size_t count = names.size();
  require(labels.size() == count, "the standards' names and labels differ in number");
  const Floats certificates = bundle.floats("standard_certificates.f32", count * analytes);
  const Floats variances = flag(settings, "spots_compared")
                               ? bundle.floats("standard_spot_variances.f32", count * analytes)
                               : Floats(count * analytes, NAN);
  const Floats shots = bundle.floats("standard_shots.f32", count);
  const Floats scales = bundle.floats("standard_scales.f32", count);
  const Floats repeatability = bundle.floats("repeatability.f32", analytes);
  for (size_t k = 0; k < analytes; ++k) errors[k].repeatability = repeatability[k];
  if (count > 0 && median(shots) < kFewestShots) fewest_shots = 1;

  const auto file = std::make_shared<File>(File::for_reading(bundle.path("standard_roots.i16")));
  for (size_t row = 0; row < count; ++row) {
    const auto of = [&](const Floats& table) {
      return Floats(table.begin() + row * analytes, table.begin() + (row + 1) * analytes);
    };
    const auto spectrum = [file, bins, row, scale = scales[row]] {
      std::vector<int16_t> roots(bins);
      file->read_at(row * bins * sizeof(int16_t), roots.data(), bins * sizeof(int16_t));
      Floats counts(bins);
      for (size_t i = 0; i < bins; ++i) counts[i] = scale * roots[i] * std::abs(roots[i]);
      return counts;
    };
    const size_t taken = std::clamp(shots[row], 1.f, 1e6f);
    known.push_back(
        {{names[row], labels[row], of(certificates), {}, of(certificates), taken, of(variances)},
         spectrum});
  }
}

}  // namespace libsadapt
