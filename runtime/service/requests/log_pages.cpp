#include "service/requests/log_pages.h"

#include <algorithm>

#include "base/xxh64.h"
#include "store/search.h"

namespace libsadapt {
namespace {

constexpr size_t kMostEntries = 1000;

// A saturated shot has no warning of its own, and is shown with one.
const std::string kWarned = "(warning != '' OR status != 'ok' OR undone IN (1, 2))";
// The words of a spot's row. That of a bad shot or an unfamiliar one names no material.
const std::string kShown = R"(printf('%s %s %s %s %s %s %s', source, a.name,
    coalesce(m.sample, a.sample), coalesce(m.site, a.site), f.name, m.note,
    CASE WHEN status NOT IN ('ok', 'saturated') THEN titles_of(status) ELSE printf('%s%s',
      titles_of(printf('%s %s %s', status, warning, iif(undone IN (1, 2), 'undone', ''))),
      iif(instr(warning, 'novel'), '', label)) END))";

// Returns false once the page is full.
using Put = std::function<bool(const Json& entry)>;

struct Filter {
  explicit Filter(const Json& request)
      : warned(flag(request, "warned")),
        answered(flag(request, "answered")),
        words(words_of(request.contains("search") ? text(request, "search") : "")),
        spot(count_or(request, "spot", 0)) {
    const int64_t before = count_or(request, "before", 0);
    range = {0, before ? before : INT64_MAX, request.contains("before")};
    if (!range.backward || request.contains("after")) {
      range.after = integer(request, "after", 0, INT64_MAX - 1);
    }
  }

  bool warned, answered;
  std::vector<std::string> words;
  int64_t spot;
  Log::Range range;
};

void add_spectra_and_label(Store& store, const AnswerRow& row, Json& entry) {
  if (row.label_id) entry.update({{"given_label", row.given_label}, {"label_id", row.label_id}});
  if (row.first_shot == 0) return;
  entry["has_spectra"] = row.first_shot >= store.kept.first() && row.first_shot <= row.last_shot;
}

std::string fitting(const Filter& filter) {
  return (filter.spot ? "a.spot = ?1 AND +a.id > ?2 AND +a.id < ?3" : "a.id > ?2 AND a.id < ?3") +
         (" AND is_spot AND (NOT ?4 OR " + kWarned + ") AND (NOT ?5 OR status != 'refused')") +
         " AND (?6 = '[]' OR NOT EXISTS (SELECT 1 FROM json_each(?6) WHERE NOT instr(folded(" +
         kShown + "), value)))";
}

Json count_spots(Store& store, const Filter& filter) {
  int64_t spots = 0, refused = 0, warned = 0;
  Json materials = Json::object();
  for (auto row = store.database.query(
           "SELECT status = 'refused', " + kWarned +
               ", label, count(*) FROM answers a LEFT JOIN amendments m ON m.spot = a.spot"
               " LEFT JOIN facts f ON f.id = label_id WHERE " +
               fitting(filter) + " GROUP BY 1, 2, 3",
           filter.spot, filter.range.after, filter.range.before, filter.warned, filter.answered,
           to_text(filter.words));
       row.next();) {
    (row.number(0) ? refused : spots) += row.number(3);
    if (!row.number(0) && row.number(1)) warned += row.number(3);
    if (!row.number(1) && !row.is_null(2)) materials[row.text(2)] = row.number(3);
  }
  return {{"spots", spots}, {"refused", refused}, {"warned", warned}, {"materials", materials}};
}

void put_spots(Store& store, const Filter& filter, const Put& put) {
  const std::string clause =
      fitting(filter) + " ORDER BY a.id" + (filter.range.backward ? " DESC" : "");
  const auto take = [&](const AnswerRow& row) {
    Json entry = store.history.entry(row, History::kFirst);
    if (entry.is_null()) return true;
    if (row.current != row.id) {
      Json revision = store.history.entry(row, History::kCurrent);
      if (!revision.is_null()) entry["revision"] = std::move(revision);
    }
    entry["notes"] = Json::parse(row.notes.empty() ? "[]" : row.notes, nullptr, false);
    if (!entry["notes"].is_array()) entry["notes"] = Json::array({row.note});
    add_spectra_and_label(store, row, entry);
    return put(entry);
  };
  store.history.for_each(clause, take, filter.spot, filter.range.after, filter.range.before,
                         filter.warned, filter.answered, to_text(filter.words));
}

