// Spectra on their way home, with what the operator has said of them.
#include <set>

#include "service/requests/request.h"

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
  for (int64_t id :
       store.database.numbers("SELECT id FROM facts WHERE kind = 'assay' AND NOT retracted")) {
    for (const FactShot& shot : store.facts.shots_of(id)) {
      if (seen.insert(shot.hash).second) shots.push_back(shot);
    }
  }
  return shots;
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

// A page of kept or labelled shots, on one axis.
Json spectra_page(const Request& request) {
  Store& store = request.store;
  const Json& fields = request.fields;
  const bool by_hash = fields.contains("hashes");
  const int64_t after = by_hash ? 0 : integer(fields, "after", -kLargestId, kLargestId);
  const size_t limit = integer(fields, "limit", 1, INT32_MAX);

  Json shots = Json::array();
  std::shared_ptr<Axis> axis;
  bool full = false;
  const auto put = [&](const RecordedShot& shot, int64_t number) {
    if (!axis) request.data = (axis = shot.axis)->bytes();
    if (axis != shot.axis && axis->bytes() != shot.axis->bytes()) return void(full = true);
    Json& listed = shots.emplace_back(parse_object(shot.origin));
    listed.update({{"number", number},
                   {"spot", shot.spot},
                   {"position", shot.shot.position},
                   {"saturated", shot.shot.saturated},
                   {"hash", shot.hash}});
    auto told = store.database.query(
        "SELECT site, sample, (SELECT name FROM fact_shots JOIN facts ON id = fact"
        " WHERE hash = ? AND labelled) AS label FROM (SELECT ? AS spot) LEFT JOIN amendments USING "
        "(spot)",
        shot.hash, shot.spot);
    if (told.next()) listed.update(told.object());
    request.data += shot.bytes();
    full = shots.size() == limit || request.data.size() >= 2 * kPageBytes;
  };

  // They come first, numbered up to -1.
  const auto hashes = by_hash ? texts(fields, "hashes") : std::vector<std::string>();
  const std::set<std::string> wanted(hashes.begin(), hashes.end());
  std::vector<FactShot> unkept;
  if (after <= 0 && !fields.contains("through")) unkept = told_shots(store);
  const auto is_kept = [&](const FactShot& shot) { return shot.number >= store.kept.first(); };
  unkept.erase(std::remove_if(unkept.begin(), unkept.end(), is_kept), unkept.end());
  for (size_t i = 0; i < unkept.size() && !full; ++i) {
    const int64_t number = by_hash ? -1 : int64_t(i) - int64_t(unkept.size());
    if (by_hash ? !wanted.count(unkept[i].hash) : after < 0 && number <= after) continue;
    try {
      store.facts.with_spectrum(unkept[i], [&](const RecordedShot& shot) { put(shot, number); });
    } catch (const Error& error) {
      store.warn(std::string("a labelled or assayed shot cannot be pulled: ") + error.what());
    }
  }
  for (auto shot = store.kept.read(after + 1, count_or(fields, "through", INT64_MAX));
       !full && !by_hash && shot.next();) {
    put(shot, shot.number);
  }
  return {{"shots", std::move(shots)}};
}

// What brings spectra that were pulled before up to date.
Json spectra_facts(const Request& request) {
  Service& service = request.service;
  Store& store = service.store;
  Timeline& timeline = service.learnt.timeline;
  Json facts = {{"assays", service.standards.assays(INT64_MAX, true)}};
  for (const char* key : {"labels", "retracted", "labelled_under", "corrections"})
    facts[key] = Json::object();
  for (const char* key : {"answers", "timeline", "amended", "unkept"}) facts[key] = Json::array();
  // The shots that have had a label taken back and have none in force, each with any label that it
  // was given since and a rollback set aside. With `max`, SQLite takes the row that has it.
  for (auto row = store.database.query(
           "SELECT hash, iif(retracted, '', name), max(id) FROM fact_shots JOIN facts ON id = fact"
           " WHERE kind = 'label' GROUP BY hash HAVING sum(retracted) AND NOT sum(labelled)");
       row.next();) {
    facts["retracted"][row.text(0)] = row.text(1);
  }
  for (const Fact& label : store.facts.labels()) {
    for (const FactShot& shot : label.shots) facts["labels"][shot.hash] = label.name;
  }
  for (const FactShot& shot : told_shots(store)) {
    facts["labelled_under"][shot.hash] = timeline.generation_at(shot.as_of);
    if (shot.number < store.kept.first()) facts["unkept"].push_back(shot.hash);
  }
  for (auto row = store.database.query("SELECT first_shot, generation FROM spans ORDER BY place");
       row.next();) {
    const int64_t generation = row.number(1);
    facts["timeline"].push_back({row.number(0), generation});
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
  for (auto row = store.database.query("SELECT spot, site, sample FROM amendments WHERE spot > 0 "
                                       "AND coalesce(site, sample) NOT NULL");
       row.next();) {
    facts["amended"].push_back(row.object());
  }
  request.data = to_text(facts);
  return {{"until", store.log.last_id()}};
}

}  // namespace libsadapt
