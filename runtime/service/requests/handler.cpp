#include "service/requests/handler.h"

#include <unistd.h>

#include <fstream>

#include "service/requests/assays.h"
#include "service/requests/log_pages.h"
#include "service/requests/notebook.h"
#include "service/requests/reasons.h"
#include "service/requests/spectra.h"

namespace libsadapt {
namespace {

constexpr char kUpgradeClient[] =
    "protocol 1 is no longer spoken. Upgrade libsadapt; or, in a client of your own, begin with "
    "`hello` for protocol 2, whose rows have more floats after the same ones";

// A line of /proc/self/status. Unlike getrusage's, its peak is not inherited from the parent.
double megabytes(const std::string& name) {
  std::ifstream facts("/proc/self/status");
  for (std::string line; std::getline(facts, line);) {
    if (line.rfind(name, 0) == 0) return std::atof(&line[name.size()]) * 1024 / 1e6;
  }
  return 0;
}

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

}  // namespace

std::string RequestHandler::reply_to(const Frame& frame) {
  data_.clear();
  try {
    const Json fields = parse_object(frame.json());
    const Json reply = dispatch({fields, frame, axis_, data_});
    service_.pipeline.commit();
    return encode_frame(to_text(reply), data_);
  } catch (const std::exception& error) {
    service_.pipeline.recover();
    return error_frame(error.what());
  }
}

Json RequestHandler::dispatch(const Request& request) {
  const Json& fields = request.fields;
  const std::string op = text(fields, "op");
  if (op == "hello") return hello(fields);
  if (op == "front_end") return front_end();
  if (op == "axis") return set_axis(request.frame);
  if (op == "answer") {
    require(greeted_, kUpgradeClient);
    return answers_.answer(request, whole_rows_);
  }
  if (op == "label") return labels_.label(request);
  if (op == "labels") return labels_.list();
  if (op == "unlabel") return labels_.unlabel(fields);
  if (op == "standards") return standards_.list();
  if (op == "check") return standards_.check(request);
  if (op == "standardize") return standards_.standardize(request);
  if (op == "explain") return explain_request(service_, request);
  if (op == "adapt") return adapt(fields);
  if (op == "status") return status();
  if (op == "rollback") return service_.undo.roll_back(integer(fields, "generation", 0, INT64_MAX));
  if (op == "hold") {
    service_.scheduler.hold(flag(fields, "held"));
  } else if (op == "stop") {
    service_.stopping = true;
  } else if (Json reply = on_deployment(op, request); !reply.is_null()) {
    return reply;
  }
  return {{"generation", service_.learnt.generation().number}};
}

Json RequestHandler::on_deployment(const std::string& op, const Request& request) {
  const Json& fields = request.fields;
  Store& store = service_.store;
  const auto is = [&](const char* name) {
    if (op == name) service_.require_state();
    return op == name;
  };
  if (is("log")) return log_page(store, request);
  if (is("table")) return table_.page(request);
  if (is("superseded")) return table_.superseded(request);
  if (is("spectra")) return spectra_page(store, request);
  if (is("spectra_facts")) return spectra_facts(service_, request);
  if (is("assay")) return add_assays(service_, fields);
  if (is("assays")) return list_assays(service_, request);
  if (is("note")) return add_note(service_, fields);
  if (is("amend")) return amend_spots(service_, fields);
  if (is("refuse")) return log_refusal(service_, fields);
  if (is("import")) return import_spot(service_, fields);
  if (!is("acknowledge")) throw Error("unknown request " + op.substr(0, 40));
  store.acknowledge(fields);
  return nullptr;
}

Json RequestHandler::hello(const Json& request) {
  const int protocol = integer(request, "protocol", 0, INT32_MAX);
  require(protocol >= kProtocol, kUpgradeClient);
  if (protocol > kProtocol) {
    throw Error("this runtime speaks protocol " + std::to_string(kProtocol) + "; deploy it again");
  }
  greeted_ = true;
  whole_rows_ = flag(request, "columns");
  Model& model = service_.model;
  const FrontEnd& front_end = model.front_end();
  const bool composes = model.bundle().has("composition");
  Json reply = {
      {"protocol", kProtocol},
      {"model", model.bundle().id()},
      {"classes", service_.learnt.active().classes},
      {"oxides", model.oxides()},
      {"level", composes ? model.bundle().settings("composition").value("level", Json()) : Json()},
      {"novelty_threshold", model.novelty_threshold()},
      {"row", row_names(model.oxides(), whole_rows_)},
      {"range_nm", {front_end.wavelength().front(), front_end.wavelength().back()}},
      {"bins", front_end.bins()},
      {"drop_first", front_end.drop_first()},
      {"per_spot", front_end.per_spot()},
      {"adapt", service_.options.adapter.method},
      {"generation", service_.learnt.generation().number}};
  reply.update(vocabulary());
  return reply;
}

Json RequestHandler::front_end() {
  data_ = Axis(service_.model.front_end().wavelength()).bytes();
  return service_.model.bundle().settings("front_end");
}

Json RequestHandler::set_axis(const Frame& frame) {
  axis_.reset();
  answers_.close_spot();
  require(frame.data().size() % sizeof(double) == 0, "an axis is 8 bytes for each channel");
  auto axis = std::make_shared<Axis>(frame.data());
  axis->onto(service_.model.front_end());
  axis_ = std::move(axis);
  return Json::object();
}

Json RequestHandler::adapt(const Json& request) {
  const bool background = flag(request, "background");
  // The files that are waiting came before this order.
  while (!background && service_.work_on_inbox()) continue;
  service_.scheduler.start();
  return background ? Json::object() : Json{{"decision", service_.scheduler.finish()}};
}

Json RequestHandler::status() {
  Classifier* classifier = service_.model.classifier();
  const Pipeline& pipeline = service_.pipeline;
  const Scheduler& scheduler = service_.scheduler;
  const Learnt& learnt = service_.learnt;
  Store& store = service_.store;
  const Adapter* adapter = pipeline.adapter();
  const DriftAlarm alarm = adapter ? adapter->alarm() : DriftAlarm{};
  Json status = {{"pid", getpid()},
                 {"model", service_.model.bundle().id()},
                 {"adapt", service_.options.adapter.method},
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
                 {"under_way", standards_.under_way()},
                 {"takeover", store.log.entry(store.database.get("takeover"))},
                 {"answering_again", store.history.count(kToGiveAgain)},
                 {"deferred", scheduler.deferred},
                 {"blocked", service_.blocked},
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
  if (service_.state) status.update(store.status());
  if (service_.inbox) {
    status["inbox"] = service_.inbox->waiting();
    status["refused"] = service_.inbox->refused();
  }
  return status;
}

}  // namespace libsadapt
