#include "service/requests/standards.h"

#include <algorithm>
#include <set>
#include <utility>

#include "adaptation/standards/entries.h"
#include "model/analyte.h"
#include "service/undo.h"

namespace libsadapt {
namespace {

constexpr size_t kMostToCheck = 32, kLongestName = 256, kChecksRecalled = 200;

size_t analyte_of(const std::vector<std::string>& analytes, const std::string& name) {
  const auto found = std::find(analytes.begin(), analytes.end(), name);
  if (found == analytes.end()) {
    throw Error(to_text(name) + " is not one of the model's analytes, " + to_text(analytes));
  }
  return found - analytes.begin();
}

Floats certificate_from(const std::vector<std::string>& analytes, const Json& contents) {
  require(contents.is_object(), "a certificate must give a content for each analyte by its name");
  Floats certificate(analytes.size(), NAN);
  for (const auto& each : contents.items()) {
    const float content = number(contents, each.key().c_str());
    require(content >= 0, "a certified content cannot be negative");
    certificate[analyte_of(analytes, each.key())] = content;
  }
  return certificate;
}

// For one that is typed in before its shots. A file's has been through the host's reader.
void require_possible(const std::vector<std::string>& analytes, const Json& request) {
  const Floats given = certificate_from(analytes, request.value("certificate", Json::object()));
  for (size_t k = 0; k < given.size(); ++k) {
    if (!(given[k] > whole_of(analytes[k]))) continue;
    throw Error(analytes[k] + format(" cannot be %g, which is more than a pure substance has; "
                                     "look for a typing error or another unit",
                                     given[k]));
  }
}

std::vector<Tolerance> tolerances_from(const std::vector<std::string>& analytes,
                                       const Json& request) {
  std::vector<Tolerance> tolerances(analytes.size());
  const Json given = request.value("tolerance", Json::object());
  require(given.is_object(), "\"tolerance\" must be an object");
  // The keys are sorted, so the empty one, which is for all analytes, comes first.
  for (const auto& each : given.items()) {
    const bool relative = each.value().contains("relative");
    const float size = number(each.value(), relative ? "relative" : "absolute");
    require(size > 0, "a tolerance must be above 0");
    const Tolerance tolerance = relative ? Tolerance{NAN, size} : Tolerance{size, NAN};
    if (each.key().empty()) {
      tolerances.assign(analytes.size(), tolerance);
    } else {
      tolerances[analyte_of(analytes, each.key())] = tolerance;
    }
  }
  return tolerances;
}

}  // namespace

Json StandardRequests::list() {
  Standards& standards = service_.standards;
  Json listed = Json::array();
  std::set<std::string> names;
  const auto add = [&](const Standard& each, bool spectrum) {
    if ((!spectrum && is_blank(each.certificate)) || !names.insert(each.name).second) return;
    listed.push_back({{"name", each.name},
                      {"certificate", certificate_as_json(model_.oxides(), each.certificate)},
                      {"spectrum", spectrum}});
    if (!each.label.empty()) listed.back()["label"] = each.label;
  };
  for (const KnownStandard& each : standards.library().known) add(each.standard, true);
  for (const KnownStandard& each : standards.kept()) {
    if (!find_known(standards.library().known, each.standard.name)) add(each.standard, true);
  }
  // Then those whose certificates the newest checks bore out.
  size_t recalled = 0;
  for (auto found = store_.log.entries({"check"}, {0, INT64_MAX, true});
       recalled++ < kChecksRecalled && found.next();) {
    const Json check = found.entry();
    for (const Json& each : member(check, "standards")) {
      if (!flag(each, "confirmed")) continue;
      Json given = {{"certificate", Json::object()}};
      for (const Json& analyte : member(each, "analytes")) {
        given["certificate"][text(analyte, "name")] = member(analyte, "certified");
      }
      add({text(each, "name"), each.value("expected_label", ""), standards.certificate_of(given)},
          false);
    }
  }
  return {{"standards", std::move(listed)}};
}

Json StandardRequests::under_way() const {
  const std::string stored = store_.database.get_text("under_way");
  return stored.empty() ? Json() : parse_object(stored);
}

void StandardRequests::end_under_way() {
  if (store_.database.get_text("under_way").empty()) return;
  store_.database.set("under_way", "");
  store_.facts.drop_shots(kUnderWay);
}

// Adds it to the `standards` under way, if it is not there yet.
size_t StandardRequests::place_of(const Json& request, Json& standards, bool checks) {
  const std::vector<std::string>& analytes = model_.oxides();
  std::string name = text(request, "standard");
  require(!name.empty() && name.size() <= kLongestName, "a standard's name has 1 to 256 bytes");
  Json contents = request.value("certificate", Json::object());
  const Floats given = certificate_from(analytes, contents);
  name = service_.standards.from({{"name", name}, {"label", ""}, {"certificate", contents}}).name;
  for (size_t place = 0; place < standards.size(); ++place) {
    if (standards[place]["name"] != name) continue;
    const Floats earlier = service_.standards.from(standards[place]).certificate;
    for (size_t k = 0; k < given.size(); ++k) {
      if (std::isnan(given[k]) || given[k] == earlier[k]) continue;
      throw Error("the shots of " + to_text(name) + " come with two different certificates");
    }
    return place;
  }

  require(standards.size() < (checks ? kMostToCheck : kMostToStandardize),
          checks ? "a check takes at most 32 standards" : "at most 5 standards can standardize");
  if (contents.empty() && !find_known(service_.standards.library().known, name)) {
    const Json known = list()["standards"];
    for (const Json& each : known) {
      if (each["name"] == name) contents = each["certificate"];
    }
  }
  const std::string label = request.contains("label") ? text(request, "label") : "";
  Json listed = {{"name", name}, {"label", label}, {"certificate", contents}};
  const Standard standard = service_.standards.from(listed);
  if (!standard.known() && is_blank(standard.certificate) && !(checks && !standard.label.empty())) {
    const char* why =
        model_.bundle().has("standards")
            ? " is not one of the model's standards"
            : " is unknown, since this model is from before models kept their standards";
    throw Error(to_text(name) + why +
                (analytes.empty()
                     ? checks ? "; give its class" : ", and the model gives no contents to correct"
                     : "; give a certificate with some of " + to_text(analytes)));
  }
  // A later model may not know it.
  for (size_t k = 0; k < analytes.size(); ++k) {
    if (!std::isnan(standard.certificate[k])) contents[analytes[k]] = standard.certificate[k];
  }
  listed.update({{"label", standard.label}, {"certificate", contents}});
  listed.update({{"shots", 0}, {"good_shots", 0}});
  standards.push_back(std::move(listed));
  return standards.size() - 1;
}

// Corrects a standard and keeps its shots. With no `standard`, leaves out the last, which has none.
void StandardRequests::replace_standard(const Json& request, Json& standards, bool checks) {
  require(!standards.empty(), "no standard is under way");
  const size_t place = integer(request, "replaces", 0, standards.size() - 1);
  const Json old = standards[place];
  standards.erase(place);
  if (!request.contains("standard")) {
    return require(place > 0 && place == standards.size() && old["shots"] == 0,
                   "only the last of several standards can be left out, before its first shot");
  }
  const size_t others = standards.size();
  require(place_of(request, standards, checks) == others, "that standard is listed already");
  standards.back().update({{"shots", old["shots"]}, {"good_shots", old["good_shots"]}});
  std::rotate(standards.begin() + place, standards.end() - 1, standards.end());
}

Json StandardRequests::gather(const Request& request, const char* purpose) {
  const Json& fields = request.fields;
  Json open = under_way();
  if (flag(fields, "first") || flag(fields, "discard") || open["purpose"] != purpose) {
    end_under_way();
    open = {{"purpose", purpose}, {"standards", Json::array()}};
  }
  if (flag(fields, "discard")) return nullptr;
  if (request.frame.data().empty()) require_possible(model_.oxides(), fields);
  const bool checks = open["purpose"] == "check";
  if (fields.contains("replaces")) {
    replace_standard(fields, open["standards"], checks);
  } else if (request.frame.data().empty()) {
    if (fields.contains("standard")) place_of(fields, open["standards"], checks);
  } else {
    const size_t place = place_of(fields, open["standards"], checks);
    Json& standard = open["standards"][place];
    const auto count = [&](const char* key, bool one) { standard[key] = int(standard[key]) + one; };
    const RequestRows rows(request);
    std::set<std::string> given;
    for (const FactShot& shot : store_.facts.shots_of(kUnderWay)) {
      if (size_t(shot.standard) == place) given.insert(shot.hash);
    }
    Answer answer;
    for (size_t row = 0; row < rows.size(); ++row) {
      RecordedShot shot = rows.at(row, false);
      shot.hash = xxh64(shot.bytes());
      // A file that is given twice is no more evidence.
      if (!given.insert(shot.hash).second) continue;
      answer_shot(model_, {service_.learnt.active()}, shot, answer);
      count("shots", answer.status != Status::kDust);
      count("good_shots", trainable(answer.status));
      store_.facts.keep_spectrum(shot);
      store_.facts.add_shot(kUnderWay, {shot.hash, 0, 0, int64_t(place), shot.shot});
    }
  }
  if (!open["standards"].empty()) store_.database.set("under_way", to_text(open));
  if (flag(fields, "more")) return nullptr;
  require(!open["standards"].empty(), "no shot of a standard has been sent");
  for (const Json& each : open["standards"]) {
    if (each["shots"] == 0) throw Error(text(each, "name") + " has no shots yet");
  }
  return open["standards"];
}

Json StandardRequests::check(const Request& request) {
  const Json listed = gather(request, "check");
  if (listed.is_null()) return Json::object();
  const Json entry =
      service_.standards.check(listed, tolerances_from(model_.oxides(), request.fields));
  end_under_way();
  return entry;
}

Json StandardRequests::standardize(const Request& request) {
  if (flag(request.fields, "undo")) return take_back(service_, "standardization");
  require(model_.reference().rank > 0, "this model has no reference to standardize against");
  if (!flag(request.fields, "more")) service_.scheduler.finish();
  const Json listed = gather(request, "standardize");
  if (listed.is_null()) return Json::object();
  const int64_t since = store_.kept.last() + 1;
  const Json entry = service_.standards.standardize(kUnderWay, listed, since, [&] {
    const int64_t id = store_.log.next_id();
    store_.facts.add({id, "standardization", "", to_text({{"standards", listed}, {"shot", since}}),
                      service_.learnt.generations.newest()});
    store_.facts.move_shots(kUnderWay, id);
    return id;
  });
  end_under_way();
  return service_.learnt.log("standardization", entry);
}

}  // namespace libsadapt
