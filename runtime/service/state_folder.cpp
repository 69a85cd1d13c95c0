#include "service/state_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace libsadapt {
namespace {

constexpr size_t kKeptModels = 4;

flock whole_file() {
  flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

File open_lock(const std::string& path) {
  make_folder(StateFolder::requests(path));
  return File(path + "/lock", O_RDWR | O_CREAT);
}

}  // namespace

StateFolder::StateFolder(const std::string& path) : path_(path), lock_(open_lock(path)) {
  flock lock = whole_file();
  if (fcntl(lock_.descriptor(), F_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) throw_errno(path);
    throw StateInUse(path + ": another runtime is using this state folder");
  }
  // Requests to an earlier process must not be carried out now.
  for (const std::string& name : list_folder(requests(path))) {
    remove_tree(requests(path) + "/" + name);
  }
}

bool StateFolder::in_use(const std::string& path) {
  if (!exists(path + "/lock")) return false;
  flock lock = whole_file();
  const File file(path + "/lock", O_RDONLY);
  return fcntl(file.descriptor(), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::string StateFolder::generations(const std::string& model_id) const {
  const std::string models = path_ + "/generations/", own = models + model_id;
  make_folder(own);
  utimensat(AT_FDCWD, own.c_str(), nullptr, 0);
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> others;
  for (const std::string& name : list_folder(models)) {
    if (name != model_id)
      others.emplace_back(std::filesystem::last_write_time(models + name), name);
  }
  std::sort(others.rbegin(), others.rend());
  for (size_t i = kKeptModels - 1; i < others.size(); ++i) remove_tree(models + others[i].second);
  return own;
}

}  // namespace libsadapt
