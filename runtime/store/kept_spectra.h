// The shots, as recorded, in segments on flash.
//
// From them USTM is rebuilt after a restart, answers are labelled and given again, and a day's
// spectra go home. docs/formats.md describes the files.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/file.h"
#include "store/recorded_shot.h"

namespace libsadapt {

class KeptSpectra {
  // Where a read ended, so that the next need not begin at its file's start.
  struct Cursor {
    int64_t segment = 0, number = 0;
    uint64_t offset = 0;
    std::shared_ptr<Axis> axis = {};
  };

 public:
  // With no folder, shots are numbered and not kept. Beyond the limit, the expendable make way.
  KeptSpectra(std::string folder, uint64_t limit_bytes);

  // Drops the shots after `number`, which a crash left unanswered. With none, keeps all.
  void recover(std::optional<int64_t> number);

  // `first() > last()` while there are none.
  int64_t first() const { return segments_.empty() ? last_ + 1 : segments_.begin()->first; }
  int64_t last() const { return last_; }
  uint64_t bytes() const;
  uint64_t limit_bytes() const { return limit_bytes_; }

  // Gives it its number and hash, and its spot if it has none. `sync` puts it on storage.
  void add(RecordedShot& shot, const std::string& model);
  void sync();

  // Uses up a number, for a shot whose spectrum is lost.
  void pass_over() { ++last_; }

  // Intact shots in turn: `for (auto shot = kept.read(...); shot.next();)`. One at a time.
  struct Reader : RecordedShot {
    bool next();

    KeptSpectra& kept;
    const int64_t first, last;
    const bool with_counts;
    std::map<int64_t, uint64_t>::const_iterator segment;
    // The id of the one that answered it.
    std::string model = {};
    std::optional<File> file = {};
    Floats data = {};
  };
  Reader read(int64_t first, int64_t last = INT64_MAX, bool with_counts = true);

  // The shots up to this number make way at the limit.
  int64_t expendable = 0;

  // Drops the oldest segment. False if it has a later shot than this, or is the only one.
  bool drop_oldest_through(int64_t number);

 private:
  std::string path(int64_t first) const;
  void append(const RecordedShot& shot, const std::string& model);

  std::string folder_;
  uint64_t limit_bytes_;
  // Each file's first number, and its size.
  std::map<int64_t, uint64_t> segments_;
  int64_t last_ = 0;

  std::optional<File> open_;
  std::shared_ptr<Axis> written_axis_;
  bool unsynced_ = false, appendable_ = false;
  Cursor cursor_;
};

}  // namespace libsadapt
