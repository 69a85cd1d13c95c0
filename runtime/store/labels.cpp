#include "store/labels.h"

#include <algorithm>

#include "adaptation/new_classes.h"
#include "base/error.h"
#include "base/names.h"

namespace libsadapt {

constexpr size_t kLearntRows = 256;

int Labels::class_of(const std::string& name) const {
  if (!model_.classifier()) return -1;
  const std::vector<std::string>& classes = model_.classifier()->classes();
  const auto alike = [&](const std::string& own) { return letters_of(own) == letters_of(name); };
  auto found = std::find(classes.begin(), classes.end(), name);
  if (found == classes.end() && std::count_if(classes.begin(), classes.end(), alike) == 1) {
    found = std::find_if(classes.begin(), classes.end(), alike);
  }
  return found == classes.end() ? -1 : found - classes.begin();
}

std::vector<std::string> Labels::new_classes() const {
  std::vector<std::string> names;
  for (const Fact& label : store_.facts.labels()) {
    if (!model_.classifier() || label.shots.empty() || class_of(label.name) >= 0) continue;
    if (!std::count(names.begin(), names.end(), label.name)) names.push_back(label.name);
  }
  return names;
}

bool Labels::foreign(const Fact& label) const {
  return label.feature_rows > 0 &&
         parse_object(label.detail).value("model", Json()) != model_.bundle().id();
}

bool Labels::unlearnt() const {
  const std::vector<Fact>& labels = store_.facts.labels();
  return std::any_of(labels.begin(), labels.end(),
                     [&](const Fact& label) { return !provenance_.learnt.count(label.id); });
}

const Answer* Labels::answer(const FactShot& shot) {
  try {
    const ActiveGeneration& then = timeline_.corrected_as(timeline_.generation_at(shot.as_of));
    store_.facts.with_spectrum(shot, [&](const RecordedShot& recorded) {
      model_.answer(recorded.channels(model_.front_end()), then, answer_);
    });
    return answerable(answer_.status) ? &answer_ : nullptr;
  } catch (const Error& error) {
    store_.warn(std::string("a labelled spectrum is left out: ") + error.what());
    return nullptr;
  }
}

void Labels::answer(const Fact& label, const std::function<void(const Answer&)>& visit) {
  for (const FactShot& shot : label.shots) {
    if (const Answer* given = answer(shot)) visit(*given);
  }
  timeline_.forget();
}

AddedClasses Labels::fit_added_classes() {
  std::vector<std::string> added = new_classes();
  if (added.empty()) return {};
  added.resize(std::min(added.size(), kMostAddedClasses));
  NewClassFit fit(*model_.classifier());
  for (const Fact& label : store_.facts.labels()) {
    const int place = class_of(label.name);
    if (place < 0 && !std::count(added.begin(), added.end(), label.name)) continue;
    const std::string& name = place < 0 ? label.name : model_.classifier()->classes()[place];
    answer(label, [&](const Answer& answer) { fit.add(name, answer); });
  }
  return fit.fit();
}

// When there are too many, the oldest of the largest class gives way.
std::vector<Labels::Chosen> Labels::newest_balanced() const {
  const std::vector<Fact>& labels = store_.facts.labels();
  const auto usable = [&](const Fact& label) {
    return class_of(label.name) < 0 || foreign(label) ? 0 : label.size();
  };
  std::map<std::string, size_t> wanted;
  size_t total = 0;
  for (const Fact& label : labels) {
    const size_t size = std::min(usable(label), kMostLabelledShots);
    wanted[label.name] += size;
    total += size;
  }
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  for (; total > kLearntRows; --total) {
    --std::max_element(wanted.begin(), wanted.end(), fewer)->second;
  }
  std::vector<Chosen> chosen;
  for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
    size_t& left = wanted[label->name];
    for (size_t place = usable(*label); place > 0 && left > 0; --left) {
      chosen.push_back({&*label, --place});
    }
  }
  return {chosen.rbegin(), chosen.rend()};
}

void Labels::for_each(const std::function<void(const Answer&, int)>& visit) {
  for (const auto& [label, place] : newest_balanced()) {
    const Answer* given = place < label->shots.size() ? answer(label->shots[place]) : nullptr;
    if (given) visit(*given, class_of(label->name));
  }
  timeline_.forget();
}

const Labels::Rows& Labels::rows() {
  if (rows_) return *rows_;
  Rows rows;
  const auto put = [&](const float* features, int label) {
    rows.features.insert(rows.features.end(), features, features + kFeatures);
    rows.labels.push_back(label);
  };
  for (const auto& [label, place] : newest_balanced()) {
    if (place < label->shots.size()) continue;
    const Floats features = store_.facts.features_of(*label);
    put(&features.at((place - label->shots.size()) * kFeatures), class_of(label->name));
  }
  for_each([&](const Answer& given, int label) { put(given.features.data(), label); });
  return rows_.emplace(std::move(rows));
}

}  // namespace libsadapt
