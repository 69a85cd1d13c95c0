#include "adaptation/standards/transfer_fit.h"

#include <algorithm>
#include <cmath>

#include "adaptation/drift/alignment.h"
#include "adaptation/standards/random_walk.h"

namespace libsadapt {
namespace {

using Fields = std::vector<Field>;  // one for each standard

constexpr int kShapeSweeps = 5, kLightSweeps = 3;
// In bins: how far a stretch of the axis reaches to either side, and how far one line does.
constexpr double kStretch = 12, kLine = 2;
// So many neighbouring bins err together.
constexpr double kNeighbours = 4;
// In bins, and in shares of the second difference.
constexpr RandomWalk kShiftWalk{0.1, 4}, kWidthWalk{0.02, 0.4};
// Sharpening by more adds more noise than it is worth. The gain restores the lines' heights.
constexpr double kLeastWidth = -1, kMostWidth = 0.5;
// Of the mean light. A ratio of fainter bins would be one of noise.
constexpr double kFaint = 0.02;
// In a stretch's gain, what the mean's lines and its plain ratio count beside the differences
// between standards. Little, since an instrument may have lines and a continuum of its own.
constexpr double kOfLines = 3e-3, kOfRatio = 1e-4;
// By these shares one line's gain and background may differ from their stretch's, as they do when
// the plasma is hotter.
constexpr double kOwnGain = 0.3, kOwnBackground = 0.1;
// The most that one sweep multiplies or divides a gain by, and the logarithm of the most
// that they all do.
constexpr double kLargestFactor = 25, kLargestGain = 12;

Field field_of(const Floats& values) {
  Field field(values.size());
  std::copy(values.begin(), values.end(), std::begin(field));
  return field;
}

Floats floats_of(const Field& field) { return {std::begin(field), std::end(field)}; }

Field clamped(Field field, double least, double most) {
  for (double& value : field) value = std::fmin(std::fmax(value, least), most);
  return field;
}

Field root_field(const Floats& binned, float dark = 0) {
  Floats root(binned.size());
  take_root(binned.data(), root, dark);
  return field_of(root);
}

// The roots now, with their shift and width undone.
Fields moved_roots(const Reference& reference, const std::vector<SpectrumPair>& pairs,
                   const Transfer& transfer) {
  const Corrector corrector(reference, transfer);
  Fields roots;
  for (const SpectrumPair& pair : pairs) {
    Floats root = floats_of(root_field(pair.now, transfer.dark));
    corrector.move(root);
    roots.push_back(field_of(root));
  }
  return roots;
}

// Over the standards, of `rule(standard)`.
template <typename Rule>
Field mean_of(size_t standards, Rule rule) {
  Field sum = rule(0);
  for (size_t s = 1; s < standards; ++s) sum += rule(s);
  return sum / double(standards);
}

// Means around each bin, with weights that fall off exponentially and stop at a segment's end.
class Nearby {
 public:
  Nearby(const Binning& binning, double reach)
      : binning_(binning), kept_(reach / (reach + 1)), weight_(sum(Field(1, binning.bins()))) {}

  Field operator()(Field values) const { return sum(std::move(values)) / weight_; }

 private:
  Field sum(Field values) const {
    for (const Segment& segment : binning_.segments) {
      const size_t first = segment.first_bin, last = segment.end_bin() - 1;
      for (size_t i = first; i < last; ++i) values[i + 1] += kept_ * values[i];
      for (size_t i = last; i > first; --i) values[i - 1] += kept_ * values[i];
    }
    return values;
  }

