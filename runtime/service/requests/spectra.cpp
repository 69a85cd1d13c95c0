#include "service/requests/spectra.h"

#include <algorithm>
#include <set>

namespace libsadapt {
namespace {

// The labelled shots and the assayed ones, each once. A rollback does not unsay an assay.
std::vector<FactShot> told_shots(Store& store) {
  std::vector<FactShot> shots;
  for (const Fact& label : store.facts.labels()) {
    shots.insert(shots.end(), label.shots.begin(), label.shots.end());
  }
  std::set<std::string> seen;
  for (const FactShot& shot : shots) seen.insert(shot.hash);
  for (auto row =
           store.database.query("SELECT id FROM facts WHERE kind = 'assay' AND NOT retracted");
       row.next();) {
    for (const FactShot& shot : store.facts.shots_of(row.number(0))) {
      if (seen.insert(shot.hash).second) shots.push_back(shot);
    }
  }
  return shots;
}

constexpr char kSelectAmended[] =
    "SELECT spot, site, sample FROM amendments WHERE spot BETWEEN ? AND ?"
    " AND coalesce(site, sample) IS NOT NULL";

void add_amended(const Database::Rows& row, Json& shot) {
  if (!row.is_null(1)) shot["site"] = row.text(1);
  if (!row.is_null(2)) shot["sample"] = row.text(2);
}

// In nanometres, and not in bins, so that a model with other bins can use it.
Json as_json(Model& model, const Transfer& transfer) {
  const Doubles& centres = model.reference().binning.wavelength;
  Doubles width, broken;
  for (size_t i = 0; i < transfer.width.size(); ++i) {
    // The smaller step, since the other may cross a gap.
    const double step = std::min(i > 0 ? centres[i] - centres[i - 1] : centres[1] - centres[0],
                                 i + 1 < centres.size() ? centres[i + 1] - centres[i] : INFINITY);
    width.push_back(2 * transfer.width[i] * step * step);
  }
  for (size_t channel : transfer.damage.broken) {
    broken.push_back(model.front_end().wavelength().at(channel));
  }
  const Floats meter =
      transfer.fitted() ? model.reference().brightness_meter(transfer.background) : Floats();
  return {{"wavelength", centres},
          {"shift", transfer.shift},
          {"width", width},
          {"gain", transfer.gain},
          {"background", transfer.background},
          {"meter", meter},
          {"dark", transfer.dark},
          {"broken", broken}};
}

}  // namespace

Json spectra_page(Store& store, const Request& request) {
  const Json& fields = request.fields;
  const bool by_hash = fields.contains("hashes");
  const int64_t after = by_hash ? 0 : integer(fields, "after", -kLargestId, kLargestId);
  const size_t limit = integer(fields, "limit", 1, INT32_MAX);

  Json shots = Json::array();
  std::shared_ptr<Axis> axis;
  bool full = false;
  const auto put = [&](const RecordedShot& shot, int64_t number) {
    if (!axis) request.data = (axis = shot.axis)->bytes();
    if (axis != shot.axis && axis->bytes() != shot.axis->bytes()) return !(full = true);
    Json& listed = shots.emplace_back(parse_object(shot.origin));
    listed.update({{"number", number},
                   {"spot", shot.spot},
                   {"position", shot.shot.position},
                   {"saturated", shot.shot.saturated},
                   {"hash", shot.hash}});
    auto amended = store.database.query(kSelectAmended, shot.spot, shot.spot);
    if (amended.next()) add_amended(amended, listed);
    auto label = store.database.query(
        "SELECT name FROM fact_shots JOIN facts ON id = fact WHERE hash = ? AND labelled",
        shot.hash);
    if (label.next()) listed["label"] = label.text(0);
    request.data += shot.bytes();
    full = shots.size() == limit || request.data.size() >= 2 * kPageBytes;
    return !full;
  };

  // They come first, numbered up to -1.
  std::set<std::string> hashes;
  if (by_hash) {
    for (std::string& hash : texts(fields, "hashes")) hashes.insert(std::move(hash));
  }
  std::vector<FactShot> unkept;
  if (after <= 0 && !fields.contains("through")) unkept = told_shots(store);
  const auto is_kept = [&](const FactShot& shot) { return shot.number >= store.kept.first(); };
  unkept.erase(std::remove_if(unkept.begin(), unkept.end(), is_kept), unkept.end());
  for (size_t i = 0; i < unkept.size() && !full; ++i) {
    const int64_t number = by_hash ? -1 : int64_t(i) - int64_t(unkept.size());
    if (by_hash ? !hashes.count(unkept[i].hash) : after < 0 && number <= after) continue;
    try {
      store.facts.with_spectrum(unkept[i], [&](const RecordedShot& shot) { put(shot, number); });
    } catch (const Error& error) {
      store.warn(std::string("a labelled or assayed shot cannot be pulled: ") + error.what());
    }
  }
  const auto put_kept = [&](const RecordedShot& shot, auto) { return put(shot, shot.number); };
  if (!full && !by_hash)
    store.kept.for_each(after + 1, count_or(fields, "through", INT64_MAX), put_kept);
  return {{"shots", std::move(shots)}};
}

Json spectra_facts(Service& service, const Request& request) {
  Store& store = service.store;
  Timeline& timeline = service.learnt.timeline;
  Json facts = {
      {"labels", Json::object()},         {"retracted", store.facts.unlabelled()},
      {"labelled_under", Json::object()}, {"assays", service.standards.assays(INT64_MAX, true)},
      {"answers", Json::array()},         {"timeline", timeline.spans()},
      {"corrections", Json::object()},    {"amended", Json::array()},
      {"unkept", Json::array()}};
  for (const Fact& label : store.facts.labels()) {
    for (const FactShot& shot : label.shots) facts["labels"][shot.hash] = label.name;
  }
  for (const FactShot& shot : told_shots(store)) {
    facts["labelled_under"][shot.hash] = timeline.generation_at(shot.as_of);
    if (shot.number < store.kept.first()) facts["unkept"].push_back(shot.hash);
  }
  for (const auto& [first_shot, generation] : timeline.spans()) {
    try {
      // Activating it checks it.
      const Transfer& transfer = timeline.corrected_as(generation).generation.transfer;
      if (transfer.none()) continue;
      facts["corrections"][std::to_string(generation)] = as_json(service.model, transfer);
    } catch (const Error& error) {
      store.warn(std::string("a drift correction cannot be pulled: ") + error.what());
    }
  }
  timeline.forget();
  for (auto row = store.database.query(
           "SELECT spot, label, warning FROM spots WHERE spot > 0 AND (changed > ?"
           " OR id IN (SELECT id FROM answers WHERE last_shot > ?))",
           count_or(request.fields, "since", 0), count_or(request.fields, "after", 0));
       row.next();) {
    facts["answers"].push_back({row.number(0), row.text(1), row.text(2)});
  }
  for (auto row = store.database.query(kSelectAmended, 1, kLargestId); row.next();) {
    add_amended(row, facts["amended"].emplace_back(Json{{"spot", row.number(0)}}));
  }
  request.data = to_text(facts);
  return {{"until", store.log.last_id()}};
}

}  // namespace libsadapt
