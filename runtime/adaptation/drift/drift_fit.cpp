#include "adaptation/drift/drift_fit.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "adaptation/drift/alignment.h"
#include "adaptation/drift/fringes.h"

namespace libsadapt {
namespace {

// In units of the median bin's residual: where a bin has half its weight, and a bin's error, which
// is generous because neighbours err together.
constexpr float kOutlier = 4.5f, kBinError = 3.3f;
// As shares of a shot's light: the dark level's prior, and the step that measures its effect.
constexpr float kDarkPrior = 0.1f, kDarkStep = 0.005f;
constexpr float kFloor = 0.05f;      // a spectrum's floor is this quantile of its bins
constexpr size_t kBorderStride = 8;  // bins
constexpr size_t kMostTerms = 64;
constexpr int kMostSteps = 20;

}  // namespace

Transfer DriftFit::transfer() const {
  Transfer sum = terms_.drift();
  const Transfer& start = evidence_.start;
  sum.add(start);
  sum.borders.insert(sum.borders.end(), start.borders.begin(), start.borders.end());
  std::sort(sum.borders.begin(), sum.borders.end());
  sum.damage = start.damage;
  return sum;
}

bool DriftFit::plausible() const {
  // Any dark level is plausible if the spectra's floor shows it.
  const float dark = terms_.drift().dark,
              stray = std::min(std::abs(dark), std::abs(dark - dark_guess_));
  const auto likely = [](const Term& term) {
    return term.effect != kGain || std::abs(term.coefficient) < kSignificant;
  };
  return stray < kSignificant * kDarkPrior * light_ &&
         std::all_of(terms_.terms.begin(), terms_.terms.end(), likely);
}

bool DriftFit::advance() {
  if (std::exchange(seeks_term_, false)) return add_term() || !settled_;
  steps_ == 0 ? start() : linearise(transfer());
  if (!step()) return false;
  // The first step only learns the samples, which the next needs for its line shapes.
  seeks_term_ = ++steps_ > 1;
  return steps_ < kMostSteps;
}

void DriftFit::start() {
  const size_t bins = reference_.bins();
  Floats counts(bins);
  for (const RecentShot& shot : evidence_.shots) {
    add_scaled(counts, 1.f / evidence_.shots.size(), shot.binned);
  }
  // The dark level is how far the floor lies above the share of the light that the reference's has.
  // A reference with no lines at all would leave nothing to tell light from dark by.
  const Transfer& start = evidence_.start;
  const float usual = quantile(reference_.mean_light(start.background, start.gain), kFloor) /
                      reference_.light_gained(start.background, start.gain);
  const float share = std::min(usual, 1 - kFloor);
  const float level = total(counts) / bins;
  dark_guess_ = (quantile(counts, kFloor) - share * level) / (1 - share);
  light_ = std::abs(level - dark_guess_);
  Floats root = evidence_.pooled_at(dark_guess_).root;
  dark_guess_ -= start.dark;
  const float prior = std::hypot(kDarkPrior * light_, dark_guess_);
  terms_.terms.push_back({kDark, Floats(bins, prior), dark_guess_ / prior});

  if (start.fitted()) Corrector(reference_, start).apply(root, {});
  const Alignment alignment = align(reference_, reference_.mean, root);
  for (size_t jump : alignment.jumps) {
    if (terms_.terms.size() < kMostTerms) terms_.add_border(jump);
  }
  // Room for every term at once: growing would hold two copies.
  jacobian_.reserve((2 * kMostTerms + scores_.size()) * bins);
  // The first step is taken from the alignment's shift, and gives that to the terms.
  Transfer aligned = transfer();
  add_scaled(aligned.shift, 1, alignment.shift);
  linearise(aligned);
  for (size_t i = 0; i < bins; ++i) residual_[i] += sensitivity_[kShift][i] * alignment.shift[i];
}

void DriftFit::linearise(const Transfer& transfer) {
  const size_t bins = reference_.bins();
  const Floats& tolerance = reference_.tolerance;
  const Corrector corrector(reference_, transfer);
  const float dark_step = kDarkStep * light_;
  Group seen = evidence_.pooled_at(transfer.dark),
        lighter = evidence_.pooled_at(transfer.dark - dark_step);
  for (Group* group : {&lighter, &seen}) {
    // The sensitivities are those of the root before it is scaled. A large gain would not converge.
    const float factor = corrector.apply(group->root, group->clipped);
    group->root = scaled(std::move(group->root), 1 / factor);
  }

  Floats expected(bins), weight(bins);
  for (size_t k = 0; k < reference_.rank; ++k) {
    add_scaled(expected.data(), scores_[k] * reference_.spread[k], reference_.direction(k), bins);
  }
  residual_.resize(bins);
  for (size_t i = 0; i < bins; ++i) {
    expected[i] = reference_.mean[i] + tolerance[i] * expected[i];
    residual_[i] = (seen.root[i] - expected[i]) / tolerance[i];
    weight[i] = std::abs(residual_[i]);
  }
  // No fit is trusted further than an unseen sample's own misfit allows.
  const float usual = std::max(median(weight), std::sqrt(kNegligible * reference_.sample_misfit));
  const auto trust = [usual](auto w) {
    const auto error = w / kOutlier;
    return 1 / (kBinError * root_of(usual * usual + error * error));
  };
  map_lanes(weight.data(), bins, trust, weight.data());
  for (size_t bin : corrector.filled()) weight[bin] = 0;

  // Slopes come from the expected spectrum and not the recorded one, whose noise would bias them.
  for (Floats& row : sensitivity_) row.assign(bins, 0);
  const Doubles& nm = reference_.binning.wavelength;
  // All but the background act on the light with its background, whose root this is.
  Floats whole(bins);
  for (size_t i = 0; i < bins; ++i) {
    expected[i] = std::max({expected[i], terms_.floor[i] / 2, tolerance[i]});
    whole[i] = std::sqrt(std::max(expected[i] * expected[i] + transfer.background[i], 0.f));
  }
  for (const Segment& segment : reference_.binning.segments) {
    for (size_t i = segment.first_bin; i < segment.end_bin(); ++i) {
      const float scale = weight[i] / tolerance[i], passed = scale * whole[i] / expected[i];
      residual_[i] *= weight[i];
      sensitivity_[kGain][i] = passed * whole[i] / 2;
      sensitivity_[kBackground][i] = scale / (2 * expected[i]);
      sensitivity_[kDark][i] = scale * (lighter.root[i] - seen.root[i]) / dark_step;
      if (i == segment.first_bin || i + 1 == segment.end_bin()) continue;
      const float left = whole[i - 1], right = whole[i + 1];
      sensitivity_[kShift][i] = passed * (left - right) / (nm[i + 1] - nm[i - 1]);
      sensitivity_[kWidth][i] = passed * (left + right - 2 * whole[i]);
    }
  }

  jacobian_.resize((terms_.terms.size() + reference_.rank) * bins);
  size_t row = 0;
  const auto add_row = [&](float scale, const float* a, const float* b) {
    map_lanes(&jacobian_[row++ * bins], bins, [=](auto x, auto y) { return scale * x * y; }, a, b);
  };
  for (const Term& term : terms_.terms)
    add_row(1, term.shape.data(), sensitivity_[term.effect].data());
  for (size_t k = 0; k < reference_.rank; ++k) {
    add_row(reference_.spread[k], reference_.direction(k), weight.data());
  }
}

// Takes a step, if there is one to take, and leaves in `residual_` what should remain.
bool DriftFit::step() {
  const size_t bins = residual_.size(), terms = terms_.terms.size(), count = terms + scores_.size();
  const auto unknown = [&](size_t k) -> double& {
    return k < terms ? terms_.terms[k].coefficient : scores_[k - terms];
  };
  Doubles matrix = gram(jacobian_.data(), count, bins), gradient(count);
  for (size_t k = 0; k < count; ++k) {
    matrix[k * count + k] += 1;
    gradient[k] = dot(&jacobian_[k * bins], residual_.data(), bins) - unknown(k);
  }
  const Doubles step = normal_.emplace(matrix, count).solve(gradient);
  const double moved = std::inner_product(step.begin(), step.end(), gradient.begin(), 0.0);
  if (!std::isfinite(moved)) return false;
  for (size_t k = 0; k < count; ++k) {
    unknown(k) += step[k];
    add_scaled(residual_.data(), -step[k], &jacobian_[k * bins], bins);
  }
  settled_ = moved <= dot(residual_, residual_);
  return true;
}

// Adds the border or the fringe that the residual calls for most, if it calls for any.
bool DriftFit::add_term() {
  if (terms_.terms.size() >= kMostTerms) return false;
  const size_t bins = residual_.size();
  const Floats& gain = sensitivity_[kGain];
  Floats evidence(bins);
  for (size_t i = 0; i < bins; ++i) evidence[i] = gain[i] * residual_[i];
  const Ripple ripple = strongest_ripple(reference_.binning.wavelength, evidence);
  const double by_fringe = 2 * ripple.power / dot(gain, gain);
  const auto [by_border, bin] = best_border();
  if (!(std::max(by_fringe, by_border) > kSignificant * kSignificant)) return false;
  by_fringe > by_border ? terms_.add_fringe(ripple.phase) : terms_.add_border(bin);
  return true;
}

// The score test for a jump in shift and gain at each place, allowing for all the other terms.
std::pair<double, size_t> DriftFit::best_border() const {
  const size_t bins = residual_.size(), count = jacobian_.size() / bins;
  std::vector<size_t> starts;
  for (const Segment& segment : reference_.binning.segments) {
    for (size_t i = segment.first_bin; i < segment.end_bin(); i += kBorderStride)
      starts.push_back(i);
  }
  const size_t places = starts.size();
  // Each segment is padded with zeros to whole strides, so that all are summed alike.
  Floats products(places * kBorderStride);
  const auto sum_beyond = [&](const float* a, const float* b, float* sums) {
    float* to = products.data();
    for (const Segment& segment : reference_.binning.segments) {
      const auto product = [](auto x, auto y) { return x * y; };
      map_lanes(to, segment.bins, product, a + segment.first_bin, b + segment.first_bin);
      to += (segment.bins + kBorderStride - 1) / kBorderStride * kBorderStride;
    }
    double sum = 0;
    for (size_t place = places; place-- > 0;) {
      static_assert(kBorderStride == 8);
      const float* x = &products[place * kBorderStride];
      sums[place] = sum += (x[0] + x[1]) + (x[2] + x[3]) + ((x[4] + x[5]) + (x[6] + x[7]));
    }
  };
  Floats gain(places), evidence(places), information(places), shared(count * places);
  for (Effect effect : {kShift, kGain}) {
    const float* jump = sensitivity_[effect].data();
    sum_beyond(jump, residual_.data(), evidence.data());
    sum_beyond(jump, jump, information.data());
    for (size_t k = 0; k < count; ++k) sum_beyond(jump, &jacobian_[k * bins], &shared[k * places]);
    normal_->whiten(shared.data(), places);
    const double prior = std::pow(terms_.prior(effect, 2), -2);
    Doubles left(information.begin(), information.end());
    for (const float* row = shared.data(); row != shared.data() + shared.size(); row += places) {
#pragma omp simd
      for (size_t place = 0; place < places; ++place)
        left[place] -= double(row[place]) * row[place];
    }
    for (size_t place = 1; place < places; ++place) {
      // Each term that was taken off leaves a rounding error.
      const double own = std::max<double>(left[place], count * FLT_EPSILON * information[place]);
      gain[place] += std::pow(evidence[place], 2) / (own + prior);
    }
  }
  const size_t best = argmax(gain);
  return {gain[best], starts[best]};
}

}  // namespace libsadapt
