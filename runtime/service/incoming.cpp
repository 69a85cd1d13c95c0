#include "service/incoming.h"

#include <set>

#include "base/error.h"

namespace libsadapt {
namespace {

constexpr size_t kLongestText = 4096;
const std::set<std::string> kTexts = {"source", "name", "sample", "site", "fired", "tag"};
const std::set<std::string> kNumbers = {"x", "y", "latitude", "longitude"};

void check(const std::string& key, const Json& value) {
  if (key == "index") {
    integer({{key, value}}, "index", 0, UINT32_MAX);
  } else if (kNumbers.count(key)) {
    if (!value.is_null()) number({{key, value}}, key.c_str());
  } else if (!kTexts.count(key)) {
    throw Error("an origin has no " + to_text(key.substr(0, 40)));
  } else if (!value.is_string() || to_text(value).size() > 2 * kLongestText ||
             value.get_ref<const std::string&>().size() > kLongestText) {
    throw Error(to_text(key) + " must be text, and is too long above 4,096 bytes");
  }
}

// An optional list of a whole number for each row. Left out, they are all `least`.
std::vector<int> for_each_row(const Json& fields, const char* key, size_t rows, int least,
                              int most) {
  std::vector<int> values(rows, least);
  if (!fields.contains(key)) return values;
  const Json& given = fields[key];
  if (!given.is_array() || given.size() != rows) {
    throw Error(to_text(key) + " must have a number for each row");
  }
  for (size_t row = 0; row < rows; ++row) {
    values[row] = integer({{key, given[row]}}, key, least, most);
  }
  return values;
}

constexpr uint32_t kFormat = 2, kMostShots = 100'000, kLargestOrigin = 8 << 20;
constexpr uint32_t kOneSpot = 1, kHasSource = 2, kHasMarks = 4, kHasOrigin = 8;

struct Header {
  char magic[8];
  uint32_t format, flags, channels, shots;
};
static_assert(sizeof(Header) == 24);

struct Source {
  uint32_t first_index;
  char name[1020];
};

struct Unfinished : Error {
  Unfinished() : Error("it is shorter than its header says") {}
};

// Where an inbox file's parts lie. Throws unless they fill it.
struct Layout {
  explicit Layout(const File& file) {
    const uint64_t size = file.size();
    if (size < sizeof header) throw Unfinished();
    file.read_at(0, &header, sizeof header);
    require(std::string_view(header.magic, sizeof header.magic) == "LIBSSHOT",
            "it does not begin with LIBSSHOT");
    require(header.format >= 1 && header.format <= kFormat &&
                header.flags < (header.format == 1 ? kHasOrigin : 2 * kHasOrigin),
            "it is in a newer format");
    require(header.channels >= 2 && header.channels <= kMostChannels,
            "it must have from 2 to 524,288 channels");
    require(header.shots >= 1 && header.shots <= kMostShots,
            "it must have from 1 to 100,000 shots");
    rows_end = sizeof header + header.channels * (sizeof(double) + header.shots * sizeof(float));
    marks_end = rows_end + has(kHasMarks) * header.shots;
    const uint64_t source_end = marks_end + has(kHasSource) * sizeof(Source);
    json_start = source_end + has(kHasOrigin) * sizeof json_bytes;
    if (size < json_start) throw Unfinished();
    if (has(kHasOrigin)) file.read_at(source_end, &json_bytes, sizeof json_bytes);
    require(json_bytes <= kLargestOrigin, "its origin is larger than 8 MiB");
    if (size < json_start + json_bytes) throw Unfinished();
    require(size == json_start + json_bytes, "it is longer than its header says");
  }

  bool has(uint32_t flag) const { return header.flags & flag; }

  Header header;
  uint64_t rows_end, marks_end, json_start;
  uint32_t json_bytes = 0;
};

}  // namespace

Origin::Origin(Json fields, size_t rows) : fields_(std::move(fields)) {
  require(fields_.is_object(), "an origin must be a JSON object");
  for (const auto& [key, value] : fields_.items()) {
    if (!value.is_array()) {
      check(key, value);
      continue;
    }
    if (value.size() != rows)
      throw Error(to_text(key.substr(0, 40)) + " must have one for each row");
    for (const Json& each : value) check(key, each);
  }
}

Json Origin::of(size_t row) const {
  Json origin = {{"source", ""}, {"index", row}};
  for (const auto& [key, value] : fields_.items()) {
    const Json& own = value.is_array() ? value[row] : value;
    if (key == "index" && !value.is_array()) {
      origin[key] = value.get<uint64_t>() + row;
    } else if (!own.is_null() && own != "") {
      origin[key] = own;
    }
  }
  return origin;
}

std::vector<Shot> shots_of(const Json& fields, size_t rows) {
  const std::vector<int> position = for_each_row(fields, "shots", rows, -1, INT32_MAX);
  const std::vector<int> saturated = for_each_row(fields, "saturated", rows, 0, 1);
  std::vector<Shot> shots(rows);
  for (size_t row = 0; row < rows; ++row) shots[row] = {position[row], saturated[row] == 1};
  return shots;
}

bool ShotFile::unfinished(const std::string& path) {
  try {
    Layout{File::for_reading(path)};
    return false;
  } catch (const Error& error) {
    return dynamic_cast<const Unfinished*>(&error);
  }
}

ShotFile::ShotFile(const std::string& path, std::shared_ptr<Axis> likely_axis)
    : file_(File::for_reading(path)), axis_(std::move(likely_axis)) {
  const Layout layout(file_);
  const auto& [header, rows_end, marks_end, json_start, json_bytes] = layout;
  const std::string wavelength = file_.read_at(sizeof header, header.channels * sizeof(double));
  if (!axis_ || axis_->bytes() != wavelength) axis_ = std::make_shared<Axis>(wavelength);
  counts_.resize(header.channels);

  Json origin = {{"source", path.substr(path.rfind('/') + 1)}};
  if (layout.has(kHasSource)) {
    Source source;
    file_.read_at(marks_end, &source, sizeof source);
    if (source.name[0])
      origin["source"] = std::string(source.name, strnlen(source.name, sizeof source.name));
    origin["index"] = source.first_index;
  }
  if (layout.has(kHasOrigin)) origin.update(parse_object(file_.read_at(json_start, json_bytes)));
  shots_ = shots_of(origin, header.shots);
  const bool counted = !origin.erase("shots") && layout.has(kOneSpot);
  origin_.emplace(std::move(origin), header.shots);
  const std::string marks = file_.read_at(rows_end, marks_end - rows_end);
  for (size_t row = 0; row < rows(); ++row) {
    if (counted) shots_[row].position = row;
    shots_[row].saturated = layout.has(kHasMarks) && marks[row];
  }
}

RecordedShot ShotFile::read(size_t row) {
  const uint64_t offset = sizeof(Header) + counts_.size() * (sizeof(double) + row * sizeof(float));
  file_.read_at(offset, counts_.data(), counts_.size() * sizeof(float));
  return {axis_, counts_.data(), shots_[row], to_text(origin_->of(row))};
}

}  // namespace libsadapt
