#include "model/columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "base/json.h"

namespace libsadapt {
namespace {

// The second and third likeliest classes, or -1.
std::array<int, 2> runners_up(const Answer& answer) {
  std::array<int, 2> places{-1, -1};
  const Floats& probability = answer.probabilities;
  for (int k = 0; answer.label >= 0 && k < int(probability.size()); ++k) {
    if (k == answer.label) continue;
    if (places[0] < 0 || probability[k] > probability[places[0]]) {
      places = {k, places[0]};
    } else if (places[1] < 0 || probability[k] > probability[places[1]]) {
      places[1] = k;
    }
  }
  return places;
}

// What the columns are read from.
struct Given {
  const Answer& answer;
  Tally tally;
  std::array<int, 2> next = runners_up(answer);

  Given(const Answer& answer, const Tally* spot)
      : answer(answer), tally(spot ? *spot : Tally{1, trainable(answer.status), NAN}) {}
  float probability(int place) const { return place < 0 ? NAN : answer.probabilities[place]; }
};

enum Form { kWhole, kReal, kFlag, kStatus, kClass, kWarningBits };

struct Column {
  std::string_view name;
  Form form;
  uint32_t needs;
  double (*value)(const Given&);
};

#define READ(expression) [](const Given& given) { return double(expression); }

// A new column goes at the end.
const Column kColumns[] = {
    {"status", kStatus, kAlways, READ(int(given.answer.status))},
    {"generation", kWhole, kAlways, READ(given.answer.generation)},
    {"label", kClass, kClasses, READ(given.answer.label)},
    {"confidence", kReal, kClasses, READ(given.answer.confidence)},
    {"novelty", kReal, kDensity, READ(given.answer.novelty)},
    {"novel", kFlag, kDensity, READ(given.answer.novel)},
    {"warning", kWarningBits, kAlways, READ(given.answer.warnings)},
    {"label2", kClass, kClasses, READ(given.next[0])},
    {"confidence2", kReal, kClasses, READ(given.probability(given.next[0]))},
    {"label3", kClass, kClasses, READ(given.next[1])},
    {"confidence3", kReal, kClasses, READ(given.probability(given.next[1]))},
    {"good_shots", kWhole, kSpot, READ(given.tally.good_shots)},
    {"shots", kWhole, kSpot, READ(given.tally.shots)},
    {"agreement", kReal, kSpot, READ(given.tally.agreement)},
};

// In the order of `OxideRow`. The log and the CSV have those with an ending for their heading.
const std::pair<const char*, const char*> kAnalyteColumns[] = {
    {"content", ""},           {"low", "_low"},          {"high", "_high"},
    {"model_spread", nullptr}, {"data_spread", nullptr},
};
static_assert(std::size(kAnalyteColumns) == kOxideRows);

// The analytes stand beside one column, and in a row their marks follow another.
constexpr std::string_view kBesideAnalytes = "warning", kBeforeMarks = "shots";

uint32_t parts_of(Model& model) {
  return (model.classifier() ? kClasses : kAlways) |
         (model.bundle().has("density") ? kDensity : kAlways);
}

Json value_of(const Column& column, const Given& given) {
  const double value = column.value(given);
  switch (column.form) {
    case kWhole:
      return int64_t(value);
    case kFlag:
      return value != 0;
    case kStatus:
      return kStatusNames[int(value)];
    case kClass:
      return value < 0 ? Json() : Json((*given.answer.classes)[size_t(value)]);
    case kWarningBits:
      return warning_text(value);
    case kReal:
      break;
  }
  return rounded(value);
}

template <typename Visit>
void for_each_analyte_heading(const std::string& analyte, Visit visit) {
  for (const auto& [key, ending] : kAnalyteColumns) {
    if (ending) visit(key, analyte + ending);
  }
  visit("mark", analyte + "_mark");
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

}  // namespace

void AnswerShape::include(Model& model) {
  has |= parts_of(model);
  for (const std::string& name : model.oxides()) add_once(analytes, name);
}

void AnswerShape::include(const Json& entry) {
  for (const Column& column : kColumns) {
    if (entry.contains(column.name)) has |= column.needs;
  }
  for (const Json& each : entry.value("oxides", Json::array())) {
    add_once(analytes, text(each, "name"));
  }
}

std::vector<std::string> AnswerShape::headings() const {
  std::vector<std::string> names;
  for (const Column& column : kColumns) {
    if (!(column.needs & (kSpot | ~has))) names.emplace_back(column.name);
    if (column.name != kBesideAnalytes) continue;
    for (const std::string& analyte : analytes) {
      for_each_analyte_heading(analyte, [&](auto, auto heading) { names.push_back(heading); });
    }
  }
  return names;
}

std::vector<std::string> AnswerShape::spot_headings() {
  std::vector<std::string> names;
  for (const Column& column : kColumns) {
    if (column.needs & kSpot) names.emplace_back(column.name);
  }
  return names;
}

void add_to_entry(Model& model, const Answer& answer, const Tally* tally, Json& entry) {
  const Given given(answer, tally);
  const bool answered = answerable(answer.status);
  const uint32_t has = (answered ? parts_of(model) : kAlways) | (tally ? kSpot : kAlways);
  for (const Column& column : kColumns) {
    if (column.needs & ~has) continue;
    if (Json value = value_of(column, given); !value.is_null()) {
      entry[column.name] = std::move(value);
    }
  }
  const size_t count = answered ? model.oxides().size() : 0;
  if (count > 0) entry["level"] = model.bundle().settings("composition").value("level", Json());
  for (size_t k = 0; k < count; ++k) {
    Json& analyte = entry["oxides"].emplace_back();
    analyte["name"] = model.oxides()[k];
    analyte["mark"] = kMarks[int(answer.marks[k])].name;
    if (answer.marks[k] == Mark::kBelowDetection) {
      analyte["limit"] = rounded(model.composition()->limits(k).detection);
    }
    for (size_t row = 0; row < kOxideRows; ++row) {
      const auto& [key, ending] = kAnalyteColumns[row];
      if (ending) analyte[key] = rounded(answer.oxides[row * count + k]);
    }
  }
}

void spread_analytes(Json& entry) {
  for (Json& analyte : Json(std::move(entry["oxides"]))) {
    for_each_analyte_heading(text(analyte, "name"), [&](const char* key, auto heading) {
      entry[heading] = std::move(analyte[key]);
    });
  }
}

void append_row(const Answer& answer, const Tally* tally, bool whole, std::string& row) {
  const Given given(answer, tally);
  const auto put = [&](float value) { row.append(reinterpret_cast<char*>(&value), sizeof value); };
  for (const Column& column : kColumns) {
    if (column.name == kBesideAnalytes)
      std::for_each(answer.oxides.begin(), answer.oxides.end(), put);
    put(column.value(given));
    if (column.name != kBeforeMarks) continue;
    for (Mark mark : answer.marks) put(int(mark));
    if (!whole) break;
  }
}

std::vector<std::string> row_names(const std::vector<std::string>& analytes, bool whole) {
  std::vector<std::string> names;
  const auto for_each_analyte = [&](const std::string& key) {
    for (const std::string& analyte : analytes) names.push_back(key + ":" + analyte);
  };
  for (const Column& column : kColumns) {
    if (column.name == kBesideAnalytes) {
      for (const auto& [key, ending] : kAnalyteColumns) for_each_analyte(key);
    }
    names.emplace_back(column.name);
    if (column.name != kBeforeMarks) continue;
    for_each_analyte("mark");
    if (!whole) break;
  }
  return names;
}

Json vocabulary() {
  Json words = {{"statuses", kStatusNames}};
  const auto add = [&](const char* list, const auto& table, bool numbered) {
    for (const auto& [name, title, advice] : table) {
      if (numbered) words[list].push_back(name);
      words["wording"][list].push_back({{"name", name}, {"title", title}, {"advice", advice}});
    }
  };
  add("warnings", kWarnings, true);
  add("warnings", kOtherWarnings, false);
  add("marks", kMarks, true);
  return words;
}

std::string warning_text(uint32_t warnings) {
  std::string text;
  for (size_t bit = 0; bit < std::size(kWarnings); ++bit) {
    if (warnings >> bit & 1) text.append(text.empty() ? "" : " ").append(kWarnings[bit].name);
  }
  return text;
}

uint32_t warning_bits(const std::string& text) {
  uint32_t bits = 0;
  for (size_t bit = 0; bit < std::size(kWarnings); ++bit) {
    const std::string word = " " + std::string(kWarnings[bit].name) + " ";
    if ((" " + text + " ").find(word) != text.npos) bits |= 1 << bit;
  }
  return bits;
}

Json rounded(float value) {
  if (!std::isfinite(value)) return nullptr;
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.6g", value);
  return std::strtod(digits, nullptr);
}

}  // namespace libsadapt
