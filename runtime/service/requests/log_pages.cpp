// The `log` request: a page of the log's entries, or of its spots, as lines of JSON.
#include "service/requests/request.h"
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

// A reply's data.
struct Page {
  bool has_room() const { return left > 0 && data.size() < kPageBytes; }
  void put(std::string_view line) { data.append(line).push_back('\n'), --left; }

  std::string& data;
  size_t left;
};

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
  for (auto row =
           store.database.query("SELECT status = 'refused', " + kWarned + ", label, count(*)" +
                                    History::kFrom + fitting(filter) + " GROUP BY 1, 2, 3",
                                filter.spot, filter.range.after, filter.range.before, filter.warned,
                                filter.answered, to_text(filter.words));
       row.next();) {
    (row.number(0) ? refused : spots) += row.number(3);
    if (!row.number(0) && row.number(1)) warned += row.number(3);
    if (!row.number(1) && !row.is_null(2)) materials[row.text(2)] = row.number(3);
  }
  return {{"spots", spots}, {"refused", refused}, {"warned", warned}, {"materials", materials}};
}

void put_spots(Store& store, const Filter& filter, Page& page) {
  const std::string clause =
      fitting(filter) + " ORDER BY a.id" + (filter.range.backward ? " DESC" : "");
  auto row = store.history.where(clause, filter.spot, filter.range.after, filter.range.before,
                                 filter.warned, filter.answered, to_text(filter.words));
  while (page.has_room() && row.next()) {
    Json entry = store.history.entry(row, History::kFirst);
    if (entry.is_null()) continue;
    if (row.current != row.id) {
      Json revision = store.history.entry(row, History::kCurrent);
      if (!revision.is_null()) entry["revision"] = std::move(revision);
    }
    entry["notes"] = Json::parse(row.notes.empty() ? "[]" : row.notes, nullptr, false);
    if (!entry["notes"].is_array()) entry["notes"] = Json::array({row.note});
    add_spectra_and_label(store, row, entry);
    page.put(to_text(entry));
  }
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

void put_entries(Store& store, const std::vector<std::string>& kinds, Filter filter, Page& page) {
  if (filter.spot) {
    // A spot's own answers end with its last row, and what is said of it with its last change.
    const bool own =
        std::all_of(kinds.begin(), kinds.end(), [](auto& kind) { return kind == "answer"; });
    auto ids = store.database.query(
        "SELECT min(id), max(iif(?, id, changed)) FROM answers WHERE spot = ?", own, filter.spot);
    ids.next();
    filter.range.after = std::max(filter.range.after, ids.number(0) - 1);
    filter.range.before = std::min(filter.range.before, ids.number(1) + 1);
  }
  for (auto each = store.log.entries(kinds, filter.range); page.has_room() && each.next();) {
    Json& entry = each.entry();
    if (filter.spot && entry.value("spot", Json()) != filter.spot) continue;
    if (filter.warned && entry.value("warning", "").empty()) continue;
    auto row = store.history.where("a.id = ?", int64_t(entry.value("revises", entry["id"])));
    if (row.next()) add_spectra_and_label(store, row, entry);
    if (filter.words.empty() || mentions(entry, filter.words)) page.put(to_text(entry));
  }
}

void put_as_stored(Log::Entries entries, Page& page) {
  while (page.has_room() && entries.next_line()) page.put(entries.line());
}

}  // namespace

Json log_page(const Request& request) {
  const Json& fields = request.fields;
  Store& store = request.store;
  if (flag(fields, "count")) return count_spots(store, Filter(fields));
  Page page{request.data, size_t(integer(fields, "limit", 1, INT32_MAX))};
  const auto after = [&] { return integer(fields, "after", 0, INT64_MAX - 1); };
  if (flag(fields, "as_stored")) {
    put_as_stored(store.log.entries(texts(fields, "kinds"), {after()}), page);
  } else if (flag(fields, "spots") || fields.contains("kinds")) {
    page.left = std::min(page.left, kMostEntries);
    flag(fields, "spots") ? put_spots(store, Filter(fields), page)
                          : put_entries(store, texts(fields, "kinds"), Filter(fields), page);
  } else {
    put_as_stored(
        {store.database.query("SELECT entry, checksum FROM answers JOIN entries USING (id)"
                              " WHERE last_sequence > ? AND sequence ORDER BY last_sequence",
                              after())},
        page);
  }
  const Log& log = store.log;
  return {{"log", log.device()}, {"last", log.last_sequence()}, {"last_id", log.last_id()}};
}

}  // namespace libsadapt
