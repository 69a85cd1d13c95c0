#include "adaptation/drift/fringes.h"

#include <algorithm>
#include <complex>
#include <unsupported/Eigen/FFT>

namespace libsadapt {
namespace {

constexpr size_t kGrid = 4096, kPadding = 4, kLength = kGrid * kPadding;

Ripple strongest_along(Doubles place, const Floats& evidence) {
  const double first = place.front(), span = place.back() - first;
  std::vector<float> grid(kLength);
  for (size_t i = 0; i < place.size(); ++i) {
    place[i] = (place[i] - first) / span * (kGrid - 1);
    grid[size_t(place[i] + 0.5)] += evidence[i];
  }
  // It keeps its tables from one call to the next.
  static Eigen::FFT<float> fourier({}, Eigen::FFT<float>::HalfSpectrum);
  std::vector<std::complex<float>> amplitudes;
  fourier.fwd(amplitudes, grid);
  const auto weaker = [](auto a, auto b) { return std::norm(a) < std::norm(b); };
  const size_t end = kPadding * std::min(kGrid, place.size()) / 2;
  const auto* best = std::max_element(&amplitudes[kPadding], &amplitudes[end], weaker);
  for (double& at : place) at *= 2 * M_PI * (best - amplitudes.data()) / kLength;
  return {std::norm(*best), std::move(place)};
}

}  // namespace

Ripple strongest_ripple(const Doubles& wavelength, const Floats& evidence) {
  Doubles wavenumber(wavelength.size()), index(wavelength.size());
  for (size_t i = 0; i < index.size(); ++i) wavenumber[i] = 1 / wavelength[i], index[i] = i;
  Ripple best = strongest_along(wavelength, evidence);
  for (const Doubles* place : {&index, &wavenumber}) {
    // An axis in pixels may start at zero, and has no wavenumbers.
    if (place == &wavenumber && wavelength.front() <= 0) break;
    if (Ripple other = strongest_along(*place, evidence); other.power > best.power) best = other;
  }
  return best;
}

}  // namespace libsadapt
