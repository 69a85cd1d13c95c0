#include "service/standards.h"

#include <algorithm>

#include "adaptation/standards/entries.h"
#include "base/error.h"

namespace libsadapt {

bool is_blank(const Floats& certificate) {
  return std::all_of(certificate.begin(), certificate.end(), [](float x) { return std::isnan(x); });
}

Floats Standards::certificate_of(const Json& listed) const {
  const Json& contents = member(listed, "certificate");
  Floats certificate;
  for (const std::string& analyte : model_.oxides()) {
    certificate.push_back(contents.contains(analyte) ? number(contents, analyte.c_str()) : NAN);
  }
  return certificate;
}

std::string Standards::binning() const {
  const Doubles& centres = model_.reference().binning.wavelength;
  return xxh64({reinterpret_cast<const char*>(centres.data()), centres.size() * sizeof(double)});
}

std::vector<KnownStandard> Standards::kept() {
  const size_t bins = model_.reference().bins();
  std::vector<KnownStandard> all;
  const std::string own = binning();
  for (const Fact& check : store_.facts.checks_with_spectra()) {
    const Json detail = parse_object(check.detail);
    if (text(detail, "binning") != own) continue;
    size_t end = 0;
    for (const Json& each : member(detail, "standards")) {
      const auto spectrum = [this, check, bins, end = end += bins] {
        const Floats spectra = store_.facts.features_of(check);
        require(spectra.size() >= end, "its spectrum is damaged on storage");
        return Floats(spectra.begin() + end - bins, spectra.begin() + end);
      };
      const Floats had = certificate_of(each);
      const size_t shots = integer(each, "shots", 1, INT32_MAX);
      const std::string name = text(each, "name");
      if (const auto* older = find_known(all, name, false))
        all.erase(all.begin() + (older - all.data()));
      all.push_back({{name, text(each, "label"), had, {}, had, shots}, spectrum});
    }
  }
  return all;
}

Standard Standards::from(const Json& listed) {
  const std::string name = text(listed, "name"), label = text(listed, "label");
  const Floats certificate = certificate_of(listed);
  const std::vector<KnownStandard> own = kept();
  const KnownStandard* known = find_known(library().known, name);
  if (!known) known = find_known(own, name, is_blank(certificate));
  Standard standard = known ? known->standard : Standard{name, "", certificate};
  if (known) standard.trained = known->spectrum();
  for (const Fact& fact : store_.facts.standardizations()) {
    standard.assays_in_force |= fact.kind == "assay";
  }
  if (!is_blank(certificate)) standard.certificate = certificate;
  const std::vector<std::string>& classes = learnt_.active().classes;
  if (std::count(classes.begin(), classes.end(), label)) standard.label = label;
  return standard;
}

std::vector<Standard> Standards::read(int64_t fact, const Json& listed, bool to_standardize) {
  const std::vector<FactShot> shots = store_.facts.shots_of(fact);
  std::vector<Standard> all;
  Answer answer;
  for (size_t place = 0; place < listed.size(); ++place) {
    Standard standard = from(listed[place]);
    const bool named = !to_standardize && !standard.label.empty();
    if (!standard.known() && is_blank(standard.certificate) && !named) continue;
    const auto add = [&](const RecordedShot& shot) {
      answer_shot(model_, {learnt_.active()}, shot, answer);
      standard.shots += answer.status != Status::kDust;
      if (!trainable(answer.status)) return;
      standard.reading.add(answer);
      standard.add(answer.binned,
                   to_standardize && standard.binned.size() < kMostShotsToStandardize);
    };
    for (const FactShot& shot : shots) {
      if (size_t(shot.standard) == place) store_.facts.with_spectrum(shot, add);
    }
    all.push_back(std::move(standard));
  }
  require(!all.empty(), "this model knows none of its standards, nor their analytes");
  return all;
}

size_t Standards::tried() {
  size_t most = 0, newer = 0;
  const std::vector<std::string> kinds{"check", "standardization", "rollback"};
  for (auto each = store_.log.entries(kinds, {0, INT64_MAX, true}); each.next();) {
    const Json entry = each.entry();
    // A rollback or an undo has none.
    const std::string code = entry.value("code", "passed");
    if (code == "passed" || entry.value("model", "") != model_.bundle().id()) break;
    if (entry["kind"] == "check") {
      most = newer;
    } else if (code != "few-shots" && code != "wrong-certificate") {
      newer = std::max({newer, size_t(1), entry.value("known", size_t(0))});
    }
  }
  return most;
}

Json Standards::check(const Json& listed, const std::vector<Tolerance>& tolerances) {
  std::vector<Standard> all = read(kUnderWay, listed, false);
  const Json entry = learnt_.log(
      "check", check_entry(model_, library(), learnt_.active(), all, tolerances, tried()));
  Json kept = Json::array();
  Floats spectra;
  // A failure just before, or contents that need correcting, may mean that it is not at home.
  const Generation& now = learnt_.generation();
  const bool at_home = flag(entry, "passed") && !store_.facts.check_failed() &&
                       now.standardization.contents.none() && now.content_drift.weights.empty();
  const auto as_json = [&](const Floats& each) {
    return certificate_as_json(model_.oxides(), each);
  };
  for (size_t s = 0; at_home && s < all.size(); ++s) {
    Standard& standard = all[s];
    const bool kept_already =
        standard.known() && as_json(standard.certificate) == as_json(standard.trained_certificate);
    if (kept_already || find_known(library().known, standard.name)) continue;
    if (!flag(entry["standards"][s], "confirmed")) continue;
    learnt_.active().corrector.bring_home(standard.mean(), {}, standard.trained);
    spectra.insert(spectra.end(), standard.trained.begin(), standard.trained.end());
    kept.push_back({{"name", standard.name},
                    {"label", standard.label},
                    {"certificate", as_json(standard.certificate)},
                    {"shots", standard.reading.shots()}});
  }
  store_.facts.add({entry["id"], "check", flag(entry, "passed") ? "passed" : "failed",
                    kept.empty() ? "{}" : to_text({{"binning", binning()}, {"standards", kept}}),
                    learnt_.generations.newest(), learnt_.provenance().corrected_by});
  if (!kept.empty()) store_.facts.set_features(entry["id"], spectra);
  store_.facts.reload();
  return entry;
}

Json Standards::standardize(int64_t shots_of, const Json& listed, int64_t since,
                            const std::function<int64_t()>& make_fact) {
  require(model_.reference().rank > 0, "this model has no reference to standardize against");
  const std::vector<Standard> standards = read(shots_of, listed, true);
  StandardizeVerdict verdict =
      libsadapt::standardize(model_, library(), learnt_.active(), standards);
  Json entry = standardization_entry(model_, standards, verdict, store_.facts.check_failed());
  const size_t known = std::count_if(standards.begin(), standards.end(),
                                     [](const Standard& each) { return each.known(); });
  entry["known"] = known;
  // Nobody is sent to a check that is bound to fail.
  const auto advised = [&] {
    const Json after = check_entry(model_, library(), learnt_.active(),
                                   read(shots_of, listed, true), {}, std::max<size_t>(known, 1));
    if (!flag(after, "passed") && text(after, "code") != "few-shots") {
      entry["still_fails"] = true;
      entry["advice"] = "Still, " + text(after, "reason") + ". " + text(after, "advice");
    }
    return entry;
  };
  if (!verdict.generation) return verdict.code == StandardizeCode::kNoBetter ? advised() : entry;
  const ContentCorrection& contents = verdict.generation->standardization.contents;
  const bool new_contents =
      !contents.none() && contents.offset != learnt_.generation().standardization.contents.offset;
  const int64_t earlier = verdict.starts_anew ? 0 : first_shot_for_assays();
  const int64_t basis = learnt_.generation().number;
  store_.database.write(
      "UPDATE facts SET detail = json_set(detail, '$.assays_from', ?) WHERE id = ?",
      new_contents ? since : earlier, shots_of = make_fact());
  put_in_force(shots_of, basis, std::move(*verdict.generation), since);
  if (verdict.starts_anew && drops_assays(shots_of, basis)) {
    entry["reason"] = text(entry, "reason") + "; the assays no longer correct the contents";
  }
  return advised();
}

void Standards::put_in_force(int64_t fact, int64_t basis, Generation generation, int64_t since) {
  store_.facts.set_basis(fact, basis);
  store_.facts.reload();
  Provenance provenance = learnt_.provenance();
  provenance.facts[fact] = 1;
  // A table of assays is fitted together with the earlier ones.
  const bool of_assays = store_.facts.find(fact)->kind == "assay";
  for (const Fact& each : store_.facts.standardizations()) {
    if (of_assays && each.kind == "assay" && each.id < fact) provenance.facts[each.id] = 1;
  }
  pipeline_.accept(std::move(generation), std::move(provenance), since);
  pipeline_.pool_again();
}

}  // namespace libsadapt
