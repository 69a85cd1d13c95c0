#include "service/requests/assays.h"

#include <algorithm>
#include <map>

#include "service/undo.h"

namespace libsadapt {
namespace {

// A table's shots are copied, so that they outlast their segments.
constexpr size_t kMostShots = 2048, kMostShotsOfSample = 20, kMostSamples = 400;

constexpr char kOfSamples[] =
    "is_spot AND coalesce(m.sample, a.sample) IN (SELECT value FROM json_each(?)) ORDER BY a.id";
// A label may have come from files that were never answered.
const std::string kLabelledFiles =
    "SELECT json_extract(origin, '$.sample') AS sample, hash, as_of, position, saturated"
    " FROM fact_shots JOIN spectra USING (hash) WHERE labelled AND number = 0";

// For each of the named samples, its kept shots by their numbers, and then those of labelled files.
std::map<std::string, std::vector<FactShot>> shots_of(Store& store, const Json& names) {
  std::map<std::string, std::vector<FactShot>> shots;
  for (const Json& name : names) shots[name];
  for (auto row = store.history.where(kOfSamples, to_text(names)); row.next();) {
    const Json entry = store.history.entry(row, History::kFirst);
    for (int64_t n = std::max(row.first_shot, store.kept.first());
         !entry.is_null() && n <= row.last_shot; ++n) {
      shots[text(entry, "sample")].push_back({"", n, n});
    }
  }
  for (auto row = store.database.query(kLabelledFiles); row.next();) {
    const Shot shot{int(row.number(3)), row.number(4) != 0};
    if (shots.count(row.text(0)))
      shots[row.text(0)].push_back({row.text(1), 0, row.number(2), 0, shot});
  }
  return shots;
}

}  // namespace

Json add_assays(Service& service, const Json& request) {
  if (flag(request, "undo")) return take_back(service, "assay");
  Store& store = service.store;
  const Json& given = member(request, "assays");
  require(given.is_array() && !given.empty() && given.size() <= kMostSamples,
          "a table of assays has 1 to 400 samples that were shot; give a longer one in parts");
  Json assays = Json::array(), names = Json::array();
  for (const Json& each : given) {
    const Json& contents = member(each, "certificate");
    require(contents.is_object(), "an assay must give a content for each analyte by its name");
    for (const auto& content : contents.items()) {
      require(number(contents, content.key().c_str()) >= 0, "a content cannot be negative");
    }
    names.push_back(text(each, "name"));
    assays.push_back({{"name", names.back()}, {"certificate", contents}});
  }
  service.scheduler.finish();

  Fact fact{store.log.next_id(), "assay", "", "{}", service.learnt.generations.newest()};
  const size_t most = std::min(kMostShotsOfSample, kMostShots / assays.size());
  const auto shots = shots_of(store, names);
  std::map<int64_t, int64_t> chosen;
  for (size_t place = 0; place < assays.size(); ++place) {
    const std::vector<FactShot>& all = shots.at(names[place]);
    assays[place]["shots"] = 0;
    for (size_t k = 0, count = std::min(most, all.size()); k < count; ++k) {
      FactShot shot = all[(2 * k + 1) * all.size() / (2 * count)];
      shot.standard = place;
      if (shot.number > 0) chosen[shot.number] = place;
      if (shot.number == 0) fact.shots.push_back(std::move(shot));
    }
  }
  Answer answer;
  for (const auto& [number, place] : chosen) {
    for (auto shot = store.kept.read(number, number); shot.next();) {
      answer_shot(service.model, {service.learnt.active()}, shot, answer);
      if (!trainable(answer.status)) continue;
      store.facts.keep_spectrum(shot);
      fact.shots.push_back({shot.hash, shot.number, shot.number, place, shot.shot});
    }
  }
  for (const FactShot& shot : fact.shots) {
    Json& count = assays[shot.standard]["shots"];
    count = int(count) + 1;
  }
  fact.detail = to_text({{"assays", assays}});
  store.facts.add(fact);
  store.facts.reload();
  Json entry = service.standards.apply_assays(fact.id);
  entry["assays"] = std::move(assays);
  return service.learnt.log("assay", std::move(entry));
}

Json list_assays(Service& service, const Request& request) {
  Store& store = service.store;
  if (request.fields.contains("answers_of")) {
    const std::string names = to_text(texts(request.fields, "answers_of"));
    for (auto row = store.history.where(kOfSamples, names); row.next();) {
      const Json entry = store.history.entry(row, History::kCurrent);
      if (!entry.is_null()) request.data += to_text(entry) + '\n';
    }
    return Json::object();
  }
  Json known = {{"assays", service.standards.assays()}, {"samples", Json::array()}};
  for (auto row = store.database.query("SELECT sample FROM spots UNION SELECT sample FROM (" +
                                       kLabelledFiles + ")");
       row.next();) {
    if (!row.text(0).empty()) known["samples"].push_back(row.text(0));
  }
  request.data = to_text(known);
  return Json::object();
}

}  // namespace libsadapt
