// Files that survive a power cut. Every failure throws an Error that names the path.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace libsadapt {

class File {
 public:
  // Refuses anything but a regular file, since a pipe or a device could block for ever.
  static File for_reading(const std::string& path);

  // `flags` are open(2)'s.
  File(const std::string& path, int flags);
  File(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  uint64_t size() const;
  void read_at(uint64_t offset, void* to, size_t size) const;
  std::string read_at(uint64_t offset, size_t size) const;
  void write_at(uint64_t offset, std::string_view bytes) const;
  void truncate(uint64_t size) const;
  void sync() const;

 private:
  std::string path_;
  int descriptor_;
};

// A read-only file that the kernel pages in from storage as it is touched.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  ~MappedFile();

  const void* data() const { return data_; }
  size_t size() const { return size_; }

  // Gives the pages back. They return when next touched.
  void release() const;

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

// Reads until `size` bytes have come or the stream ends, and returns how many came.
size_t read_up_to(int descriptor, void* to, size_t size);
void write_all(int descriptor, std::string_view bytes, const std::string& subject);

// The whole file, which is refused unread if it is larger than `limit`.
std::string read_file(const std::string& path, uint64_t limit);

bool exists(const std::string& path);
void rename_file(const std::string& from, const std::string& to);
void remove_tree(const std::string& path);
void sync_folder(const std::string& path);

// Phones mount f2fs with fsync_mode=nobarrier. A file that is synced may then lie in the flash's
// volatile cache, from which a power cut keeps any part. Only a checkpoint empties that cache.
// On f2fs this puts all that was synced, made or moved on storage. Elsewhere a sync has done that.
void empty_flash_cache_of(const std::string& folder);

// Whether that, for one of these folders, does it for the other too.
bool share_flash_cache(const std::string& one, const std::string& other);

// Makes it and its missing parents, durably.
void make_folder(const std::string& path);

// The names in `folder` that end in `suffix`, sorted, without hidden ones.
std::vector<std::string> list_folder(const std::string& folder, std::string_view suffix = "");

// `number` with leading zeros, so that names sort as numbers do; and back, or -1.
std::string numbered(int64_t number);
int64_t number_of(const std::string& name);

}  // namespace libsadapt
