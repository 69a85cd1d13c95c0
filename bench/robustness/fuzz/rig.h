// A runtime in this process, on files in `scratch`, and what must hold of it whatever they are.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "inputs.h"
#include "service/requests/request.h"

namespace libsadapt::fuzz {

// By their paths within a folder.
using Files = std::map<std::string, std::string>;

// An exception that gets out of a target ends the process, and is a finding.
inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

// A file or a folder that stock.py made, read once.
inline const std::string& stock(const std::string& path) {
  static Files files;
  if (!files.count(path)) files[path] = read_file(path, INT32_MAX);
  return files[path];
}

inline const Files& stock_folder(const std::string& folder) {
  static std::map<std::string, Files> folders;
  Files& files = folders[folder];
  if (!files.empty()) return files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path();
    if (entry.is_regular_file()) files[path.substr(folder.size() + 1)] = read_file(path, INT32_MAX);
  }
  return files;
}

inline const std::shared_ptr<Model>& stock_model(const std::string& folder = "model") {
  static std::map<std::string, std::shared_ptr<Model>> models;
  if (!models.count(folder)) models[folder] = std::make_shared<Model>(folder);
  return models[folder];
}

inline void write_file(const std::string& path, std::string_view bytes) {
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, bytes);
}

// Leaves nothing else in `scratch`.
inline void lay_out(const Files& files) {
  remove_tree("scratch");
  for (const auto& [name, bytes] : files) {
    const std::filesystem::path path = "scratch/" + name;
    make_folder(path.parent_path());
    write_file(path, bytes);
  }
}

// A descriptor to read them from, until the next call.
inline int stream_of(std::string_view bytes) {
  static const int stream = memfd_create("frames", 0);
  expect(ftruncate(stream, 0) == 0 && lseek(stream, 0, SEEK_SET) == 0, "no stream");
  write_all(stream, bytes, "the stream");
  lseek(stream, 0, SEEK_SET);
  return stream;
}

inline Options deployed(const std::string& method = "guarded") {
  Options options;
  options.adapter.method = method;
  options.state = "scratch";
  options.limits = {1 << 18, 1 << 18, 0};
  return options;
}

// The JSON library's own words name neither the request nor the cause.
inline void expect_own_words(const std::string& message) {
  expect(message.find("[json.exception") == message.npos, "an unchecked value: " + message);
}

class Rig {
 public:
  explicit Rig(const Options& options, std::shared_ptr<Model> model = stock_model())
      : service(options, std::move(model)) {
    greet();
  }

  // As a new client, which has sent no axis.
  void reconnect() {
    client_ = {};
    greet();
  }

  // Every request gets one whole frame, with an object in valid UTF-8.
  Json reply_to(const Frame& frame) {
    const std::string reply = libsadapt::reply_to(service, client_, frame);
    const size_t text = get<uint32_t>(reply, 0), data = get<uint32_t>(reply, 4);
    expect(reply.size() == 8 + text + data, "a reply's lengths are wrong");
    Json fields = Json::parse(reply.substr(8, text));
    expect(fields.is_object(), "a reply is no object");
    if (fields.contains("error")) expect_own_words(fields["error"]);
    return fields;
  }

  Json ask(std::string_view json, std::string_view data = {}) {
    frame_.read(stream_of(encode_frame(json, data)));
    return reply_to(frame_);
  }

  Json demand(const std::string& json, std::string_view data = {}) {
    Json reply = ask(json, data);
    expect(!reply.contains("error"), json + " is refused: " + to_text(reply.value("error", "")));
    return reply;
  }

  void set_axis() { demand(R"({"op":"axis"})", stock("axis.f64")); }

  // Some of the stock's spectra.
  static std::string_view rows(size_t first, size_t count) {
    const std::string_view all = stock("rows.f32");
    const size_t row_bytes = stock("axis.f64").size() / 2;
    return all.substr(first % (all.size() / row_bytes) * row_bytes, count * row_bytes);
  }

  // No stored value may stand between users and the rest of their answers and spectra.
  void pull() {
    demand(R"({"op":"log","after":0,"limit":99})");
    demand(R"({"op":"table","after":0,"revised":true})");
    demand(R"({"op":"table","after":0,"per_spot":true})");
    demand(R"({"op":"spectra_facts"})");
    demand(R"({"op":"log","spots":true,"before":0,"limit":99,"search":"a"})");
    demand(R"({"op":"spectra","after":0,"limit":99})");
  }

  Service service;

 private:
  void greet() { demand(R"({"op":"hello","protocol":2})"); }

  Client client_;
  Frame frame_;
};

}  // namespace libsadapt::fuzz
