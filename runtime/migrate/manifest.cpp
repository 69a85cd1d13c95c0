#include "migrate/manifest.h"

#include "base/json.h"

namespace libsadapt {
namespace {

constexpr int kManifestFormat = 3;

// Null if the model has no such part. One of the wrong type is for its reader to refuse.
Json* section(Json& manifest, const char* name) {
  const auto found = manifest.find(name);
  return found != manifest.end() && found->is_object() ? &*found : nullptr;
}

void manifest_1_to_2(Json& manifest) {
  if (Json* reference = section(manifest, "reference")) {
    (*reference)["sample_misfit"] = reference->value("rock_misfit", Json());
  }
  // Noise was taken from the whole axis.
  if (Json* front_end = section(manifest, "front_end")) (*front_end)["noise_stretches"] = 1;
}

void manifest_2_to_3(Json& manifest) {
  // Training did not measure how far a class's samples stray, so no track is a stranger's.
  if (Json* classifier = section(manifest, "classifier")) {
    classifier->update({{"reach", nullptr}, {"usual_distance", 1.25}});
  }
  // Nor the standards' noise, or what of an interval more shots would average away.
  if (Json* composition = section(manifest, "composition")) {
    const size_t analytes = composition->value("oxides", Json()).size();
    (*composition)["scatter"] = Json(analytes, Json{{"factor", 0}, {"share", 0}});
    (*composition)["most_roughness"] = nullptr;
    // In format 1, training took single shots whatever the model was to answer.
    const Json::json_pointer per_spot("/front_end/preparation/per_spot");
    (*composition)["learnt_from_spots"] =
        manifest["format"] == 2 && manifest.contains(per_spot) && manifest[per_spot] == true;
    // Contents alone decided what was detected, and every peak near a line was taken for it.
    (*composition)["detectors"] = Json::array();
    if (const auto analytes = composition->find("analytes"); analytes != composition->end()) {
      for (Json& analyte : *analytes) {
        if (analyte.is_object()) analyte["inferred"] = "";
      }
    }
  }
  if (Json* standards = section(manifest, "standards")) (*standards)["spots_compared"] = false;
  Json* reference = section(manifest, "reference");
  if (Json* guarded = reference ? section(*reference, "guarded") : nullptr) {
    guarded->update({{"tracks", true}, {"strangers", true}, {"balances", true}});
  }
}

}  // namespace

bool upgrade_manifest(Json& manifest) {
  const int64_t format = integer(manifest, "format", 1, INT32_MAX);
  if (format < 2) manifest_1_to_2(manifest);
  if (format < 3) manifest_2_to_3(manifest);
  return format <= kManifestFormat;
}

}  // namespace libsadapt