  const Binning& binning_;
  const double kept_;
  const Field weight_;
};

// A dark level raises the floor above the share of the light that it had at home, as a brighter
// continuum does. But only a dark level stays the same in bright shots and in dim ones.
float fit_dark(const std::vector<const Standard*>& standards) {
  const auto floor = [](const Floats& binned) { return quantile(binned, 0.25f); };
  double floors = 0, lights = 0, share = 0, products = 0, squares = 0;
  for (const Standard* standard : standards) {
    RunningMean shots;
    for (const Floats& shot : standard->binned) {
      const float low = floor(shot), all = total(shot) / shot.size();
      shots.add({low, all, low + all});
    }
    floors += shots.mean[0], lights += shots.mean[1];
    share += floor(standard->trained) / level_of(standard->trained) / standards.size();
    products += (shots.variance(2) - shots.variance(0) - shots.variance(1)) / 2;
    squares += shots.variance(1);
  }
  if (!(squares > 0)) return 0;
  const auto dark_if = [&](double floors_share) {
    floors_share = std::clamp(floors_share, 0.0, 0.95);
    return (floors - floors_share * lights) / (1 - floors_share) / standards.size();
  };
  const double by_home = dark_if(share), by_shots = dark_if(products / squares);
  return std::clamp(0.0, std::min(by_home, by_shots), std::max(by_home, by_shots));
}

// To half a bin.
Floats coarse_shift(const Reference& reference, const std::vector<SpectrumPair>& pairs,
                    float dark) {
  const auto home = [&](size_t s) { return root_field(pairs[s].home); };
  const auto now = [&](size_t s) { return root_field(pairs[s].now, dark); };
  const size_t count = pairs.size();
  return align(reference, floats_of(mean_of(count, home)), floats_of(mean_of(count, now))).shift;
}

// A step of Gauss-Newton. Within each stretch, whatever a gain and a background could explain is
// first taken out of both sides, so that neither passes for a shift or hides one.
void improve_shape(const Reference& reference, const std::vector<SpectrumPair>& pairs,
                   Transfer& transfer) {
  const Binning& binning = reference.binning;
  const Nearby nearby(binning, kStretch);
  const size_t count = pairs.size();
  const Fields now = moved_roots(reference, pairs, transfer);
  const auto products = [&](const Fields& a, const Fields& b) {
    return mean_of(count, [&](size_t s) -> Field { return a[s] * b[s]; });
  };
  const auto usual = [&](const Fields& a) {
    return nearby(mean_of(count, [&](size_t s) { return a[s]; }));
  };
  const Field centre = usual(now), spread = nearby(products(now, now)) - centre * centre + 1e-9;
  const auto unexplained = [&](Fields& values) {
    const Field mean = usual(values);
    const Field slope = (nearby(products(values, now)) - mean * centre) / spread;
    for (size_t s = 0; s < count; ++s) values[s] -= mean + slope * (now[s] - centre);
  };

  Field inside(binning.bins());
  const Floats source = binning.sources(transfer.shift);
  for (const Segment& segment : binning.segments) {
    for (size_t i = segment.first_bin + 1; i + 1 < segment.end_bin(); ++i) {
      inside[i] = source[i] >= segment.first_bin + 1 && source[i] + 2 <= segment.end_bin();
    }
  }
  Fields error, by_shift, by_width;
  for (const SpectrumPair& pair : pairs) error.push_back(root_field(pair.home));
  unexplained(error);
  for (size_t s = 0; s < count; ++s) {
    // Halfway between the two spectra, a step is exact to second order.
    const Field middle = root_field(pairs[s].home) - error[s] / 2.0;
    by_shift.push_back(inside * (middle.shift(1) - middle.shift(-1)) / 2.0);
    by_width.push_back(inside * (2.0 * middle - middle.shift(1) - middle.shift(-1)));
  }
  const Field weight = inside / (kNeighbours * (nearby(products(error, error)) + 1e-6));
  const auto stepped = [&](const RandomWalk& walk, const Field& field, Fields& effect) {
    unexplained(effect);
    const Field precision = weight * products(effect, effect);
    return walk.fit(binning, precision, weight * products(effect, error) + precision * field);
  };
  const double nm = binning.step(), bins = binning.bins();
  const Field shift = stepped(kShiftWalk, field_of(transfer.shift) / nm, by_shift);
  transfer.shift = floats_of(nm * clamped(shift, -bins, bins));
  const Field width = stepped(kWidthWalk, field_of(transfer.width), by_width);
  transfer.width = floats_of(clamped(width, kLeastWidth, kMostWidth));
}

}  // namespace

void fit_light(const Reference& reference, const std::vector<SpectrumPair>& pairs, GainFrom source,
               Transfer& transfer) {
  const double trust = source == GainFrom::kDifferences ? 1 : kOfRatio;
  const double of_lines = source == GainFrom::kRatio ? 0 : kOfLines;
  const Nearby stretch(reference.binning, kStretch), line(reference.binning, kLine);
  const size_t count = pairs.size(), bins = reference.bins();
  Fields home, now = moved_roots(reference, pairs, transfer);
  for (const SpectrumPair& pair : pairs) home.push_back(std::pow(root_field(pair.home), 2.0));
  for (Field& root : now) root *= root;
  // Brings each to the same brightness, as the corrector measures it, and gives their mean.
  const auto level = [&](Fields& spectra, const Field& background) {
    const Field meter = field_of(reference.brightness_meter(floats_of(background)));
    for (Field& light : spectra) light /= (meter * light).sum() + 1e-30;
    return mean_of(count, [&](size_t s) { return spectra[s]; });
  };
  Field background(bins), scale(1, bins);
  const Field y = level(home, background), around = stretch(y);
  const Field weight = 1.0 / (y + kFaint + 0.1 * around), weights = stretch(weight);
  const auto local = [&](const Field& values) -> Field {
    return stretch(weight * values) / weights;
  };

  // Each sweep fits y = factor * x - background, since the brightness depends on both.
  Field factor = (around + kFaint) / (stretch(level(now, background)) + kFaint);
  for (int sweep = 0; sweep < kLightSweeps; ++sweep) {
    scale *= factor;
    for (Field& light : now) light *= factor;
    const Field x = level(now, background);
    const auto between = [&](const Fields& a, const Field& a0, const Fields& b, const Field& b0) {
      return mean_of(count, [&](size_t s) -> Field { return (a[s] - a0) * (b[s] - b0); });
    };
    const Field xx = between(now, x, now, x), xy = between(now, x, home, y);
    const Field mx = local(x), my = local(y);
    const Field slope = clamped(
        (trust * local(xy) + of_lines * (local(x * y) - mx * my) + kOfRatio * mx * my) /
            (trust * local(xx) + of_lines * (local(x * x) - mx * mx) + kOfRatio * mx * mx + 1e-30),
        1 / kLargestFactor, kLargestFactor);
    // What that leaves of the mean is put down to the gain on a line, and else to the background.
    const Field floor = slope * mx - my, of_gain = std::pow(kOwnGain * slope, 2.0);
    const Field of_background = std::pow(kOwnBackground, 2) * (around * around + floor * floor);
    factor = slope + (y + floor - slope * x) * of_gain * x / (of_gain * x * x + of_background);
    if (count > 1) {
      const Field left = between(home, y, home, y) - 2.0 * factor * xy + factor * factor * xx;
      const Field doubt = line(left) / of_gain / (count - 1.0) + kOfRatio / trust * x * x + 1e-20;
      factor += line(xy - factor * xx) / (line(xx) + doubt);
    }
    factor = clamped(factor, 1 / kLargestFactor, kLargestFactor);
    background = factor * x - y;
  }
  scale *= factor;
  const Field gain = clamped(-std::log(scale), -kLargestGain, kLargestGain);
  transfer.background = floats_of(background);
  const double gained = reference.light_gained(transfer.background, floats_of(gain));
  transfer.gain = floats_of(gain - std::log(gained));
}

TransferFit fit_transfer(const Reference& reference,
                         const std::vector<const Standard*>& standards) {
  std::vector<SpectrumPair> pairs;
  for (const Standard* standard : standards) pairs.push_back({standard->trained, standard->mean()});
  Transfer transfer = Transfer::zeros(reference.bins());
  transfer.dark = fit_dark(standards);
  transfer.shift = coarse_shift(reference, pairs, transfer.dark);
  for (int sweep = 0; sweep < kShapeSweeps; ++sweep) improve_shape(reference, pairs, transfer);

  TransferFit fit{transfer, {transfer}};
  GainFrom best = GainFrom::kRatio;
  double least_error = INFINITY;
  for (GainFrom source : {GainFrom::kRatio, GainFrom::kLines, GainFrom::kDifferences}) {
    // A standard must be left to fit to, and two to have a difference.
    if (pairs.size() < (source == GainFrom::kDifferences ? 3u : 2u)) break;
    std::vector<Transfer> by_others(pairs.size(), transfer);
    double error = 0;
    for (size_t out = 0; out < pairs.size(); ++out) {
      std::vector<SpectrumPair> others = pairs;
      others.erase(others.begin() + out);
      fit_light(reference, others, source, by_others[out]);
      Floats seen;
      Corrector(reference, by_others[out]).bring_home(pairs[out].now, {}, seen);
      error += std::pow(root_field(seen) - root_field(pairs[out].home), 2.0).sum();
    }
    if (source != GainFrom::kRatio && !(error < least_error)) continue;
    least_error = error, best = source, fit.by_others = std::move(by_others);
  }
  fit_light(reference, pairs, best, fit.whole);
  return fit;
}

}  // namespace libsadapt
