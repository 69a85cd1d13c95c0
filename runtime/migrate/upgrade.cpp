#include "migrate/upgrade.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/file.h"

namespace libsadapt {
namespace {

constexpr char kKeptFolder[] = "/not-upgraded", kWhy[] = "/why.txt";
constexpr uint64_t kLargestOldFile = 64 << 20;
constexpr time_t kWeek = 7 * 24 * 3600;

}  // namespace

Record read_record(const std::string& path) {
  const std::string bytes = read_file(path, kLargestOldFile);
  try {
    return decode_record(bytes);
  } catch (const Error& error) {
    throw Error(path + ": cannot be used: " + error.what());
  }
}

void replace_file(const std::string& path, std::string_view bytes) {
  const std::string partial = path + ".partial";
  try {
    const File file(partial, O_WRONLY | O_CREAT | O_TRUNC);
    file.write_at(0, bytes);
    file.sync();
    rename_file(partial, path);
  } catch (const Error&) {
    unlink(partial.c_str());
    throw;
  }
  sync_folder(std::filesystem::absolute(path).parent_path());
}

void Upgrade::commit() {
  database.commit();
  for (const std::string& path : std::exchange(carried, {})) remove_tree(path);
  database.tidy();
}

void Upgrade::keep(const std::string& path, const std::string& why) {
  const std::filesystem::path copy = folder + kKeptFolder + path.substr(folder.size());
  make_folder(copy.parent_path());
  if (std::filesystem::is_regular_file(path)) replace_file(copy, read_file(path, kLargestOldFile));
  const std::string notes = folder + kKeptFolder + kWhy;
  const std::string noted = exists(notes) ? read_file(notes, kLargestOldFile) : "";
  if (noted.find(why + '\n') == noted.npos) replace_file(notes, noted + why + '\n');
}

std::vector<std::string> recent_losses(const std::string& state) {
  const std::string notes = state + kKeptFolder + kWhy;
  struct stat facts;
  if (stat(notes.c_str(), &facts) != 0 || std::time(nullptr) - facts.st_mtime > kWeek) return {};
  std::vector<std::string> losses;
  std::ifstream file(notes);
  for (std::string why; std::getline(file, why);) {
    losses.push_back("in the upgrade, " + why + "; see " + state + kKeptFolder);
  }
  return losses;
}

void Upgrade::raise(const char* key, int64_t least) {
  if (database.get(key) < least) database.set(key, least);
}

}  // namespace libsadapt
