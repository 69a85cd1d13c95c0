// The protocol, which docs/formats.md describes: its frames, and a function for each request.
#pragma once

#include "service/service.h"

namespace libsadapt {

constexpr size_t kLargestJson = 1 << 20, kLargestData = 4 << 20;
constexpr char kUpgradeClient[] =
    "protocol 1 is no longer spoken. Upgrade libsadapt; or, in a client of your own, begin with "
    "`hello` for protocol 2, whose rows have more floats after the same ones";
// A reply's data stops growing here.
constexpr size_t kPageBytes = 1 << 20;

// Two little-endian u32 lengths, a JSON object and binary data.
// Its buffers are used again, so that a stream of spectra allocates nothing.
class Frame {
 public:
  // False if the stream ended before it. Throws if the stream ends inside it, or it is too
  // large; no later frame can then be found.
  bool read(int descriptor);

  const std::string& json() const { return json_; }
  std::string_view data() const { return {reinterpret_cast<const char*>(floats()), data_bytes_}; }
  const float* floats() const { return data_.data(); }

 private:
  std::string json_;
  Floats data_;
  size_t data_bytes_ = 0;
};

std::string encode_frame(std::string_view json, std::string_view data = {});
std::string error_frame(const std::string& message);

// What the runtime remembers of one client between its requests.
struct Client {
  bool greeted = false, whole_rows = false;
  // The last that it sent, or null.
  std::shared_ptr<Axis> axis;
  int64_t open_spot = 0;
  // A label's shots may come in several requests.
  struct Label {
    Fact fact;
    std::string source = {};
    Json answers = {};
  } label;
  // Of its table, as the first page settled them.
  std::vector<std::string> columns;
};

// The reply's frame, once all that the request changed is on storage. One that cannot be met
// changes nothing, and gets an "error".
std::string reply_to(Service& service, Client& client, const Frame& frame);

struct Request {
  Service& service;
  Client& client;
  const Json& fields;
  const Frame& frame;
  // The reply's data.
  std::string& data;
  Store& store = service.store;
};

// A request's "answers": each a first and a last sequence, none beyond the `newest`.
std::vector<std::pair<int64_t, int64_t>> answer_ranges(const Json& fields, int64_t newest);

// A count or an id that may be left out.
int64_t count_or(const Json& fields, const char* key, int64_t otherwise);

class RequestRows {
 public:
  // Throws unless the data are whole rows, and `shots`, `saturated` and `origin` fit them.
  explicit RequestRows(const Request& request);

  size_t size() const { return shots_.size(); }
  int position(size_t row) const { return shots_[row].position; }
  RecordedShot at(size_t row, bool with_origin = true) const;

 private:
  const Request& request_;
  std::vector<Shot> shots_;
  Origin origin_;
};

// status.cpp
Json hello(const Request& request);
Json report_status(const Request& request);
Json acknowledge(const Request& request);

// answers.cpp
Json set_axis(const Request& request);
Json answer_rows(const Request& request);

// reasons.cpp. The first is for an answer that `generation` has just given.
Json reasons_for(Model& model, const Generation& generation, const Answer& answer);
Json explain_answer(const Request& request);

// labelling.cpp
Json label_shots(const Request& request);
Json list_labels(const Request& request);
Json unlabel_ids(const Request& request);

// notebook.cpp
Json add_note(const Request& request);
Json amend_spots(const Request& request);
Json log_refusal(const Request& request);
Json import_spot(const Request& request);

// log_pages.cpp, table.cpp and spectra.cpp
Json log_page(const Request& request);
Json table_page(const Request& request);
Json count_superseded(const Request& request);
Json spectra_page(const Request& request);
Json spectra_facts(const Request& request);

}  // namespace libsadapt
