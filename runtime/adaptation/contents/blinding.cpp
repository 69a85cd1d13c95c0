#include "adaptation/contents/blinding.h"

#include "spectrum/algebra.h"

namespace libsadapt {
namespace {

// The moves together count for so many times the standards, whose scores' total variance is 1.
constexpr double kWeightOfMoves = 3, kPenalty = 0.01;

}  // namespace

Floats fit_blinding(const Floats& moves, size_t scores, size_t analytes, const Floats& covariance) {
  const size_t size = scores + analytes, classes = moves.size() / size;
  Floats columns(moves.size());
  for (size_t i = 0; i < moves.size(); ++i) columns[i % size * classes + i / size] = moves[i];
  const Doubles products = gram(columns.data(), size, classes);
  const double weight = kWeightOfMoves / classes;

  Doubles normal(covariance.begin(), covariance.end());
  for (size_t i = 0; i < scores; ++i) {
    for (size_t j = 0; j <= i; ++j) normal[i * scores + j] += weight * products[i * size + j];
    normal[i * scores + i] += kPenalty;
  }
  const Cholesky factor(normal, scores);
  Floats weights;
  for (size_t k = scores; k < size; ++k) {
    const double* moments = &products[k * size];
    for (double w : factor.solve(Doubles(moments, moments + scores))) weights.push_back(weight * w);
  }
  return weights;
}

float shared_direction(const Floats& moves, size_t scores, size_t analytes) {
  std::vector<Floats> directions;
  Floats sum(scores), cosines;
  for (auto move = moves.begin(); move != moves.end(); move += scores + analytes) {
    add_scaled(sum, 1, directions.emplace_back(of_unit_length(Floats(move, move + scores))));
  }
  for (const Floats& own : directions) {
    Floats others = sum;
    add_scaled(others, -1, own);
    cosines.push_back(dot(own, of_unit_length(others)));
  }
  return median(std::move(cosines));
}

}  // namespace libsadapt
