#include "adaptation/standards/entries.h"

#include <algorithm>
#include <cmath>

#include "adaptation/findings.h"
#include "base/json.h"
#include "base/names.h"
#include "model/columns.h"

namespace libsadapt {
namespace {

struct Wording {
  const char* code;
  std::string reason;
  std::string advice;
};

constexpr const char* kShootAgain =
    "Make sure that the laser fires and the standard is in focus, and shoot it again.";

std::string good_shots(const Standard& standard, size_t good) {
  return standard.name + format(" has %zu good shots of %zu", good, standard.shots);
}

// What would make a failed check pass, short of what has been tried.
std::string remedy(const StandardLibrary& library, const Standard& standard,
                   const CheckedStandard& result, size_t tried) {
  constexpr size_t kEnough = 3;
  const bool biased = result.code == CheckCode::kBiased;
  std::string others;
  for (size_t row = 0; row < std::min(library.known.size(), kEnough); ++row) {
    others += (row ? ", " : " (such as ") + library.known[row].standard.name;
  }
  const std::string by_known =
      "standardize by three unlike standards that the model has spectra of" + others + ")";
  const std::string train = "train again with spectra from the instrument as it is now";
  const std::string either = library.known.size() ? by_known + ", or else " + train : train;
  if (tried == 0) {
    const std::string first =
        "Make sure that it is the right standard, clean the window, and check a fresh spot. If "
        "that fails too, ";
    if (biased || standard.known()) return first + "standardize.";
    return first + standard.name +
           " cannot correct the instrument, since no spectrum of it was kept from before. Check a "
           "standard that is known. If that fails as well, " +
           either + ".";
  }
  const std::string failed = "Standardizing has not mended this. ";
  if (biased && result.within_models_error()) {
    return failed +
           "The change is within the model's own error, and may be the standard's surface: renew "
           "that, or give the check your method's tolerance.";
  }
  return failed + "If it is the right standard, have the instrument serviced, or " +
         (tried < kEnough ? either : train) + ".";
}

Wording word_check(const std::vector<std::string>& analytes, const StandardLibrary& library,
                   const Standard& standard, const CheckedStandard& result, size_t tried) {
  const Reading& reading = standard.reading;
  const std::string advice = remedy(library, standard, result, tried);
  switch (result.code) {
    case CheckCode::kPassed:
      return {"passed", "every standard reads as it should", "Carry on."};
    case CheckCode::kFewShots:
      return {"few-shots",
              good_shots(standard, reading.shots()) +
                  format(", and %zu different ones are needed", library.fewest_shots),
              reading.shots() < standard.shots ? kShootAgain : "Shoot it about 20 times."};
    case CheckCode::kNovel:
      return {"novel",
              format("%zu of %zu shots of ", reading.novel, reading.shots()) + standard.name +
                  " are unlike any trained material",
              advice};
    case CheckCode::kDrifting:
      return {"drifting", "most shots of " + standard.name + " show a drift that is not corrected",
              advice};
    case CheckCode::kMisnamed:
      return {"misnamed", standard.name + " is named " + result.label + ", not " + standard.label,
              advice};
    case CheckCode::kBiased:
      break;
  }
  const Comparison& worst = result.worst();
  return {"biased",
          standard.name + format(" reads %.4g for ", worst.found) + analytes[worst.analyte] +
              (worst.expected == worst.certified ? ", and is certified at" : ", and used to read") +
              format(" %.4g, with a tolerance of %.3g", worst.expected, worst.tolerance),
          advice};
}

// In physical terms. The response is judged where training's spectra have their light.
std::string describe_instrument(const Reference& reference, const Transfer& transfer) {
  constexpr float kWorthTelling = 0.1f;
  std::string text = format("shift %.2f nm", std::round(100 * median(transfer.shift)) / 100 + 0);
  if (const float width = median(transfer.width); std::abs(width) > kWorthTelling) {
    text += width > 0 ? ", lines broader" : ", lines sharper";
  }
  if (std::abs(transfer.dark) > median(reference.channel_spread)) {
    text += format(", dark level %+.0f counts", transfer.dark);
  }
  if (const float background = median(transfer.background); std::abs(background) > kWorthTelling) {
    text += format(", background %+.0f%% of the light", 100 * background);
  }
  const float usual = median(transfer.gain);
  double squares = 0, light = 1e-30;
  for (size_t i = 0; i < reference.bins(); ++i) {
    squares += std::pow(reference.mean[i] * (transfer.gain[i] - usual), 2);
    light += std::pow(reference.mean[i], 2);
  }
  return text + format(", response off by %.0f%% (rms)", 100 * std::sqrt(squares / light));
}

std::string describe_quality(const std::optional<LeftOut>& left_out, bool contents) {
  if (!left_out) {
    return "The correction could not be tested on a left-out standard, which takes two or more "
           "that the model has spectra of.";
  }
  return format(
             "On each standard left out in turn, the correction removed %.0f%% of the "
             "difference between the spectra.",
             std::floor(100 * (1 - left_out->unexplained))) +
         (contents ? format(" Expect errors of %.1f times those on the trained instrument, against "
                            "%.1f times before.",
                            left_out->error, left_out->error_before)
                   : "");
}

std::string wrong_certificate(const std::string& analyte, const Standard& standard,
                              const Comparison& wrong) {
  const bool as_trained =
      standard.known() && wrong.found == standard.trained_certificate[wrong.analyte];
  return "the certificate of " + standard.name + format(" gives %.4g for ", wrong.certified) +
         analyte + (as_trained ? ", and in training it gave" : ", and its shots read") +
         format(" %.4g", wrong.found);
}

Wording word_standardization(Model& model, const std::vector<Standard>& standards,
                             const StandardizeVerdict& verdict, bool check_failed) {
  const Standard& culprit = standards[verdict.culprit];
  switch (verdict.code) {
    case StandardizeCode::kNotNeeded:
      return {"not-needed",
              "the standards read as well as the model's own error allows, so nothing was changed",
              check_failed
                  ? "The last check failed, so answers are marked check-failed until one passes. "
                    "Make sure of its standard and certificate, and check again. A tolerance "
                    "below the model's error needs a model that is trained on more standards."
                  : "Carry on."};
    case StandardizeCode::kFewShots:
      return {"few-shots",
              good_shots(culprit, culprit.binned.size()) +
                  format(", and %zu are needed, or one spectrum that is an average",
                         kFewestShotsToStandardize),
              kShootAgain};
    case StandardizeCode::kWrongStandard:
      return {"wrong-standard",
              "the shots given as " + culprit.name + " do not have its lines" +
                  (verdict.resembles.empty() ? "" : ", and look more like " + verdict.resembles),
              std::string(
                  "Make sure which standard was shot, and give its own name. If it was right, ") +
                  (standards.size() < 3
                       ? "give three standards, or five on another make of instrument."
                       : "its surface has changed: shoot a fresh spot, or leave it out.")};
    case StandardizeCode::kWrongCertificate:
      return {"wrong-certificate",
              wrong_certificate(model.oxides()[verdict.comparison->analyte], culprit,
                                *verdict.comparison),
              "Look for a typing error or another unit, and make sure that the certificate is "
              "this standard's."};
    case StandardizeCode::kImplausible:
      return {"implausible",
              culprit.name + " is too unlike the trained materials for its certificate to help",
              "Use a standard that the model was trained on, or one of the same kind."};
    case StandardizeCode::kNoBetter:
      return {"no-better",
              std::none_of(standards.begin(), standards.end(), [](auto& s) { return s.known(); })
                  ? "their contents need no correction, and their spectra cannot correct the "
                    "instrument, since the model does not have them"
                  : "no correction brings these standards closer to what they should read",
              "Shoot fresh spots of two or more standards that the model was trained on. If that "
              "does not help, train again."};
    case StandardizeCode::kAccepted:
      break;
  }
  const bool contents = !verdict.generation->standardization.contents.none();
  const char* what = !verdict.new_transfer ? "corrected the contents by "
                     : contents            ? "corrected the instrument and the contents by "
                                           : "corrected the instrument by ";
  std::vector<std::string> names;
  for (const Standard& standard : standards) names.push_back(standard.name);
  return {"accepted", what + joined(names),
          check_failed
              ? "Now check another standard: answers are marked check-failed until one passes."
              : "Now check another standard."};
}

Json entry_of(const char* kind, const Wording& wording) {
  return {{"kind", kind},
          {"code", wording.code},
          {"reason", wording.reason},
          {"advice", wording.advice}};
}

Json as_json(const std::string& analyte, const Comparison& each) {
  return {{"name", analyte},
          {"certified", rounded(each.certified)},
          {"found", rounded(each.found)},
          {"bias", rounded(each.bias())},
          {"recovery", each.certified > 0 ? rounded(100 * each.found / each.certified) : Json()},
          {"expected", rounded(each.expected)},
          {"tolerance", rounded(each.tolerance)},
          {"detectable", rounded(each.detectable)},
          {"passed", each.passed()}};
}

}  // namespace

Json certificate_as_json(const std::vector<std::string>& analytes, const Floats& certificate) {
  Json contents = Json::object();
  for (size_t k = 0; k < analytes.size(); ++k) {
    if (!std::isnan(certificate[k])) contents[analytes[k]] = rounded(certificate[k]);
  }
  return contents;
}

Json check_entry(Model& model, const StandardLibrary& library, const ActiveGeneration& active,
                 const std::vector<Standard>& standards, const std::vector<Tolerance>& tolerances,
                 size_t tried) {
  const std::vector<std::string>& analytes = model.oxides();
  const auto results = check_standards(model, library, active, standards, tolerances);
  const auto better = [](const auto& a, const auto& b) { return a.code < b.code; };
  const size_t worst = std::max_element(results.begin(), results.end(), better) - results.begin();
  Json entry =
      entry_of("check", word_check(analytes, library, standards[worst], results[worst], tried));
  entry["passed"] = results[worst].code == CheckCode::kPassed;
  for (size_t s = 0; s < standards.size(); ++s) {
    const Reading& reading = standards[s].reading;
    Json standard = {
        {"name", standards[s].name},     {"shots", standards[s].shots},
        {"good_shots", reading.shots()}, {"known", standards[s].known()},
        {"novel_shots", reading.novel},  {"passed", results[s].code == CheckCode::kPassed},
        {"analytes", Json::array()}};
    // A wide tolerance would pass a mistyped certificate.
    standard["confirmed"] =
        results[s].code == CheckCode::kPassed && results[s].within_models_error();
    if (!results[s].label.empty()) standard["label"] = results[s].label;
    if (!standards[s].label.empty()) standard["expected_label"] = standards[s].label;
    for (const Comparison& each : results[s].analytes) {
      standard["analytes"].push_back(as_json(analytes[each.analyte], each));
    }
    entry["standards"].push_back(std::move(standard));
  }
  return entry;
}

Json standardization_entry(Model& model, const std::vector<Standard>& standards,
                           const StandardizeVerdict& verdict, bool check_failed) {
  Json entry =
      entry_of("standardization", word_standardization(model, standards, verdict, check_failed));
  entry["accepted"] = verdict.generation.has_value();
  for (const Standard& standard : standards) entry["standards"].push_back(standard.name);
  entry["instrument"] = entry["quality"] = "";
  if (!verdict.new_transfer) return entry;
  entry["instrument"] = describe_instrument(model.reference(), verdict.generation->transfer);
  const bool contents = !model.oxides().empty();
  entry["quality"] = describe_quality(verdict.left_out, contents);
  if (const auto& left_out = verdict.left_out) {
    entry["left_out"] = {{"unexplained", rounded(left_out->unexplained)}};
    if (contents) {
      entry["left_out"].update(
          {{"error", rounded(left_out->error)}, {"error_before", rounded(left_out->error_before)}});
    }
  }
  return entry;
}

}  // namespace libsadapt
