// What the runtime tells of itself, and what the host tells it has stored.
#include <unistd.h>

#include <fstream>
#include <set>

#include "service/requests/standards.h"

namespace libsadapt {
namespace {

constexpr int kProtocol = 2;

// A line of /proc/self/status. Unlike getrusage's, its peak is not inherited from the parent.
double megabytes(const std::string& name) {
  std::ifstream facts("/proc/self/status");
  for (std::string line; std::getline(facts, line);) {
    if (line.rfind(name, 0) == 0) return std::atof(&line[name.size()]) * 1024 / 1e6;
  }
  return 0;
}

template <typename T>
Json or_null(std::optional<T> value) {
  return value ? Json(*value) : Json();
}

Json unpulled(Store& store) {
  Database& database = store.database;
  const int64_t pulled_facts = database.get("pulled_facts");
  // A file at home may lack a label that a rollback brought back, or have one that was taken back.
  std::set<Json> labels, restored;
  size_t assays = 0;
  for (auto each = store.log.entries({"retraction", "rollback", "assay"}, {pulled_facts});
       each.next();) {
    Json& entry = each.entry();
    assays += entry["kind"] == "assay";
    if (entry["kind"] == "retraction")
      labels.insert(entry["labels"].begin(), entry["labels"].end());
    restored.insert(entry["restored"].begin(), entry["restored"].end());
  }
  for (const Fact& label : store.facts.labels()) {
    const bool is_new = label.id > pulled_facts || restored.count(label.id);
    if (is_new && !label.shots.empty()) labels.insert(label.id);
  }
  const int64_t not_to_pull = std::max(database.get("pulled_spectra"), store.kept.first() - 1);
  return {{"answers", store.log.last_sequence() - store.log.pulled()},
          {"assays", assays},
          {"notes", database.number("SELECT count(*) FROM amendments m WHERE NOT pulled AND"
                                    " EXISTS (SELECT 1 FROM answers a WHERE a.spot = m.spot)")},
          {"labels", labels.size()},
          {"spectra", store.kept.last() - not_to_pull}};
}

Json status_of(Store& store) {
  const Log& log = store.log;
  const KeptSpectra& kept = store.kept;
  const Store::Disk room = store.disk();
  const int64_t dropped = kept.first() - 1 - store.database.get("pulled_spectra");
  return {{"device", log.device()},
          {"log",
           {{"id", log.device()},
            {"last", log.last_sequence()},
            {"last_id", log.last_id()},
            {"acknowledged", store.database.get("pulled_answers")},
            {"bytes", log.bytes()}}},
          {"kept",
           {{"first", kept.first()},
            {"last", kept.last()},
            {"bytes", kept.bytes()},
            {"bound", or_null(store.limits.kept_bytes)},
            {"dropped_unpulled", std::max<int64_t>(0, dropped)}}},
          {"disk", {{"free", room.free}, {"reserve", room.reserve}}},
          {"unpulled", unpulled(store)}};
}

}  // namespace

Json hello(const Request& request) {
  Service& service = request.service;
  const int protocol = integer(request.fields, "protocol", 0, INT32_MAX);
  require(protocol >= kProtocol, kUpgradeClient);
  if (protocol > kProtocol) {
    throw Error("this runtime speaks protocol " + std::to_string(kProtocol) + "; deploy it again");
  }
  request.client.greeted = true;
  request.client.whole_rows = flag(request.fields, "columns");
  Model& model = service.model;
  const FrontEnd& front_end = model.front_end();
  const bool composes = model.bundle().has("composition");
  Json reply = {
      {"protocol", kProtocol},
      {"model", model.bundle().id()},
      {"classes", service.learnt.active().classes},
      {"oxides", model.oxides()},
      {"level", composes ? model.bundle().settings("composition").value("level", Json()) : Json()},
      {"novelty_threshold", model.novelty_threshold()},
      {"row", row_names(model.oxides(), request.client.whole_rows)},
      {"range_nm", {front_end.wavelength().front(), front_end.wavelength().back()}},
      {"bins", front_end.bins()},
      {"drop_first", front_end.drop_first()},
      {"per_spot", front_end.per_spot()},
      {"adapt", service.options.adapter.method},
      {"generation", service.learnt.generation().number}};
  reply.update(vocabulary());
  return reply;
}

Json report_status(const Request& request) {
  Service& service = request.service;
  Classifier* classifier = service.model.classifier();
  const Pipeline& pipeline = service.pipeline;
  const Scheduler& scheduler = service.scheduler;
  const Learnt& learnt = service.learnt;
  Store& store = service.store;
  const Adapter* adapter = pipeline.adapter();
  const DriftAlarm alarm = adapter ? adapter->alarm() : DriftAlarm{};
  Json status = {{"pid", getpid()},
                 {"model", service.model.bundle().id()},
                 {"adapt", service.options.adapter.method},
                 {"ustm", adapter ? adapter->ustm() : 0},
                 {"generation", learnt.generation().number},
                 {"generations", learnt.generations.kept()},
                 {"drift", learnt.generation().drift},
                 {"alarm", {{"suspected", alarm.suspected}, {"shots_needed", alarm.shots_needed}}},
                 {"adapting", scheduler.adapting()},
                 {"news", scheduler.has_news()},
                 {"held", scheduler.held()},
                 {"labels", store.facts.labels().size()},
                 {"classes", learnt.active().classes},
                 {"new_classes", learnt.labels.new_classes()},
                 {"check", store.log.entry(store.facts.check())},
                 {"check_failed", store.facts.check_failed()},
                 {"standardization", nullptr},
                 {"under_way", StandardRequests(service).under_way()},
                 {"takeover", store.log.entry(store.database.get("takeover"))},
                 {"answering_again", store.history.count(kToGiveAgain)},
                 {"deferred", scheduler.deferred},
                 {"blocked", service.blocked},
                 {"decisions", scheduler.decisions()},
                 {"warnings", store.warnings()},
                 {"spectra", pipeline.answers()},
                 {"spectrum_us", or_null(pipeline.spectrum_time().microseconds())},
                 {"spectrum_mean_us", or_null(pipeline.spectrum_time().mean())},
                 {"step_us", classifier ? or_null(classifier->step_time().microseconds()) : Json()},
                 {"peak_rss_mb", megabytes("VmHWM:")},
                 {"anonymous_rss_mb", megabytes("RssAnon:")}};
  if (const int64_t id = store.facts.newest("standardization")) {
    Json& entry = status["standardization"] = store.log.entry(id);
    if (!entry.is_null()) entry["applied"] = share_of(learnt.provenance().facts, id) > 0;
  }
  if (service.state) status.update(status_of(store));
  if (service.inbox) {
    status["inbox"] = service.inbox->waiting();
    status["refused"] = service.inbox->refused();
  }
  return status;
}

Json acknowledge(const Request& request) {
  const Json& fields = request.fields;
  Database& database = request.store.database;
  const Log& log = request.store.log;
  const auto advance = [&](const char* field, const char* key, int64_t most) {
    if (!fields.contains(field)) return;
    const int64_t mark = integer(fields, field, 0, most);
    if (mark > database.get(key)) database.set(key, mark);
  };
  const int64_t before = database.get("pulled_answers");
  advance("through", "pulled_answers", log.last_sequence());
  advance("spots", "pulled_spots", log.last_sequence());
  advance("spectra", "pulled_spectra", request.store.kept.last());
  advance("facts", "pulled_facts", log.last_id());

  // A table of spots is brought up to date, and one of shots is only added to.
  const bool of_spots = fields.contains("spots");
  const int64_t until =
      fields.contains("until") ? integer(fields, "until", 0, kLargestId) : log.last_id();
  database.write(
      "UPDATE amendments SET pulled = 1 WHERE NOT pulled AND changed <= ? AND EXISTS (SELECT 1 FROM"
      " answers a WHERE a.spot = amendments.spot AND +last_sequence > ? AND +last_sequence <= ?)",
      until, of_spots ? 0 : before, database.get(of_spots ? "pulled_spots" : "pulled_answers"));
  return nullptr;
}

}  // namespace libsadapt
