#include "service/conversation.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/json.h"

namespace libsadapt {
namespace {

constexpr size_t kMostRows = 1024;

// A line of /proc/self/status. Unlike getrusage's, its peak is not inherited from the parent.
double megabytes(const std::string& name) {
  std::ifstream facts("/proc/self/status");
  for (std::string line; std::getline(facts, line);) {
    if (line.rfind(name, 0) == 0) return std::atof(&line[name.size()]) * 1024 / 1e6;
  }
  return 0;
}

// A request's optional list of a whole number for each row. Left out, they are all `least`.
std::vector<int> for_each_row(const Json& request, const char* key, size_t rows, int least,
                              int most) {
  std::vector<int> values(rows, least);
  if (!request.contains(key)) return values;
  const Json& given = request[key];
  if (!given.is_array() || given.size() != rows) {
    throw Error(to_text(key) + " must have a number for each row");
  }
  for (size_t row = 0; row < rows; ++row)
    values[row] = integer({{key, given[row]}}, key, least, most);
  return values;
}

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

}  // namespace

std::string Conversation::reply_to(const Frame& frame) {
  data_.clear();
  try {
    const Json reply = dispatch(parse_object(frame.json()), frame);
    return encode_frame(to_text(reply), data_);
  } catch (const std::exception& error) {
    return error_frame(error.what());
  }
}

Json Conversation::dispatch(const Json& request, const Frame& frame) {
  const std::string op = text(request, "op");
  if (op == "hello") return hello(request);
  if (op == "axis") return set_axis(frame);
  if (op == "answer") return answer(request, frame);
  if (op == "label") return label(request, frame);
  if (op == "adapt") return adapt(request);
  if (op == "status") return status();
  if (op == "hold") {
    engine_.history().hold(flag(request, "held"));
    if (engine_.history().held()) engine_.cancel();
  } else if (op == "rollback") {
    engine_.roll_back(integer(request, "generation", 0, INT64_MAX));
  } else if (op == "log") {
    data_ = log().read_after(integer(request, "after", 0, INT64_MAX - 1),
                             integer(request, "limit", 1, INT32_MAX));
    return {{"log", log().id()}, {"last", log().last()}};
  } else if (op == "acknowledge") {
    log().acknowledge(integer(request, "through", 0, log().last()));
  } else if (op == "stop") {
    station_.stopping = true;
  } else {
    throw Error("unknown request " + op.substr(0, 40));
  }
  return {{"generation", engine_.generation().number}};
}

AnswerLog& Conversation::log() {
  require(station_.log.has_value(), "this runtime has no state folder, and so no log");
  return *station_.log;
}

Json Conversation::hello(const Json& request) {
  if (integer(request, "protocol", 0, INT32_MAX) != kProtocol) {
    throw Error("this runtime speaks protocol " + std::to_string(kProtocol) + "; deploy it again");
  }
  Model& model = station_.model;
  const FrontEnd& front_end = model.front_end();
  const bool composes = model.bundle().has("composition");
  return {
      {"protocol", kProtocol},
      {"model", model.bundle().id()},
      {"classes", model.classifier() ? Json(model.classifier()->classes()) : Json::array()},
      {"oxides", model.oxides()},
      {"level", composes ? model.bundle().settings("composition").value("level", Json()) : Json()},
      {"novelty_threshold", model.novelty_threshold()},
      {"range_nm", {front_end.wavelength().front(), front_end.wavelength().back()}},
      {"bins", front_end.bins()},
      {"drop_first", front_end.drop_first()},
      {"per_spot", front_end.per_spot()},
      {"adapt", station_.options.adapter.method},
      {"generation", engine_.generation().number}};
}

Json Conversation::set_axis(const Frame& frame) {
  axis_.reset();
  spot_ = Spot();
  require(frame.data().size() % sizeof(double) == 0, "an axis is 8 bytes for each channel");
  std::vector<double> wavelength(frame.data().size() / sizeof(double));
  frame.data().copy(reinterpret_cast<char*>(wavelength.data()), frame.data().size());
  axis_.emplace(wavelength, station_.model.front_end().wavelength());
  return Json::object();
}

std::vector<Shot> Conversation::shots_of(const Json& request, const Frame& frame) {
  require(axis_.has_value(), "the axis must be sent before any spectrum");
  const size_t row_bytes = axis_->source_channels() * sizeof(float);
  const size_t rows = frame.data().size() / row_bytes;
  require(rows * row_bytes == frame.data().size() && rows >= 1 && rows <= kMostRows,
          "the data must be from 1 to 1,024 whole spectra on the axis that was sent");
  const std::vector<int> position = for_each_row(request, "shots", rows, -1, INT32_MAX);
  const std::vector<int> saturated = for_each_row(request, "saturated", rows, 0, 1);
  std::vector<Shot> shots(rows);
  for (size_t row = 0; row < rows; ++row) shots[row] = {position[row], saturated[row] == 1};
  return shots;
}

void Conversation::put(const Floats& values) {
  data_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

void Conversation::put(const Answer& answer) {
  const float fixed[] = {static_cast<float>(answer.status),
                         static_cast<float>(answer.generation),
                         static_cast<float>(answer.label),
                         answer.confidence,
                         answer.novelty,
                         static_cast<float>(answer.novel)};
  data_.append(reinterpret_cast<const char*>(fixed), sizeof fixed);
  put(answer.oxides);
}

Json Conversation::answer(const Json& request, const Frame& frame) {
  const std::vector<Shot> shots = shots_of(request, frame);
  const bool frozen = flag(request, "frozen"), as_spot = flag(request, "spot");
  const bool more = flag(request, "more");
  const bool features = flag(request, "features"), prepared = flag(request, "prepared");
  require(!prepared || shots.size() * station_.model.front_end().bins() < kLargestData / 8,
          "too many rows to return their prepared spectra");
  const std::string source = request.contains("source") ? text(request, "source") : "";
  require(source.size() <= 4096, "\"source\" is too long");
  int64_t index = request.contains("index") ? integer(request, "index", 0, INT32_MAX) : 0;
  if (station_.log) station_.clear_way_to_log();

  Json entries = Json::array(), decisions = Json::array();
  const auto give = [&](const Answer& answer) {
    put(answer);
    if (frozen) put(engine_.frozen_answer());
    if (features) put(answer.features);
    if (prepared) put(answer.prepared);
    if (station_.log) entries.push_back(describe(station_.model, answer, source, index++));
    // An evaluation calibrates at once, so that its result does not depend on timing.
    if (!station_.state && !engine_.history().held() && engine_.wants_calibration()) {
      engine_.start(Scope::kCalibration);
      decisions.push_back(finish_adaptation());
    }
  };
  for (size_t row = 0; row < shots.size(); ++row) {
    const float* recorded = frame.floats() + row * axis_->source_channels();
    if (as_spot) {
      spot_.add(engine_, *axis_, recorded, shots[row]);
    } else {
      give(engine_.answer(*axis_, recorded, shots[row]));
    }
  }
  if (as_spot && !more) give(spot_.answer(engine_, *axis_));
  if (!entries.empty()) log().append(entries);
  return {{"answers", std::move(entries)}, {"decisions", std::move(decisions)}};
}

Json Conversation::label(const Json& request, const Frame& frame) {
  require(station_.model.classifier(), "this model has no classifier to give a label to");
  const std::vector<std::string>& classes = station_.model.classifier()->classes();
  const auto known = std::find(classes.begin(), classes.end(), text(request, "label"));
  if (known == classes.end()) {
    throw Error(to_text(request["label"]) + " is not one of the model's classes, " +
                to_text(classes));
  }
  const std::vector<Shot> shots = shots_of(request, frame);
  size_t used = 0;
  for (size_t row = 0; row < shots.size(); ++row) {
    const float* recorded = frame.floats() + row * axis_->source_channels();
    used += engine_.teach(*axis_, recorded, shots[row], known - classes.begin());
  }
  return {{"used", used}};
}

Decision Conversation::finish_adaptation() {
  for (;;) {
    if (std::optional<Decision> decision = engine_.advance()) return *decision;
    station_.work_on_inbox();
  }
}

Json Conversation::adapt(const Json& request) {
  const bool background = flag(request, "background");
  if (!engine_.adapting() || engine_.scope() != Scope::kEverything) {
    engine_.start(Scope::kEverything);
  }
  station_.deferred.clear();
  return background ? Json::object() : Json{{"decision", finish_adaptation()}};
}

Json Conversation::status() {
  Classifier* classifier = station_.model.classifier();
  const History& history = engine_.history();
  Json status = {{"pid", getpid()},
                 {"model", station_.model.bundle().id()},
                 {"adapt", station_.options.adapter.method},
                 {"ustm", engine_.ustm()},
                 {"generation", engine_.generation().number},
                 {"generations", history.kept()},
                 {"drift", engine_.generation().drift},
                 {"adapting", engine_.adapting()},
                 {"held", history.held()},
                 {"deferred", station_.deferred},
                 {"blocked", station_.blocked},
                 {"decisions", history.decisions()},
                 {"warnings", history.warnings()},
                 {"spectra", engine_.spectra()},
                 {"spectrum_us", or_null(engine_.spectrum_time().microseconds())},
                 {"step_us", classifier ? or_null(classifier->step_time().microseconds()) : Json()},
                 {"peak_rss_mb", megabytes("VmHWM:")},
                 {"anonymous_rss_mb", megabytes("RssAnon:")}};
  if (station_.log) {
    status["log"] = {{"id", log().id()},
                     {"last", log().last()},
                     {"acknowledged", log().acknowledged()},
                     {"bytes", log().bytes()}};
  }
  if (station_.inbox) status["inbox"] = station_.inbox->waiting();
  return status;
}

}  // namespace libsadapt
