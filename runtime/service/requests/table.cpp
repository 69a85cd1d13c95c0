#include "service/requests/table.h"

#include <algorithm>
#include <cstdio>

namespace libsadapt {
namespace {

using Names = std::vector<std::string>;

// What the log adds to an answer's own columns, which are in model/columns.cpp.
const Names kFirstOfShots = {"sequence", "time", "model", "source", "index"};
const Names kFirstOfSpots = {"site", "sample", "time", "label"};
const Names kOrigin = {"name", "sample",   "site",      "fired", "x",
                       "y",    "latitude", "longitude", "spot"};
const Names kAudit = {"given_label", "note", "error", "hash", "device"};

// Each once.
Names in_turn(std::initializer_list<Names> lists) {
  Names all;
  for (const Names& list : lists) {
    for (const std::string& name : list) {
      if (std::find(all.begin(), all.end(), name) == all.end()) all.push_back(name);
    }
  }
  return all;
}

bool is_plain_number(std::string_view text) {
  if (!text.empty() && text[0] == '-') text.remove_prefix(1);
  const auto digits = [](std::string_view part) {
    return !part.empty() && part.find_first_not_of("0123456789") == part.npos;
  };
  const size_t point = text.find('.');
  return digits(text.substr(0, point)) && (point == text.npos || digits(text.substr(point + 1)));
}

// As `as_text` in libsadapt/client/table.py: a spreadsheet must not run it as a formula.
std::string as_text(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t\r\n\f\v");
  const bool formula =
      (first != text.npos && std::string_view("=+-@").find(text[first]) != text.npos) ||
      text[0] == '\t' || text[0] == '\r';
  return formula && !is_plain_number(text) ? "'" + text : text;
}

std::string cell(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_boolean()) return value.get<bool>() ? "1" : "0";
  if (value.is_number_float()) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.12g", value.get<double>());
    return digits;
  }
  const std::string text = as_text(value.is_string() ? value.get<std::string>() : to_text(value));
  if (text.find_first_of(",\"\r\n") == text.npos) return text;
  std::string quoted = "\"";
  for (char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

template <typename Value>
std::string line(const Names& columns, Value value) {
  std::string text;
  for (const std::string& column : columns) text += cell(value(column)) + ',';
  return text.replace(text.size() - 1, 1, "\r\n");
}

}  // namespace

AnswerShape TableRequests::shape_of(const std::string& clause, int64_t value) {
  AnswerShape shape;
  const std::string select =
      "SELECT max(id), current FROM answers WHERE " + clause +
      " AND status NOT IN ('refused', 'flat', 'non-finite') GROUP BY model, sequence IS NULL"
      " ORDER BY 1";
  for (auto row = store_.database.query(select, value); row.next();) {
    for (int column : {0, 1}) {
      if (const Json entry = store_.log.entry(row.number(column)); !entry.is_null()) {
        shape.include(entry);
      }
    }
  }
  shape.include(model_);
  return shape;
}

bool TableRequests::put(Json entry, const Request& request) const {
  if (entry.is_null()) return true;
  spread_analytes(entry);
  if (!entry.contains("device")) entry["device"] = store_.log.device();
  request.data +=
      line(columns_, [&](const std::string& column) -> const Json& { return entry[column]; });
  return request.data.size() < kPageBytes;
}

// As they were first given, and then as they were given again, in the order of the log.
Json TableRequests::page_of_shots(const Request& request, int64_t after) {
  const bool revised = flag(request.fields, "revised");
  const int64_t pulled = count_or(request.fields, "pulled", 0);
  if (columns_.empty()) {
    const AnswerShape shape = shape_of("last_sequence > ?", revised ? 0 : pulled);
    columns_ = in_turn({kFirstOfShots, shape.headings(), revised ? Names{"replaces"} : Names{},
                        kOrigin, AnswerShape::spot_headings(), kAudit});
  }
  const int64_t first = store_.database.number(
      "SELECT id FROM answers WHERE last_sequence > ? AND sequence ORDER BY last_sequence", pulled);
  const int64_t newest = store_.log.last_id();
  for (auto next = store_.database.query(
           "SELECT id, id FROM answers WHERE id > max(?1, ?2) AND sequence UNION ALL"
           " SELECT current, id FROM answers WHERE ?3 AND current > ?1 AND current != id"
           " AND sequence ORDER BY 1",
           after, first ? first - 1 : newest, revised);
       next.next();) {
    const auto version = next.number(0) == next.number(1) ? History::kFirst : History::kCurrent;
    if (!put(store_.history.entry(store_.history.find(next.number(1)).value(), version), request)) {
      return {{"last", next.number(0)}, {"until", newest}};
    }
  }
  return {{"last", newest}, {"until", newest}};
}

Json TableRequests::page_of_spots(const Request& request, int64_t after) {
  const int64_t since = count_or(request.fields, "since", 0);
  const int64_t until = count_or(request.fields, "until", store_.log.last_id());
  if (columns_.empty()) {
    const Names own = shape_of("changed > ?", since).headings();
    Names first = kFirstOfSpots;
    if (std::find(own.begin(), own.end(), first.back()) == own.end()) first.pop_back();
    columns_ = in_turn({first,
                        {"fired"},
                        own,
                        kFirstOfShots,
                        {"last_sequence"},
                        kOrigin,
                        AnswerShape::spot_headings(),
                        kAudit,
                        {"changed"}});
  }
  int64_t damaged = 0;
  const auto take = [&](const AnswerRow& row) {
    after = row.id;
    Json entry = store_.history.entry(row, History::kCurrent);
    damaged += entry.is_null();
    if (entry.is_null()) return true;
    if (row.current != row.id) entry["time"] = store_.log.entry(row.id)["time"];
    entry["sequence"] = row.first_sequence;
    entry["last_sequence"] = row.last_sequence;
    entry["changed"] = row.changed;
    // A lone spectrum is a spot of one shot.
    if (!entry.contains("shots") && !entry.contains("error")) {
      entry["shots"] = 1;
      entry["good_shots"] = int(entry["status"] == "ok" || entry["status"] == "saturated");
    }
    return put(std::move(entry), request);
  };
  store_.history.for_each("a.id > ? AND is_spot AND a.changed > ? AND a.changed <= ? ORDER BY a.id",
                          take, after, since, until);
  const int64_t through = store_.database.number(
      "SELECT last_sequence FROM answers WHERE is_spot AND id <= ? ORDER BY id DESC", until);
  return {{"last", after}, {"until", until}, {"through", through}, {"damaged", damaged}};
}

Json TableRequests::page(const Request& request) {
  const int64_t after = integer(request.fields, "after", 0, kLargestId);
  if (after == 0) columns_.clear();
  Json reply = flag(request.fields, "per_spot") ? page_of_spots(request, after)
                                                : page_of_shots(request, after);
  reply["columns"] = columns_;
  reply["heading"] = line(columns_, [](const std::string& column) { return column; });
  return reply;
}

Json TableRequests::superseded(const Request& request) {
  int64_t count = 0;
  for (const auto& [first, last] : answer_ranges(request.fields, kLargestId)) {
    count += store_.database.number(
        "SELECT count(*) FROM answers WHERE last_sequence BETWEEN ? AND ? AND sequence"
        " AND (current != id OR undone)",
        first, last);
  }
  if (!flag(request.fields, "amended")) return {{"count", count}};
  for (auto row = store_.database.query(
           "SELECT first_sequence, last_sequence, m.site, m.sample, m.note FROM amendments m"
           " CROSS JOIN answers a ON a.spot = m.spot WHERE is_spot"
           " AND coalesce(m.site, m.sample, m.note) IS NOT NULL ORDER BY 1");
       row.next();) {
    Json spot = {{"first", row.number(0)}, {"last", row.number(1)}};
    for (const auto& [column, key] : {std::pair(2, "site"), {3, "sample"}, {4, "note"}}) {
      if (!row.is_null(column)) spot[key] = row.text(column);
    }
    request.data += to_text(spot) + '\n';
  }
  return {{"count", count}};
}

}  // namespace libsadapt
