// The fuzz targets. LIBSADAPT_FUZZ_TARGET names one, and it runs in a folder that stock.py filled.
//
// With libFuzzer it is a fuzzer. Without, it replays the files that it is given.
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/lanes.h"
#include "mutator.h"
#include "rig.h"

namespace libsadapt::fuzz {
namespace {

constexpr size_t kMostLines = 24, kMostRows = 128;

std::vector<std::string> first_lines(const std::string& input) {
  std::vector<std::string> lines = split_lines(input);
  lines.resize(std::min(lines.size(), kMostLines));
  return lines;
}

// A parser alone is far quicker than a whole runtime, so most of a fuzzer's inputs stop at it.
bool goes_on([[maybe_unused]] const std::string& input) {
#ifdef LIBSADAPT_LIBFUZZER
  return xxh64(input)[0] < '2';
#else
  return true;
#endif
}

// A stream of bytes, to a runtime with no state folder. No byte is lost or read twice.
void frames(const std::string& input) {
  static Rig rig([] {
    Options options;
    options.adapter.method = "none";
    return options;
  }());
  rig.reconnect();
  const int stream = stream_of(input);
  std::string read;
  try {
    for (Frame frame; frame.read(stream); rig.reply_to(frame)) {
      read += encode_frame(frame.json(), frame.data());
    }
    expect(read == input, "the frames are not the stream");
  } catch (const Error&) {
    expect(read.size() < input.size() && input.rfind(read, 0) == 0, "whole frames are refused");
  }
}

// A request on each line. `_rows` [first, count] or `_axis` is its data, and `_edits` alters that.
// A line with `_restart` starts the runtime again, with that method of adaptation.
void requests(const std::string& input) {
  lay_out({{"import.libs", stock("import.libs")}});
  std::optional<Rig> rig;
  const auto restart = [&](const Json& method) {
    rig.reset();
    rig.emplace(deployed(method == "dann" || method == "none" ? method : "guarded")).set_axis();
    for (const std::string& warning : rig->service.store.warnings()) {
      expect(warning.rfind("USTM lacks", 0) == 0, "it cannot read what it stored: " + warning);
    }
  };
  restart("guarded");
  size_t rows_left = kMostRows;
  for (const std::string& line : first_lines(input)) {
    Json fields = object_or_null(line);
    if (fields.is_null()) {
      rig->ask(line);
    } else if (fields.contains("_restart")) {
      restart(fields["_restart"]);
    } else {
      const Json rows = take(fields, "_rows");
      const size_t count = std::min<size_t>(whole(rows, 1), rows_left);
      rows_left -= count;
      std::string data(Rig::rows(whole(rows, 0), count));
      if (take(fields, "_axis") == true) data = stock("axis.f64");
      overwrite(data, take(fields, "_edits"));
      // The one request that names a file must not name any of this computer's.
      if (fields.value("path", Json()).is_string()) fields["path"] = "scratch/import.libs";
      rig->ask(to_text(fields), data);
      static Wakeup wakeup(-1);
      rig->service.scheduler.work(wakeup);
    }
  }
  restart("guarded");
  rig->pull();
}

// A file, which must leave the inbox with its answers or its refusal in the log.
void inbox(const std::string& input) {
  lay_out({{"inbox/a.libs", with_origin_length(input)}});
  try {
    ShotFile file("scratch/inbox/a.libs");
    for (size_t row = 0; row < file.rows(); ++row) parse_object(file.read(row).origin);
  } catch (const Error&) {
  }
  if (!goes_on(input)) return;

  // An old file that is too short is not waited for.
  const timespec long_ago[2] = {};
  utimensat(AT_FDCWD, "scratch/inbox/a.libs", long_ago, 0);
  Options options = deployed("none");
  options.inbox = "scratch/inbox";
  Rig rig(options);
  Service& service = rig.service;
  while (service.work_on_inbox()) continue;
  expect(service.blocked.empty() && service.inbox->waiting() == 0, "stuck: " + service.blocked);
  const bool refused = service.inbox->refused() > 0;
  const Log& log = service.store.log;
  expect(log.last_sequence() == (refused ? 1 : get<uint32_t>(input, 20)), "shots are lost");
  for (auto each = log.entries({"refusal"}, {}); each.next();) {
    expect_own_words(each.entry().value("error", ""));
  }
  rig.demand(R"({"op":"spectra","after":0,"limit":99})");
}

// Each line patches the records whose names begin with its `_file`. Gives the last `_then`.
Json patch_records(const std::string& input, Files& records) {
  const Files originals = records;
  Json then;
  for (const std::string& line : first_lines(input)) {
    Json patch = object_or_null(line);
    const Json prefix = take(patch, "_file");
    if (patch.contains("_then")) then = take(patch, "_then");
    if (!prefix.is_string() || prefix == "") continue;
    for (const auto& [path, original] : originals) {
      const size_t name = path.rfind('/') + 1;
      if (path.find(prefix.get<std::string>(), name) == name) {
        records[path] = patched_record(original, patch);
      }
    }
  }
  return then;
}

void request_and_pull(Rig& rig, Json then) {
  if (then.is_object()) {
    then.erase("path");
    const Json rows = take(then, "_rows");
    rig.ask(to_text(then), Rig::rows(whole(rows, 0), std::min<size_t>(whole(rows, 1), 40)));
  }
  rig.demand(R"({"op":"status"})");
  rig.demand(R"({"op":"labels"})");
  rig.pull();
}

// Patches to the records of a store that has learnt something: by `guarded`, or with `_dann` by
// that. They are named `N` for generation N, `calibration-N` in the timeline, and `ustm-`.
void records(const std::string& input) {
  try {
    decode_record(input + xxh64(input));
  } catch (const Error&) {
  }
  const std::string method = input.find("\"_dann\"") == input.npos ? "guarded" : "dann";
  lay_out(stock_folder(method));
  Json then;
  {
    Database database("scratch/store.db");
    Json ustm = parse_object(database.get_text("ustm"));
    const std::string checkpoint = "scratch/ustm-" + to_text(ustm["file"]);
    Files records = {{checkpoint, encode_record({"{}", {}, read_file(checkpoint, INT32_MAX)})}};
    constexpr const char* kNames[][2] = {{"generations", "format('%012d', number)"},
                                         {"timeline", "format('calibration-%012d', generation)"}};
    for (const auto& [table, name] : kNames) {
      const std::string select = "SELECT " + std::string(name) + ", record FROM " + table;
      for (auto row = database.query(select + " WHERE record NOT NULL"); row.next();) {
        records[row.text(0)] = row.text(1);
      }
    }
    then = patch_records(input, records);
    for (const auto& [table, name] : kNames) {
      for (const auto& [named, bytes] : records) {
        database.write("UPDATE " + std::string(table) + " SET record = ? WHERE ? = " + name,
                       Blob{bytes}, named);
      }
    }
    // Only for its patches is the checkpoint a record, between a header and a hash.
    std::string bytes = records[checkpoint].substr(records[checkpoint].find('\n') + 1);
    bytes.resize(bytes.size() - kHashDigits);
    write_file(checkpoint, bytes);
    ustm["hash"] = xxh64(bytes);
    database.set("ustm", to_text(ustm));
    database.commit();
  }
  Rig rig(deployed(method));
  rig.set_axis();
  rig.demand(R"({"op":"answer","spot":true})", Rig::rows(64, then.is_null() ? 8 : 1));
  request_and_pull(rig, then);
}

// `_edits` damage the database's file. Anything may then be refused, but nothing may crash or hang.
void database(const std::string& input) {
  Json damage = object_or_null(input);
  Files files = stock_folder("guarded");
  overwrite(files["store.db"], take(damage, "_edits"));
  lay_out(files);
  std::optional<Rig> rig;
  try {
    rig.emplace(deployed()).set_axis();
  } catch (const Error&) {
    return;
  }
  rig->ask(R"({"op":"answer"})", Rig::rows(0, 1));
  for (const char* request :
       {R"({"op":"status"})", R"({"op":"labels"})", R"({"op":"spectra","after":0,"limit":9})",
        R"({"op":"table","after":0,"per_spot":true})", R"({"op":"rollback","generation":1})"}) {
    rig->ask(request);
  }
}

// Patches to the records that an earlier release left: 0.2.0, or with `_first` 0.1.0.
void old_records(const std::string& input) {
  const std::string release = input.find("\"_first\"") == input.npos ? "format-2" : "format-1";
  Files files = stock_folder(release + "/state"), records;
  for (const auto& [path, bytes] : files) {
    const std::string suffix = std::filesystem::path(path).extension();
    if (suffix == ".record" || suffix == ".generation") records[path] = bytes;
  }
  const Json then = patch_records(input, records);
  records.merge(files);
  lay_out(records);
  Rig rig(deployed(), stock_model(release + "/model"));
  expect(!exists("scratch/generations"), "the migration did not end");
  request_and_pull(rig, then);
}

// A later release's files are refused by name. Nothing else may keep the runtime from starting.
template <typename Use>
void unless_newer(Use use) {
  try {
    use();
  } catch (const std::exception& error) {
    if (!std::strstr(error.what(), "from a newer release")) throw;
  }
}

void use_kept_shots(Rig& rig) {
  rig.ask(R"({"op":"explain","sequence":2})");
  rig.ask(R"({"op":"label","label":"basalt","answers":[[1,2]]})");
}

// An earlier release's log, with an entry on each line. `#N` begins format 1's file of that number,
// and `#N-M` is format 2's name.
void old_log(const std::string& input) {
  Files files = {{"spectra/000000000001.shots", stock("young/spectra/000000000001.shots")}};
  std::string name = "answers/000000000001-000000000001.log";
  for (const std::string& line : first_lines(input)) {
    unsigned id, sequence;
    const int numbers = std::sscanf(line.c_str(), "#%9u-%9u", &id, &sequence);
    if (numbers < 1) {
      files[name] += sealed_line(line);
    } else {
      name = "answers/" + numbered(id) + (numbers == 2 ? "-" + numbered(sequence) : "") + ".log";
    }
  }
  // An inbox file that was half answered, for which the log must say where to carry on.
  if (input.find("\"taken\"") != input.npos || input.find("\"format\":1") != input.npos) {
    files["inbox/.taken/000000000001/a.libs"] = stock("import.libs");
  }
  // With a model's folder, the log's checks and retractions become facts.
  files["generations/" + stock_model()->bundle().id() + "/empty"];
  lay_out(files);
  Options options = deployed();
  options.inbox = "scratch/inbox";
  Rig rig(options);
  while (rig.service.work_on_inbox()) continue;
  rig.pull();
  use_kept_shots(rig);
  rig.demand(R"({"op":"log","kinds":["answer","note"],"after":0,"limit":9,"warned":true})");
  rig.ask(R"({"op":"standards"})");
  rig.demand(R"({"op":"status"})");
  rig.demand(R"({"op":"refuse","origin":{},"error":"no"})");
}

// The file of kept spectra that the log's answers name, all of which are shown to USTM again.
void kept_spectra(const std::string& input) {
  Files files = {{"spectra/000000000001.shots", sealed_shots(input)}};
  lay_out(files);
  unless_newer([] {
    KeptSpectra kept("scratch/spectra", 1 << 18);
    kept.recover(std::nullopt);
    for (auto shot = kept.read(1); shot.next();) {
      expect(xxh64(shot.bytes()) == shot.hash, "a damaged spectrum is given out");
      parse_object(shot.origin);
    }
    kept.recover(3);
  });
  if (!goes_on(input)) return;

  files.insert(stock_folder("young").begin(), stock_folder("young").end());
  lay_out(files);
  unless_newer([] {
    Rig rig(deployed());
    rig.demand(R"({"op":"spectra","after":0,"limit":99})");
    use_kept_shots(rig);
    rig.set_axis();
    rig.demand(R"({"op":"answer"})", Rig::rows(0, 1));
    const int64_t last = rig.service.store.kept.last();
    const Json page = rig.demand(to_text({{"op", "spectra"}, {"after", last - 1}, {"limit", 1}}));
    expect(page["shots"].size() == 1, "a new shot is not kept");
  });
}

// A merge patch on the bundle's manifest.
void manifest(const std::string& input) {
  const Json patch = object_or_null(input);
  if (patch.is_null()) return;
  Json manifest = parse_object(stock("model/manifest.json"));
  manifest.merge_patch(patch);
  const std::string text = to_text(manifest);
  lay_out({{"manifest.json", text}, {"manifest.xxh64", xxh64(text)}});
  for (const std::string& name : list_folder("model")) {
    if (!exists("scratch/" + name))
      std::filesystem::create_symlink("../model/" + name, "scratch/" + name);
  }
  Options options;
  options.bundle = "scratch";
  try {
    Rig rig(options, nullptr);
    rig.ask(R"({"op":"axis"})", stock("axis.f64"));
    rig.ask(R"({"op":"answer","explain":true})", Rig::rows(0, 2));
    rig.ask(R"({"op":"standards"})");
  } catch (const Error&) {
  }
}

void run(std::string input) {
  static const auto target =
      std::map<std::string, void (*)(const std::string&)>{
          {"frames", frames},   {"requests", requests},       {"inbox", inbox},
          {"records", records}, {"database", database},       {"kept_spectra", kept_spectra},
          {"old_log", old_log}, {"old_records", old_records}, {"manifest", manifest}}
          .at(std::getenv("LIBSADAPT_FUZZ_TARGET"));
  flush_denormals_to_zero();
  // The corpus outlives any one model.
  for (size_t at; (at = input.find("$MODEL")) != input.npos;) {
    input.replace(at, 6, stock_model()->bundle().id());
  }
  target(input);
}

}  // namespace
}  // namespace libsadapt::fuzz

using namespace libsadapt;

#ifdef LIBSADAPT_LIBFUZZER

namespace {

fuzz::Mutator mutator(unsigned seed) {
  static const std::vector<std::string> words =
      texts(parse_object(fuzz::stock("words.json")), "words");
  return {seed, words};
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  // At its limit of CPU time, libFuzzer is asked to finish and give its figures.
  signal(SIGXCPU, [](int) { raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  fuzz::run({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  std::string input(data, size);
  return mutator(seed).mutate(input) ? input.copy(data, most) : LLVMFuzzerMutate(data, size, most);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char* one, size_t one_size, const char* other,
                                            size_t other_size, char* out, size_t most,
                                            unsigned seed) {
  return mutator(seed).cross({one, one_size}, {other, other_size}).copy(out, most);
}

#else

int main(int count, char** paths) {
  for (int i = 1; i < count; ++i) {
    std::fprintf(stderr, "%s\n", paths[i]);
    fuzz::run(read_file(paths[i], INT32_MAX));
  }
}

#endif
