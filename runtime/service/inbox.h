// Answers the files that an instrument drops in a folder, each spectrum exactly once.
//
// A file is first moved to `.taken/ID/`, named for the log's next entry. Its answers are committed
// with that ID and the count of its shots that are done, so after a crash it goes on from there.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "service/incoming.h"
#include "store/database.h"

namespace libsadapt {

struct Service;

class Inbox {
 public:
  explicit Inbox(Service& service);
  ~Inbox();

  // Logs a few more answers. False if nothing is ready. If it throws, nothing was lost, and
  // it can be called again once the pipeline has recovered.
  bool work();

  // Finishes the file in hand, so that no other shot comes between its own.
  void settle();

  size_t waiting() const;
  size_t refused() const;

 private:
  struct Taken {
    int64_t id;
    std::string name;
    std::optional<ShotFile> file = {};
    bool secured = false;
  };

  std::string taken_folder(int64_t id) const { return folder_ + "/.taken/" + numbered(id); }
  std::string taken_path() const { return taken_folder(taken_->id) + "/" + taken_->name; }
  void recover();
  void secure_taken();
  bool take_next();
  // What the store says of the file in hand: `inbox_done` or `inbox_refused`.
  int64_t progress(const char* key = "inbox_done") const;
  void note_progress(size_t done, int64_t refusal = 0);
  // False if the file was refused.
  bool open_taken();
  void answer_some();
  void refuse(const std::string& why);
  void set_aside(int64_t sequence);
  void release();

  Service& service_;
  Database& database_;
  std::string folder_;
  std::deque<std::string> queue_;
  std::optional<Taken> taken_;
  std::shared_ptr<Axis> last_axis_;
};

}  // namespace libsadapt
