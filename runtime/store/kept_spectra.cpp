#include "store/kept_spectra.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "store/log.h"

namespace libsadapt {
namespace {

constexpr uint32_t kShotsFormat = 2, kIsAxis = 1, kSaturated = 2;
constexpr uint32_t kLargestOrigin = 1 << 16;
constexpr uint64_t kShotsFileBytes = 8 << 20, kWriteAheadBytes = 256 << 10;
constexpr char kShotsSuffix[] = ".shots";

// Then come the origin, and the counts or the wavelengths.
struct Header {
  // Of the rest of the header, and the origin.
  char check[kHashDigits];
  uint32_t format, flags, channels, origin_bytes;
  int64_t number, spot, position;
  char model[kHashDigits], hash[kHashDigits];

  uint64_t data_bytes() const { return channels * (flags & kIsAxis ? 8ull : 4ull); }
  uint64_t total_bytes() const { return sizeof(Header) + origin_bytes + data_bytes(); }
  std::string_view data_hash() const { return {hash, kHashDigits}; }
  std::string checked(std::string_view origin) const {
    const char* bytes = reinterpret_cast<const char*>(this);
    return std::string(bytes + kHashDigits, sizeof(Header) - kHashDigits).append(origin);
  }
};
static_assert(sizeof(Header) == 88);

std::string encode(Header header, std::string_view origin, std::string_view hash) {
  header.format = kShotsFormat;
  header.origin_bytes = origin.size();
  hash.copy(header.hash, kHashDigits);
  const std::string checked = header.checked(origin);
  return xxh64(checked) + checked;
}

// False at the file's end, and where it is torn or damaged.
bool read_header(const File& file, uint64_t size, uint64_t offset, Header& header,
                 std::string& origin) {
  if (offset + sizeof header > size) return false;
  file.read_at(offset, &header, sizeof header);
  if (header.origin_bytes > kLargestOrigin || header.channels > kMostChannels ||
      offset + header.total_bytes() > size) {
    return false;
  }
  origin = file.read_at(offset + sizeof header, header.origin_bytes);
  if (xxh64(header.checked(origin)) != std::string_view(header.check, kHashDigits)) return false;
  require(header.format <= kShotsFormat, "the kept spectra are from a newer release");
  return header.number >= 0 && header.number < INT64_MAX / 2;
}

// A spectrum is of use even without its origin.
void mend_origin(std::string& origin) {
  try {
    Json fields = parse_object(origin);
    const size_t before = fields.size();
    drop_malformed_fields(fields);
    if (fields.size() < before) origin = to_text(fields);
  } catch (const Error&) {
    origin = "{}";
  }
}

}  // namespace

KeptSpectra::KeptSpectra(std::string folder, uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {
  if (folder_.empty()) return;
  make_folder(folder_);
  for (const std::string& name : list_folder(folder_, kShotsSuffix)) {
    const int64_t first = number_of(name);
    if (first > 0) segments_[first] = File::for_reading(folder_ + "/" + name).size();
  }
}

std::string KeptSpectra::path(int64_t first) const {
  return folder_ + "/" + numbered(first) + kShotsSuffix;
}

void KeptSpectra::recover(std::optional<int64_t> number) {
  open_.reset();
  written_axis_.reset();
  cursor_ = {};
  unsynced_ = appendable_ = false;
  last_ = number.value_or(0);
  while (number && !segments_.empty() && segments_.rbegin()->first > *number) {
    remove_tree(path(segments_.rbegin()->first));
    segments_.erase(std::prev(segments_.end()));
  }
  if (segments_.empty()) return;
  auto& [first, size] = *segments_.rbegin();
  const File file(path(first), O_RDWR);
  size = file.size();
  Header header;
  std::string origin;
  int64_t found = first - 1;
  uint64_t end = 0, axis_offset = 0;
  for (; read_header(file, size, end, header, origin); end += header.total_bytes()) {
    if (number && (found >= *number || header.number > *number)) break;
    if (header.flags & kIsAxis) {
      axis_offset = end;
    } else {
      found = header.number;
    }
  }
  last_ = std::max({last_, found, first});
  // Beyond a damaged header there may be answered shots, which stay where they are.
  const bool damaged = end < size && !read_header(file, size, end, header, origin);
  if (!number || (damaged && found < *number)) return;
  file.truncate(size = end);
  appendable_ = true;
  if (!read_header(file, size, axis_offset, header, origin) || !(header.flags & kIsAxis)) return;
  written_axis_ = std::make_shared<Axis>(
      file.read_at(axis_offset + sizeof header + origin.size(), header.data_bytes()));
}

uint64_t KeptSpectra::bytes() const {
  uint64_t total = 0;
  for (const auto& [first, size] : segments_) total += size;
  return total;
}

bool KeptSpectra::drop_oldest_through(int64_t number) {
  if (segments_.size() < 2 || std::next(segments_.begin())->first - 1 > number) return false;
  remove_tree(path(segments_.begin()->first));
  segments_.erase(segments_.begin());
  return true;
}

void KeptSpectra::add(RecordedShot& shot, const std::string& model) {
  shot.number = last_ + 1;
  if (shot.spot == 0) shot.spot = shot.number;
  if (!folder_.empty()) {
    shot.hash = xxh64(shot.bytes());
    append(shot, model);
  }
  ++last_;
}

void KeptSpectra::append(const RecordedShot& shot, const std::string& model) {
  const uint64_t full = std::min(kShotsFileBytes, limit_bytes_ / 8);
  if (!appendable_ || segments_.rbegin()->second >= full) {
    sync();
    while (bytes() + full > limit_bytes_ && drop_oldest_through(expendable)) continue;
    open_.emplace(path(shot.number), O_WRONLY | O_CREAT | O_TRUNC);
    segments_[shot.number] = 0;
    sync_folder(folder_);
    written_axis_.reset();
    appendable_ = true;
  }
  auto& [first, size] = *segments_.rbegin();
  if (!open_) open_.emplace(path(first), O_WRONLY);
  unsynced_ = true;
  const auto write = [&, &size = size](const std::string& head, std::string_view data) {
    open_->write_at(size, head);
    open_->write_at(size + head.size(), data);
    size += head.size() + data.size();
  };
  Header header{};
  header.channels = shot.axis->channels();
  const std::string_view axis = shot.axis->bytes();
  if (written_axis_ != shot.axis && !(written_axis_ && written_axis_->bytes() == axis)) {
    header.flags = kIsAxis;
    write(encode(header, "", xxh64(axis)), axis);
  }
  written_axis_ = shot.axis;
  header.flags = shot.shot.saturated ? kSaturated : 0;
  header.number = shot.number;
  header.spot = shot.spot;
  header.position = shot.shot.position;
  model.copy(header.model, kHashDigits);
  write(encode(header, shot.origin, shot.hash), shot.bytes());
  // The flash works while the next shots are answered. A last part of a page would be written
  // twice.
  const uint64_t whole = size / kWriteAheadBytes * kWriteAheadBytes;
  if (whole > size - header.total_bytes()) {
    sync_file_range(open_->descriptor(), 0, whole, SYNC_FILE_RANGE_WRITE);
  }
}

void KeptSpectra::sync() {
  if (unsynced_) open_->sync();
  unsynced_ = false;
}

KeptSpectra::Reader KeptSpectra::read(int64_t first, int64_t last, bool with_counts) {
  auto segment = segments_.upper_bound(first);
  if (segment != segments_.begin()) --segment;
  return {{}, *this, first, last, with_counts, segment};
}

bool KeptSpectra::Reader::next() {
  Cursor& cursor = kept.cursor_;
  Header header;
  // Empty if they are damaged.
  const auto read_data = [&] {
    data.resize(header.data_bytes() / sizeof(float));
    file->read_at(cursor.offset - header.data_bytes(), data.data(), header.data_bytes());
    return xxh64(bytes_of(data)) == header.data_hash() ? bytes_of(data) : "";
  };
  for (; segment != kept.segments_.end() && segment->first <= last; ++segment, file.reset()) {
    if (!file) {
      if (cursor.segment != segment->first || cursor.number >= first) cursor = {segment->first};
      file.emplace(File::for_reading(kept.path(segment->first)));
    }
    while (read_header(*file, segment->second, cursor.offset, header, origin)) {
      if (header.number > last) return false;
      cursor.offset += header.total_bytes();
      if (header.flags & kIsAxis) {
        cursor.axis = std::make_shared<Axis>(read_data());
        continue;
      }
      number = cursor.number = header.number;
      axis = cursor.axis;
      if (number < first || !axis || header.channels != axis->channels()) continue;
      if (header.channels == 0 || (with_counts && read_data().empty())) continue;
      if (with_counts) mend_origin(origin);
      counts = with_counts ? data.data() : nullptr;
      shot = {static_cast<int>(header.position), (header.flags & kSaturated) != 0};
      spot = header.spot;
      hash = header.data_hash();
      model.assign(header.model, kHashDigits);
      return true;
    }
  }
  return false;
}

}  // namespace libsadapt
