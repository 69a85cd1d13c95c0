#include "service/requests/request.h"

#include "service/requests/assays.h"
#include "service/requests/standards.h"
#include "service/undo.h"

namespace libsadapt {
namespace {

constexpr size_t kMostRows = 1024;

size_t count_rows(const Request& request) {
  require(request.client.axis != nullptr, "the axis must be sent before any spectrum");
  const size_t row_bytes = request.client.axis->channels() * sizeof(float);
  const size_t rows = request.frame.data().size() / row_bytes;
  require(rows * row_bytes == request.frame.data().size() && rows >= 1 && rows <= kMostRows,
          "the data must be from 1 to 1,024 whole spectra on the axis that was sent");
  return rows;
}

Json origin_of(const Json& fields) {
  Json origin = fields.value("origin", Json::object());
  for (const char* key : {"source", "index"}) {
    if (origin.is_object() && fields.contains(key)) origin[key] = fields[key];
  }
  return origin;
}

Json front_end(const Request& request) {
  request.data = bytes_of(request.service.model.front_end().wavelength());
  return request.service.model.bundle().settings("front_end");
}

Json adapt(const Request& request) {
  Service& service = request.service;
  const bool background = flag(request.fields, "background");
  // The files that are waiting came before this order.
  while (!background && service.work_on_inbox()) continue;
  service.scheduler.start();
  return background ? Json::object() : Json{{"decision", service.scheduler.finish()}};
}

Json hold(const Request& request) {
  request.service.scheduler.hold(flag(request.fields, "held"));
  return nullptr;
}

Json stop(const Request& request) {
  request.service.stopping = true;
  return nullptr;
}

Json rollback(const Request& request) {
  return roll_back(request.service, integer(request.fields, "generation", 0, INT64_MAX));
}

struct Operation {
  // Null if the reply has only the generation.
  Json (*handle)(const Request& request);
  bool needs_state = false;
};

const std::map<std::string, Operation> kOperations = {
    {"hello", {hello}},
    {"front_end", {front_end}},
    {"axis", {set_axis}},
    {"answer", {answer_rows}},
    {"explain", {explain_answer}},
    {"label", {label_shots}},
    {"labels", {list_labels}},
    {"unlabel", {unlabel_ids}},
    {"standards", {[](const Request& r) { return StandardRequests(r.service).list(); }}},
    {"check", {[](const Request& r) { return StandardRequests(r.service).check(r); }}},
    {"standardize", {[](const Request& r) { return StandardRequests(r.service).standardize(r); }}},
    {"adapt", {adapt}},
    {"hold", {hold}},
    {"rollback", {rollback}},
    {"status", {report_status}},
    {"stop", {stop}},
    {"assay", {[](const Request& r) { return add_assays(r.service, r.fields); }, true}},
    {"assays", {[](const Request& r) { return list_assays(r.service, r); }, true}},
    {"note", {add_note, true}},
    {"amend", {amend_spots, true}},
    {"refuse", {log_refusal, true}},
    {"import", {import_spot, true}},
    {"log", {log_page, true}},
    {"table", {table_page, true}},
    {"superseded", {count_superseded, true}},
    {"spectra", {spectra_page, true}},
    {"spectra_facts", {spectra_facts, true}},
    {"acknowledge", {acknowledge, true}}};

}  // namespace

bool Frame::read(int descriptor) {
  constexpr char kCutShort[] = "the input ended inside a frame";
  uint32_t lengths[2];
  const size_t came = read_up_to(descriptor, lengths, sizeof lengths);
  if (came == 0) return false;
  require(came == sizeof lengths, kCutShort);
  require(lengths[0] <= kLargestJson && lengths[1] <= kLargestData,
          "a frame is too large: the limits are 1 MiB of JSON and 4 MiB of data");
  json_.resize(lengths[0]);
  data_bytes_ = lengths[1];
  if (data_.size() * sizeof(float) < data_bytes_) data_ = Floats(data_bytes_ / sizeof(float) + 1);
  require(read_up_to(descriptor, json_.data(), json_.size()) == json_.size(), kCutShort);
  require(read_up_to(descriptor, data_.data(), data_bytes_) == data_bytes_, kCutShort);
  return true;
}

std::string encode_frame(std::string_view json, std::string_view data) {
  const uint32_t lengths[] = {static_cast<uint32_t>(json.size()),
                              static_cast<uint32_t>(data.size())};
  std::string bytes(reinterpret_cast<const char*>(lengths), sizeof lengths);
  return bytes.append(json).append(data);
}

std::string error_frame(const std::string& message) {
  return encode_frame(to_text({{"error", message}}));
}

std::string reply_to(Service& service, Client& client, const Frame& frame) {
  try {
    const Json fields = parse_object(frame.json());
    const std::string op = text(fields, "op");
    if (!kOperations.count(op)) throw Error("unknown request " + op.substr(0, 40));
    if (kOperations.at(op).needs_state) service.require_state();
    std::string data;
    Json reply = kOperations.at(op).handle({service, client, fields, frame, data});
    if (reply.is_null()) reply["generation"] = service.learnt.generation().number;
    service.pipeline.commit();
    return encode_frame(to_text(reply), data);
  } catch (const std::exception& error) {
    service.pipeline.recover();
    return error_frame(error.what());
  }
}

std::vector<std::pair<int64_t, int64_t>> answer_ranges(const Json& fields, int64_t newest) {
  constexpr char kForm[] = "\"answers\" must be a list of [first, last]";
  const Json& given = member(fields, "answers");
  require(given.is_array() && !given.empty(), kForm);
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (const Json& range : given) {
    require(range.is_array() && range.size() == 2, kForm);
    const Json ends = {{"first", range[0]}, {"last", range[1]}};
    const int64_t first = integer(ends, "first", 1, kLargestId);
    const int64_t last = integer(ends, "last", first, kLargestId);
    if (last > newest) {
      throw Error("there is no answer " + std::to_string(last) + "; the newest is " +
                  std::to_string(newest));
    }
    ranges.emplace_back(first, last);
  }
  return ranges;
}

int64_t count_or(const Json& fields, const char* key, int64_t otherwise) {
  return fields.contains(key) ? integer(fields, key, 0, INT64_MAX - 1) : otherwise;
}

RequestRows::RequestRows(const Request& request)
    : request_(request),
      shots_(shots_of(request.fields, count_rows(request))),
      origin_(origin_of(request.fields), size()) {}

RecordedShot RequestRows::at(size_t row, bool with_origin) const {
  const float* counts = request_.frame.floats() + row * request_.client.axis->channels();
  return {request_.client.axis, counts, shots_[row], with_origin ? to_text(origin_.of(row)) : "{}"};
}

}  // namespace libsadapt
