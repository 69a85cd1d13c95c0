#include "service/inbox.h"

#include <sys/stat.h>

#include <ctime>
#include <utility>

#include "service/service.h"

namespace libsadapt {
namespace {

constexpr char kSuffix[] = ".libs";
constexpr size_t kShotsInSlice = 64;
// In place of the number of its shots that are done: the file need not be read again.
constexpr int64_t kAllDone = INT32_MAX;
constexpr time_t kWritingSeconds = 30;

// False if it has gone, or is still being written. Whatever else is wrong with it, such as being a
// link to nothing, it must be taken and refused, and not left waiting.
bool is_ready(const std::string& path) {
  struct stat facts;
  if (lstat(path.c_str(), &facts) != 0) return false;
  return !ShotFile::unfinished(path) || stat(path.c_str(), &facts) != 0 ||
         std::abs(std::time(nullptr) - facts.st_mtime) >= kWritingSeconds;
}

}  // namespace

Inbox::Inbox(Service& service)
    : service_(service), database_(service.store.database), folder_(service.options.inbox) {
  make_folder(folder_ + "/.taken");
  recover();
  service.store.before_commit = [this] { secure_taken(); };
}

Inbox::~Inbox() { service_.store.before_commit = nullptr; }

void Inbox::secure_taken() {
  if (!taken_ || taken_->secured) return;
  // The move must outlast a power cut before any answer does. A journalling file system has just
  // stored it with the spectra, so this costs little. On f2fs the checkpoint before a commit does.
  if (!share_flash_cache(folder_, service_.store.folder)) sync_folder(taken_folder(taken_->id));
  // A file that is answered in one go is never read again, and may never reach the flash.
  if (taken_->file && progress() < kAllDone) File::for_reading(taken_path()).sync();
  taken_->secured = taken_->file.has_value();
}

void Inbox::recover() {
  for (const std::string& number : list_folder(folder_ + "/.taken")) {
    const int64_t id = number_of(number);
    if (id < 1 || number != numbered(id)) continue;
    const std::vector<std::string> names = list_folder(taken_folder(id));
    // An older one was finished, and a power cut undid its removal.
    if (!names.empty() && id >= database_.get("inbox_taken")) {
      taken_.emplace(Taken{id, names[0]});
      return;
    }
    remove_tree(taken_folder(id));
  }
}

size_t Inbox::waiting() const { return list_folder(folder_, kSuffix).size() + taken_.has_value(); }

size_t Inbox::refused() const {
  return exists(folder_ + "/refused") ? list_folder(folder_ + "/refused").size() : 0;
}

bool Inbox::work() {
  if (!taken_ && !take_next()) return false;
  answer_some();
  return true;
}

void Inbox::settle() {
  while (taken_) answer_some();
}

bool Inbox::take_next() {
  for (bool listed = false;;) {
    if (queue_.empty() && !std::exchange(listed, true)) {
      for (std::string& name : list_folder(folder_, kSuffix)) queue_.push_back(std::move(name));
    }
    if (queue_.empty()) return false;
    service_.store.require_room();
    const std::string name = queue_.front(), path = folder_ + "/" + name;
    queue_.pop_front();
    if (!is_ready(path)) continue;
    const int64_t id = std::max(service_.store.log.next_id(), database_.get("inbox_taken") + 1);
    if (mkdir(taken_folder(id).c_str(), 0755) != 0 && errno != EEXIST) throw_errno(folder_);
    rename_file(path, taken_folder(id) + "/" + name);
    taken_.emplace(Taken{id, name});
    return true;
  }
}

int64_t Inbox::progress(const char* key) const {
  return database_.get("inbox_taken") == taken_->id ? database_.get(key) : 0;
}

void Inbox::note_progress(size_t done, int64_t refusal) {
  database_.set("inbox_taken", taken_->id);
  database_.set("inbox_done", done);
  database_.set("inbox_refused", refusal);
}

bool Inbox::open_taken() {
  if (const int64_t refusal = progress("inbox_refused")) {
    set_aside(refusal);
    return false;
  }
  if (progress() == kAllDone) {
    release();
    return false;
  }
  try {
    taken_->file.emplace(taken_path(), last_axis_);
    taken_->file->axis()->onto(service_.model.front_end());
  } catch (const std::exception& error) {
    refuse(error.what());
    return false;
  }
  last_axis_ = taken_->file->axis();
  return true;
}

void Inbox::answer_some() {
  if (!taken_->file && !open_taken()) return;
  ShotFile& file = *taken_->file;
  size_t row = std::min<size_t>(progress(), file.rows());
  if (row < file.rows()) service_.store.require_room();
  note_progress(row);
  const bool per_spot = service_.model.front_end().per_spot();
  const size_t end = std::min(file.rows(), row + kShotsInSlice);
  try {
    for (; row < end || (per_spot && !file.begins_spot(row)); ++row) {
      RecordedShot shot = file.read(row);
      // This may commit, so it comes before the shot counts as done.
      if (file.begins_spot(row) || !service_.pipeline.can_continue(shot, per_spot)) {
        service_.close_spot();
      }
      database_.set("inbox_done", row + 1);
      service_.take(std::move(shot), {per_spot, file.begins_spot(row + 1)});
    }
  } catch (const Error&) {
    // It may have changed since it was opened, and is judged again.
    taken_->file.reset();
    throw;
  }
  const bool whole = row == file.rows();
  if (whole) database_.set("inbox_done", kAllDone);
  service_.pipeline.commit();
  if (whole) release();
}

void Inbox::refuse(const std::string& why) {
  Json entry = taken_->file ? taken_->file->origin().of(0) : Json{{"source", taken_->name}};
  taken_->file.reset();
  service_.close_spot();
  entry.update(
      {{"index", progress()}, {"status", "refused"}, {"warning", "refused"}, {"error", why}});
  const int64_t sequence = service_.learnt.log("refusal", std::move(entry))["sequence"];
  note_progress(progress(), sequence);
  service_.pipeline.commit();
  set_aside(sequence);
}

void Inbox::set_aside(int64_t sequence) {
  const std::string refused = folder_ + "/refused/" + numbered(sequence);
  make_folder(refused);
  rename_file(taken_path(), refused + "/" + taken_->name);
  sync_folder(refused);
  release();
}

void Inbox::release() {
  remove_tree(taken_folder(taken_->id));
  taken_.reset();
  recover();
}

}  // namespace libsadapt
