// Requests that only add to the log: `note`, `amend`, `refuse` and `import`.
#include <set>

#include "migrate/migrate.h"
#include "service/requests/request.h"

namespace libsadapt {
namespace {

constexpr size_t kLongestRemark = 4096;

std::string remark(const Json& request, const char* key, const char* what) {
  std::string given = text(request, key);
  if (given.size() <= kLongestRemark) return given;
  throw Error(std::string("a ") + what + " may have at most 4,096 bytes");
}

}  // namespace

Json add_note(const Request& request) {
  const int64_t spot = integer(request.fields, "spot", 1, request.store.kept.last());
  return request.service.learnt.log(
      "note", {{"spot", spot}, {"text", remark(request.fields, "text", "note")}});
}

// Changes the site, sample or note of every spot that some answers touch.
Json amend_spots(const Request& request) {
  Store& store = request.store;
  Json entry = Json::object();
  for (const char* key : {"site", "sample", "note"}) {
    if (request.fields.contains(key)) entry[key] = remark(request.fields, key, key);
  }
  require(!entry.empty(), "give a site, a sample or a note to amend");

  std::set<int64_t> spots;
  if (request.fields.contains("spot")) {
    const int64_t spot = *spots.insert(integer(request.fields, "spot", 1, kLargestId)).first;
    auto row = store.database.query(
        "SELECT min(first_sequence), max(last_sequence) FROM answers WHERE spot = ?", spot);
    if (!row.next() || row.is_null(0)) throw Error("the log has no spot " + std::to_string(spot));
    entry["answers"] = Json::array({Json::array({row.number(0), row.number(1)})});
  } else {
    for (const auto& [first, last] : answer_ranges(request.fields, store.log.last_sequence())) {
      auto row =
          store.history.where("last_sequence BETWEEN ? AND ? ORDER BY last_sequence", first, last);
      if (!row.next() || row.last_sequence != first) {
        throw Error("the log no longer has answer " + std::to_string(first));
      }
      do spots.insert(row.spot);
      while (row.next());
    }
    entry["answers"] = request.fields["answers"];
  }
  entry["spots"] = spots.size();
  entry = request.service.learnt.log("amendment", std::move(entry));
  for (int64_t spot : spots) store.history.amend(spot, entry);
  return entry;
}

// A file that the client could not read.
Json log_refusal(const Request& request) {
  Json entry = Origin(member(request.fields, "origin"), 1).of(0);
  const std::string error = text(request.fields, "error").substr(0, kLongestRemark);
  entry.update({{"status", "refused"}, {"warning", "refused"}, {"error", error}});
  // So that it comes between no spot's shots.
  if (request.service.inbox) request.service.inbox->settle();
  request.store.require_room();
  entry = request.service.learnt.log("refusal", std::move(entry));
  return {{"id", entry["id"]}, {"sequence", entry["sequence"]}};
}

// One spot's entries and shots from an older history: logged and kept, and never learnt from.
Json import_spot(const Request& request) {
  const std::set<std::string> kKinds = {"answer", "refusal", "spot", "decision", "note"};
  Json entries = member(request.fields, "entries");
  require(entries.is_array() && !entries.empty(), "\"entries\" must be a list of entries");
  size_t answers = 0;
  for (Json& entry : entries) {
    require(entry.is_object() && kKinds.count(text(entry, "kind")), "that kind cannot be imported");
    if (const std::string problem = drop_malformed_fields(entry); !problem.empty()) {
      throw Error("an entry's " + problem);
    }
    answers += entry["kind"] == "answer";
  }
  std::optional<ShotFile> file;
  size_t first_row = 0, rows = 0;
  if (request.fields.contains("path")) {
    file.emplace(text(request.fields, "path"));
    const Json& range = member(request.fields, "rows");
    require(range.is_array() && range.size() == 2, "\"rows\" must be [first, last]");
    const Json ends = {{"first", range[0]}, {"last", range[1]}};
    first_row = integer(ends, "first", 0, file->rows() - 1);
    rows = integer(ends, "last", first_row, file->rows() - 1) + 1 - first_row;
  }
  request.service.clear_way_to_log();
  request.service.close_spot();

  KeptSpectra& kept = request.store.kept;
  const int64_t spot = kept.last() + 1;
  std::vector<std::string> hashes;
  for (size_t row = first_row; row < first_row + rows; ++row) {
    RecordedShot shot = file->read(row);
    Json origin = parse_object(shot.origin);
    origin["source"] = entries[rows == answers ? row - first_row : 0].value("source", "");
    shot.origin = to_text(Origin(origin, 1).of(0));
    shot.spot = spot;
    // Of no model, so that none replays them.
    kept.add(shot, "");
    hashes.push_back(shot.hash);
  }
  // A spot with no spectra still takes a number of its own.
  if (rows == 0) kept.pass_over();
  Json sequences = Json::array();
  for (Json& entry : entries) {
    entry.erase("sequence");
    entry["spot"] = spot;
    if (entry["kind"] == "answer" || entry["kind"] == "spot") {
      const bool own_shot = entry["kind"] == "answer" && rows == answers;
      const int64_t first = rows == 0 ? spot + 1 : own_shot ? spot + sequences.size() : spot;
      entry["kept"] = Json::array({first, own_shot ? first : kept.last()});
      if (own_shot) entry["hash"] = hashes[first - spot];
      if (entry["kind"] == "answer" && answers > 1) entry["shot"] = sequences.size();
    }
    if (entry["kind"] == "spot" && !sequences.empty()) {
      entry["answers"] = Json::array({sequences.front(), sequences.back()});
    }
    upgrade_entry(entry);
    const Json logged = request.store.log.add(entry);
    if (logged["kind"] == "answer" || answers == 0) {
      sequences.push_back(logged.value("sequence", Json()));
    }
  }
  return {{"sequences", std::move(sequences)}};
}

}  // namespace libsadapt