bool mentions(const Json& entry, const std::vector<std::string>& words) {
  std::string all;
  for (const char* key : {"source", "name", "sample", "site", "label", "given_label", "text"}) {
    all += entry.value(key, "") + '\n';
  }
  all = folded(all);
  return std::all_of(words.begin(), words.end(),
                     [&](auto& word) { return all.find(word) != all.npos; });
}

// As they were stored.
void put_entries(Store& store, const std::vector<std::string>& kinds, Filter filter,
                 const Put& put) {
  if (filter.spot) {
    auto ids = store.database.query("SELECT min(id), max(changed) FROM answers WHERE spot = ?",
                                    filter.spot);
    ids.next();
    filter.range.after = std::max(filter.range.after, ids.number(0) - 1);
    filter.range.before = std::min(filter.range.before, ids.number(1) + 1);
    if (std::all_of(kinds.begin(), kinds.end(), [](auto& kind) { return kind == "answer"; })) {
      const char* last = "SELECT max(id) + 1 FROM answers WHERE spot = ?";
      filter.range.before = std::min(filter.range.before, store.database.number(last, filter.spot));
    }
  }
  store.log.for_each(kinds, filter.range, [&](Json& entry) {
    if (filter.spot && entry.value("spot", Json()) != filter.spot) return true;
    if (filter.warned && entry.value("warning", "").empty()) return true;
    if (const auto row = store.history.find(entry.value("revises", entry["id"]))) {
      add_spectra_and_label(store, *row, entry);
    }
    return (!filter.words.empty() && !mentions(entry, filter.words)) || put(entry);
  });
}

// Unparsed, which is several times quicker: a report reads every answer.
void put_as_stored(Store& store, const Request& request, size_t left) {
  auto row = store.database.query(
      "SELECT entry, checksum FROM entries"
      " WHERE id > ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY id",
      integer(request.fields, "after", 0, INT64_MAX - 1), to_text(texts(request.fields, "kinds")));
  while (left > 0 && request.data.size() < kPageBytes && row.next()) {
    if (xxh64(row.bytes(0)) != row.bytes(1)) continue;
    request.data.append(row.bytes(0)).push_back('\n');
    --left;
  }
}

}  // namespace

Json log_page(Store& store, const Request& request) {
  const Json& fields = request.fields;
  if (flag(fields, "count")) return count_spots(store, Filter(fields));
  const bool by_sequence = !fields.contains("kinds") && !flag(fields, "spots");
  size_t left = integer(fields, "limit", 1, INT32_MAX);
  if (!by_sequence) left = std::min(left, kMostEntries);
  const Put put = [&](const Json& entry) {
    if (entry.is_null()) return true;
    request.data.append(to_text(entry)).push_back('\n');
    return --left > 0 && request.data.size() < kPageBytes;
  };

  if (flag(fields, "as_stored")) {
    put_as_stored(store, request, integer(fields, "limit", 1, INT32_MAX));
  } else if (by_sequence) {
    store.history.for_each(
        "last_sequence > ? AND sequence ORDER BY last_sequence",
        [&](const AnswerRow& row) { return put(store.log.entry(row.id)); },
        integer(fields, "after", 0, INT64_MAX - 1));
  } else if (flag(fields, "spots")) {
    put_spots(store, Filter(fields), put);
  } else {
    put_entries(store, texts(fields, "kinds"), Filter(fields), put);
  }
  const Log& log = store.log;
  return {{"log", log.device()}, {"last", log.last_sequence()}, {"last_id", log.last_id()}};
}

}  // namespace libsadapt
