// What the operator has told the deployment: labels, standardizations, assays and checks, with
// their shots. Facts belong to no model, and what is learnt is fitted to those in force.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/database.h"
#include "store/recorded_shot.h"

namespace libsadapt {

// The id of the check or standardization whose shots are still coming.
constexpr int64_t kUnderWay = 0;

// The columns of `fact_shots`.
struct FactShot {
  std::string hash;
  int64_t number = 0, as_of = 0, standard = 0;
  Shot shot = {};
};

// The columns of `facts`. A label has only the shots that no newer one has taken over.
struct Fact {
  int64_t id = 0;
  std::string kind, name, detail = "{}";
  int64_t given_after = 0, basis = 0;
  std::vector<FactShot> shots = {};
  size_t feature_rows = 0;

  size_t size() const { return shots.size() + feature_rows; }
  bool corrects() const { return kind == "standardization" || kind == "assay"; }
};

// By id, how much of each fact there is: a label's shots, and 1 for a standardization.
using Shares = std::map<int64_t, int64_t>;

inline int64_t share_of(const Shares& all, int64_t id) { return all.count(id) ? all.at(id) : 0; }

class Facts {
 public:
  explicit Facts(Database& database) : database_(database) { reload(); }

  // Those in force, oldest first.
  const std::vector<Fact>& labels() const { return labels_; }
  // With the tables of assays, which correct the contents as standards do.
  const std::vector<Fact>& standardizations() const { return standardizations_; }

  // The id of the newest of a kind in force, or 0.
  int64_t newest(const std::string& kind) const;

  // The id of the newest check that counts, or 0.
  int64_t check() const { return check_; }
  bool check_failed() const { return check_failed_; }
  // The same, of those before an entry of the log.
  bool check_failed_before(int64_t id) const;

  // Of all that are not set aside. One that is out of force for another reason has a share of 0.
  Shares shares() const;

  // In force or not, and without its shots.
  std::optional<Fact> find(int64_t id) const;

  // These take effect at `settle`.
  void add(const Fact& fact);
  void set_basis(int64_t id, int64_t generation);

  // Sets aside what a generation did not know, and brings back what it did. A failed check stays,
  // and so does a pass that was made under that generation's correction.
  void return_to(const Shares& known);
  void return_checks_to(const Shares& known, int64_t corrected_by);
  void set_aside_corrected_passes();

  // Works out which label each shot and answer now has, as of the log's entry `changed`.
  void settle(int64_t changed);
  void reload();

  // For good, with their spectra, and as of the log's entry `changed`.
  void retract(const std::vector<int64_t>& ids, int64_t changed);

  std::vector<FactShot> shots_of(int64_t id) const;
  void add_shot(int64_t id, const FactShot& shot);
  void move_shots(int64_t from, int64_t to);
  void drop_shots(int64_t id);

  void keep_spectrum(const RecordedShot& shot);

  // Throws if it is damaged.
  void with_spectrum(const FactShot& shot, const std::function<void(const RecordedShot&)>& visit);

  // The checks that count and that kept a standard's spectrum, oldest first.
  std::vector<Fact> checks_with_spectra() const {
    return where("kind = 'check' AND detail != '{}' AND (NOT set_aside OR detail ->> 'carried')");
  }

  // The features of a label that has no spectra, or the mean spectra that a check kept.
  Floats features_of(const Fact& fact) const;
  void set_features(int64_t id, const Floats& values);

  // Those of retracted facts, and of requests that were never finished.
  void drop_unused_spectra();

 private:
  std::vector<Fact> where(const std::string& condition, int64_t first = 0,
                          int64_t last = INT64_MAX) const;

  Database& database_;
  std::vector<Fact> labels_, standardizations_;
  int64_t check_ = 0;
  bool check_failed_ = false;

  // The last spectrum's, since the next is likely to share it.
  std::shared_ptr<Axis> axis_;
  std::string axis_hash_;
};

}  // namespace libsadapt
