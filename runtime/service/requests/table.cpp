// The `table` request: shots or spots as CSV. `pull` and the app's export both come from here.
#include <charconv>

#include "service/requests/request.h"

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
void put_text(const std::string& text, std::string& row) {
  const size_t first = text.find_first_not_of(" \t\r\n\f\v");
  const bool formula =
      (first != text.npos && std::string_view("=+-@").find(text[first]) != text.npos) ||
      text[0] == '\t' || text[0] == '\r';
  const auto is_syntax = [](char c) { return c == ',' || c == '"' || c == '\r' || c == '\n'; };
  const bool quoted = std::any_of(text.begin(), text.end(), is_syntax);
  if (quoted) row += '"';
  if (formula && !is_plain_number(text)) row += '\'';
  if (!quoted) return void(row += text);
  for (char letter : text) row.append(letter == '"' ? 2 : 1, letter);
  row += '"';
}

void put_cell(const Json& value, std::string& row) {
  char digits[32];
  const auto put_number = [&](auto... how) {
    row.append(digits, std::to_chars(digits, std::end(digits), how...).ptr - digits);
  };
  if (value.is_null()) return;
  if (value.is_boolean()) return put_number(int(value.get<bool>()));
  if (value.is_number_unsigned()) return put_number(value.get<uint64_t>());
  if (value.is_number_integer()) return put_number(value.get<int64_t>());
  if (value.is_number()) return put_number(value.get<double>(), std::chars_format::general, 12);
  if (value.is_string()) return put_text(value.get_ref<const std::string&>(), row);
  put_text(to_text(value), row);
}

template <typename Value>
void put_line(const Names& columns, Value value, std::string& text) {
  for (const std::string& column : columns) {
    put_cell(value(column), text);
    text += ',';
  }
  text.replace(text.size() - 1, 1, "\r\n");
}

// Of the models that gave an answer for which `clause` holds, and of the one that is deployed.
AnswerShape shape_of(const Request& request, const std::string& clause, int64_t value) {
  AnswerShape shape;
  const std::string select =
      "SELECT max(id), current FROM answers WHERE " + clause +
      " AND status NOT IN ('refused', 'flat', 'non-finite') GROUP BY model, sequence IS NULL"
      " ORDER BY 1";
  for (auto row = request.store.database.query(select, value); row.next();) {
    for (int column : {0, 1}) {
      if (const Json entry = request.store.log.entry(row.number(column)); !entry.is_null()) {
        shape.include(entry);
      }
    }
  }
  shape.include(request.service.model);
  return shape;
}

// False once the page is full.
bool put_row(Json entry, const Request& request) {
  if (entry.is_null()) return true;
  spread_analytes(entry);
  if (!entry.contains("device")) entry["device"] = request.store.log.device();
  const Json none;
  const auto value = [&](const std::string& column) -> const Json& {
    const auto found = entry.find(column);
    return found == entry.end() ? none : *found;
  };
  put_line(request.client.columns, value, request.data);
  return request.data.size() < kPageBytes;
}

// As they were first given, and then as they were given again, in the order of the log.
Json page_of_shots(const Request& request, int64_t after) {
  const bool revised = flag(request.fields, "revised");
  const int64_t pulled = count_or(request.fields, "pulled", 0);
  if (request.client.columns.empty()) {
    const AnswerShape shape = shape_of(request, "last_sequence > ?", revised ? 0 : pulled);
    request.client.columns =
        in_turn({kFirstOfShots, shape.headings(), revised ? Names{"replaces"} : Names{}, kOrigin,
                 AnswerShape::spot_headings(), kAudit});
  }
  const int64_t first = request.store.database.number(
      "SELECT id FROM answers WHERE last_sequence > ? AND sequence ORDER BY last_sequence", pulled);
  const int64_t newest = request.store.log.last_id();
  for (auto next = request.store.database.query(
           "SELECT id, id FROM answers WHERE id > max(?1, ?2) AND sequence UNION ALL"
           " SELECT current, id FROM answers WHERE ?3 AND current > ?1 AND current != id"
           " AND sequence ORDER BY 1",
           after, first ? first - 1 : newest, revised);
       next.next();) {
    const auto version = next.number(0) == next.number(1) ? History::kFirst : History::kCurrent;
    auto row = request.store.history.where("a.id = ?", next.number(1));
    if (row.next() && !put_row(request.store.history.entry(row, version), request)) {
      return {{"last", next.number(0)}, {"until", newest}};
    }
  }
  return {{"last", newest}, {"until", newest}};
}

Json page_of_spots(const Request& request, int64_t after) {
  const int64_t since = count_or(request.fields, "since", 0);
  const int64_t until = count_or(request.fields, "until", request.store.log.last_id());
  if (request.client.columns.empty()) {
    const Names own = shape_of(request, "changed > ?", since).headings();
    Names first = kFirstOfSpots;
    if (std::find(own.begin(), own.end(), first.back()) == own.end()) first.pop_back();
    request.client.columns = in_turn({first,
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
  for (auto row = request.store.history.where(
           "a.id > ? AND is_spot AND a.changed > ? AND a.changed <= ? ORDER BY a.id", after, since,
           until);
       row.next();) {
    after = row.id;
    Json entry = request.store.history.entry(row, History::kCurrent);
    damaged += entry.is_null();
    if (entry.is_null()) continue;
    if (row.current != row.id) entry["time"] = request.store.log.entry(row.id)["time"];
    entry["sequence"] = row.first_sequence;
    entry["last_sequence"] = row.last_sequence;
    entry["changed"] = row.changed;
    // A lone spectrum is a spot of one shot.
    if (!entry.contains("shots") && !entry.contains("error")) {
      entry["shots"] = 1;
      entry["good_shots"] = int(entry["status"] == "ok" || entry["status"] == "saturated");
    }
    if (!put_row(std::move(entry), request)) break;
  }
  const int64_t through = request.store.database.number(
      "SELECT last_sequence FROM answers WHERE is_spot AND id <= ? ORDER BY id DESC", until);
  return {{"last", after}, {"until", until}, {"through", through}, {"damaged", damaged}};
}

}  // namespace

Json table_page(const Request& request) {
  const int64_t after = integer(request.fields, "after", 0, kLargestId);
  if (after == 0) request.client.columns.clear();
  Json reply = flag(request.fields, "per_spot") ? page_of_spots(request, after)
                                                : page_of_shots(request, after);
  reply["columns"] = request.client.columns;
  std::string heading;
  put_line(request.client.columns, [](const std::string& column) { return column; }, heading);
  reply["heading"] = heading;
  return reply;
}

// How many of some answers have been given again, or marked.
Json count_superseded(const Request& request) {
  int64_t count = 0;
  for (const auto& [first, last] : answer_ranges(request.fields, kLargestId)) {
    count += request.store.database.number(
        "SELECT count(*) FROM answers WHERE last_sequence BETWEEN ? AND ? AND sequence"
        " AND (current != id OR undone)",
        first, last);
  }
  if (!flag(request.fields, "amended")) return {{"count", count}};
  for (auto row = request.store.database.query(
           "SELECT first_sequence AS first, last_sequence AS last, m.site, m.sample, m.note"
           " FROM amendments m CROSS JOIN answers a ON a.spot = m.spot WHERE is_spot"
           " AND coalesce(m.site, m.sample, m.note) IS NOT NULL ORDER BY 1");
       row.next();) {
    request.data += to_text(row.object()) + '\n';
  }
  return {{"count", count}};
}

}  // namespace libsadapt
