// Calls one closed-form piece on a table of f64 from standard input, and writes f64.
#include <cstdio>
#include <string>

#include "adaptation/contents/blinding.h"
#include "adaptation/drift/fringes.h"

using namespace libsadapt;

template <typename Values>
void put(const Values& values) {
  for (double value : values) std::fwrite(&value, sizeof value, 1, stdout);
}

int main(int, char** arguments) {
  const std::string piece = arguments[1];
  const size_t rows = std::stoul(arguments[2]), length = std::stoul(arguments[3]);
  Doubles table(rows * length), square(rows * rows);
  if (std::fread(table.data(), sizeof(double), table.size(), stdin) != table.size()) return 1;
  const bool factorises = std::fread(square.data(), sizeof(double), square.size(), stdin) > 0;
  const Cholesky factor(square, factorises ? rows : 0);
  Floats floats(table.begin(), table.end());
  if (piece == "gram") put(gram(floats.data(), rows, length));
  if (piece == "span") put(orthonormal_span(floats.data(), rows, length));
  if (piece == "solve") put(factor.solve(table));
  if (piece == "whiten") {
    factor.whiten(floats.data(), length);
    put(floats);
  }
  // The moves have two analytes, and the covariance is the first rows of the table.
  const size_t analytes = 2, scores = length - analytes;
  if (piece == "shared") put(Doubles{shared_direction(floats, scores, analytes)});
  if (piece == "blinding") {
    Floats covariance;
    for (size_t i = 0; i < scores * length; ++i) {
      if (i % length < scores) covariance.push_back(floats[i]);
    }
    floats.erase(floats.begin(), floats.begin() + scores * length);
    put(fit_blinding(floats, scores, analytes, covariance));
  }
  if (piece == "ripple") {
    const Ripple ripple = strongest_ripple(Doubles(table.begin(), table.begin() + length),
                                           Floats(floats.begin() + length, floats.end()));
    put(Doubles{ripple.power});
    put(ripple.phase);
  }
}
