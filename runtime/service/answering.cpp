#include "service/answering.h"

#include <algorithm>

#include "base/json.h"
#include "model/qualify.h"

namespace libsadapt {
namespace {

const float* measure(Model& model, const Circumstances& now, const RecordedShot& shot,
                     Answer& answer) {
  const float* channels = shot.channels(model.front_end());
  model.answer(channels, now.generation, answer);
  const int position = shot.shot.position;
  const bool dust = position >= 0 && position < model.front_end().drop_first();
  if (dust && answerable(answer.status)) answer.status = Status::kDust;
  // A later look has nothing to do with the spot that is open now.
  answer.evidence.position = now.live ? position : 0;
  return channels;
}

void conclude(Model& model, const Circumstances& now, Shot shot, Answer& answer) {
  if (shot.saturated && answer.status == Status::kOk) answer.status = Status::kSaturated;
  answer.evidence.check_failed = now.warnings & kWarnCheckFailed;
  answer.evidence.alarm = now.live ? now.adapter->alarm().suspected : now.warnings & kWarnDrifting;
  qualify(model, now.generation.generation, answer);
}

int worth(Status status) {
  if (trainable(status)) return 3;
  if (status == Status::kWeak) return 2;
  return status == Status::kDust ? 1 : 0;
}

}  // namespace

void answer_shot(Model& model, const Circumstances& now, const RecordedShot& shot, Answer& answer) {
  const float* channels = measure(model, now, shot, answer);
  if (now.adapter && answerable(answer.status)) {
    now.adapter->weigh(now.generation.generation, answer);
    answer.evidence.strangeness = std::max(answer.evidence.strangeness, now.strangeness);
    qualify(model, now.generation.generation, answer);
    // Before it is concluded: the adapter takes a saturated shot's highest count for the ceiling.
    if (now.live) now.adapter->observe(channels, answer, shot.number);
  }
  conclude(model, now, shot.shot, answer);
}

void Spot::add(const RecordedShot& shot, const Answer& answer, bool last) {
  lone_ = last && shots_ == 0;
  if (shots_++ == 0) mean_ = shot;
  mean_.number = shot.number;
  hashes_ += shot.hash;
  dust_ += answer.status == Status::kDust;
  if (shots_ == 1 || worth(answer.status) > worth(status_)) {
    sum_.assign(lone_ ? 0 : shot.axis->channels(), 0);
    votes_.clear();
    contents_ = {};
    status_ = answer.status;
  }
  if (worth(answer.status) < worth(status_)) return;
  if (answer.status == Status::kSaturated) status_ = answer.status;
  double* sum = sum_.data();
#pragma omp simd
  for (size_t i = 0; i < sum_.size(); ++i) sum[i] += shot.counts[i];
  votes_.push_back(answer.label);
  if (!lone_) pool(answer);
}

void Spot::pool(const Answer& answer) {
  if (worth(answer.status) == worth(status_)) contents_.add(answer);
}

Tally Spot::answer(Model& model, const Circumstances& now, Answer& answer) {
  const size_t good_shots = trainable(status_) ? votes_.size() : 0;
  if (lone_) return {shots_, good_shots, agreement(answer)};
  counts_.resize(sum_.size());
  for (size_t i = 0; i < sum_.size(); ++i) counts_[i] = sum_[i] / votes_.size();
  mean_.counts = counts_.data();
  // Averaging hides clipping that only some shots had.
  mean_.shot = {status_ == Status::kDust ? 0 : -1, status_ == Status::kSaturated};
  mean_.hash = shots_ == 1 ? hashes_ : xxh64(hashes_);
  measure(model, now, mean_, answer);
  // What the mean's spectrum does not show.
  Evidence& evidence = answer.evidence;
  evidence.shots = shots_ - dust_;
  evidence.good_shots = good_shots;
  if (shots_ > 1) evidence.named = votes_;
  if (model.composition()) contents_.replace_contents(*model.composition(), answer);
  // Afterwards, since a stranger keeps uncorrected contents, and its first shots may not have.
  const Generation& generation = now.generation.generation;
  if (now.adapter && answerable(answer.status)) now.adapter->weigh(generation, answer);
  conclude(model, now, mean_.shot, answer);
  return {shots_, good_shots, agreement(answer)};
}

void Spot::transfer(Checkpoint& checkpoint) {
  std::string axis(mean_.axis ? mean_.axis->bytes() : "");
  checkpoint(axis, mean_.origin, mean_.number, mean_.spot, sum_, hashes_, votes_, shots_, dust_,
             status_, contents_);
  if (checkpoint.restoring()) mean_.axis = std::make_shared<Axis>(axis);
  checkpoint.expect(sum_.size() == mean_.axis->channels() && !votes_.empty());
}

Json answer_entry(Model& model, const Answer& answer, const RecordedShot& shot,
                  const Tally* tally) {
  Json entry = parse_object(shot.origin);
  entry["kind"] = "answer";
  entry["model"] = model.bundle().id();
  entry["hash"] = shot.hash;
  entry["spot"] = shot.spot;
  entry["kept"] = Json::array({tally ? shot.spot : shot.number, shot.number});
  add_to_entry(model, answer, tally, entry);
  return entry;
}

}  // namespace libsadapt
