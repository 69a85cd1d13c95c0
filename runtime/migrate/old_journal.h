// `generations/MODEL/`: a journal of what was in force for that model, and the records it names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "migrate/upgrade.h"

namespace libsadapt {

struct OldShot {
  std::string hash;
  int64_t number = 0, time = 0;
};

struct OldLabel {
  // 0 in format 1, which logged no labels.
  int64_t id = 0;
  std::string label, time, source;
  Json answers;
  std::vector<OldShot> shots;
  // Format 1 kept no spectra: these are its rows in `labels.record`.
  int64_t first_row = 0, rows = 0;
  int64_t given_after = 0, learnt_by = -1;

  int64_t size() const { return shots.size() + rows; }
};

struct OldRange {
  int64_t first = 0, last = 0;
};

struct OldSpan {
  int64_t first_shot = 0, generation = 0;
};

struct OldJournal {
  // How often it was stored: 0 in format 1.
  int64_t version = 0, newest = 0;
  // The generation in force, last, after those to fall back on.
  std::vector<int64_t> lineage;
  bool held = false;
  std::vector<OldLabel> labels;
  // Generations that may have learnt a label which has since gone.
  std::vector<OldRange> mislabelled;
  std::vector<OldSpan> timeline;
  Json decisions = Json::array(), check;
  // The last change's entries, which a crash may have kept from the log of this `device`.
  Json entries = Json::array();
  std::string device;
};

struct OldModel {
  // With no journal to read, the newest generation is in force.
  OldModel(Upgrade& upgrade, const std::string& model);

  std::string record(const std::string& name) const { return folder + "/" + name + ".record"; }

  std::string id, folder;
  // Their paths, by their numbers.
  std::map<int64_t, std::string> generations;
  OldJournal journal;
};

}  // namespace libsadapt
