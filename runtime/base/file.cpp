#include "base/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <utility>

#include "base/error.h"

namespace libsadapt {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNumberDigits = 12;

bool is_on_f2fs(const std::string& path) {
  struct statfs found;
  return statfs(path.c_str(), &found) == 0 && found.f_type == F2FS_SUPER_MAGIC;
}

}  // namespace

File File::for_reading(const std::string& path) {
  File file(path, O_RDONLY | O_NONBLOCK);
  struct stat facts;
  if (fstat(file.descriptor(), &facts) != 0) throw_errno(path);
  if (!S_ISREG(facts.st_mode)) throw Error(path + ": not a regular file");
  return file;
}

File::File(const std::string& path, int flags)
    : path_(path), descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0644)) {
  if (descriptor_ < 0) throw_errno(path);
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

uint64_t File::size() const {
  struct stat facts;
  if (fstat(descriptor_, &facts) != 0) throw_errno(path_);
  return facts.st_size;
}

void File::read_at(uint64_t offset, void* to, size_t size) const {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) throw_errno(path_);
  if (read_up_to(descriptor_, to, size) != size) throw Error(path_ + ": ends too soon");
}

std::string File::read_at(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  read_at(offset, bytes.data(), size);
  return bytes;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) throw_errno(path_);
  write_all(descriptor_, bytes, path_);
}

void File::truncate(uint64_t size) const {
  if (ftruncate(descriptor_, size) != 0) throw_errno(path_);
}

void File::sync() const {
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_errno(path_);
}

MappedFile::MappedFile(const std::string& path) {
  const File file = File::for_reading(path);
  size_ = file.size();
  data_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (data_ == MAP_FAILED) throw_errno(path);
}

MappedFile::~MappedFile() { munmap(data_, size_); }

void MappedFile::release() const { madvise(data_, size_, MADV_DONTNEED); }

size_t read_up_to(int descriptor, void* to, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = read(descriptor, static_cast<char*>(to) + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_errno("reading");
    if (count > 0) done += count;
  }
  return done;
}

void write_all(int descriptor, std::string_view bytes, const std::string& subject) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_errno(subject);
    if (count > 0) bytes.remove_prefix(count);
  }
}

std::string read_file(const std::string& path, uint64_t limit) {
  const File file = File::for_reading(path);
  const uint64_t size = file.size();
  if (size > limit) throw Error(path + ": larger than " + std::to_string(limit) + " bytes");
  return file.read_at(0, size);
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

void rename_file(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw_errno(from);
}

void remove_tree(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) throw Error(path + ": " + error.message());
}

void sync_folder(const std::string& path) { File(path, O_RDONLY | O_DIRECTORY).sync(); }

void empty_flash_cache_of(const std::string& folder) {
  if (!is_on_f2fs(folder)) return;
  // A folder's sync is a checkpoint, but f2fs skips one if files were only overwritten in place.
  utimensat(AT_FDCWD, folder.c_str(), nullptr, 0);
  sync_folder(folder);
}

bool share_flash_cache(const std::string& one, const std::string& other) {
  struct stat first, second;
  return is_on_f2fs(one) && stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

void make_folder(const std::string& path) {
  if (exists(path)) return;
  const std::string parent = fs::absolute(path).parent_path();
  if (parent != path) make_folder(parent);
  if (mkdir(path.c_str(), 0755) != 0 && errno != EEXIST) throw_errno(path);
  sync_folder(parent);
}

std::vector<std::string> list_folder(const std::string& folder, std::string_view suffix) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name[0] != '.' && name.size() >= suffix.size() &&
        name.compare(name.size() - suffix.size(), suffix.size(), suffix) == 0) {
      names.push_back(name);
    }
  }
  if (error) throw Error(folder + ": " + error.message());
  std::sort(names.begin(), names.end());
  return names;
}

std::string numbered(int64_t number) {
  const std::string digits = std::to_string(number);
  return std::string(kNumberDigits - std::min(kNumberDigits, digits.size()), '0') + digits;
}

int64_t number_of(const std::string& name) {
  int64_t number = -1;
  const char* end = name.data() + std::min(kNumberDigits, name.size());
  const char* stop = std::from_chars(name.data(), end, number).ptr;
  return stop == name.data() + kNumberDigits && number >= 0 ? number : -1;
}

}  // namespace libsadapt
