#include "spectrum/algebra.h"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <algorithm>

#include "base/lanes.h"

namespace libsadapt {
namespace {

// A table of rows, as we store it, is Eigen's matrix of columns, and a lower triangle its upper.
using Columns = Eigen::Map<const Eigen::MatrixXf>;
using Square = Eigen::Map<Eigen::MatrixXd>;
using ConstSquare = Eigen::Map<const Eigen::MatrixXd>;

}  // namespace

float total(const float* values, size_t count) {
  return sum_lanes(count, [](auto x) { return x; }, values);
}

float dot(const float* a, const float* b, size_t count) {
  return sum_lanes(count, [](auto x, auto y) { return x * y; }, a, b);
}

void multiply_rows(const float* table, size_t rows, const float* other, size_t length,
                   float* products) {
  // Four at a time, for which `other` is read only once.
  for (; rows >= 4; rows -= 4, table += 4 * length) {
    const float *row[] = {table, table + length, table + 2 * length, table + 3 * length},
                *x = other;
    Lanes sums[4][2] = {};
    for (size_t turns = length / kQuad; turns > 0; --turns, x += kQuad) {
      const Quad shared = load_quad(x);
#pragma GCC unroll 4
      for (size_t k = 0; k < 4; row[k++] += kQuad) {
        const Quad own = load_quad(row[k]);
#pragma GCC unroll 4
        for (size_t n = 0; n < 4; ++n) sums[k][n % 2] += own.val[n] * shared.val[n];
      }
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; ++k) {
      *products++ = sum_of(sums[k][0] + sums[k][1]) + dot(row[k], x, length % kQuad);
    }
  }
  for (; rows > 0; --rows, table += length) *products++ = dot(table, other, length);
}

void add_scaled(float* to, float scale, const float* from, size_t count) {
  map_lanes(to, count, [scale](auto sum, auto x) { return sum + scale * x; }, to, from);
}

Floats scaled(Floats values, float factor) {
  map_lanes(values.data(), values.size(), [factor](auto x) { return factor * x; }, values.data());
  return values;
}

Floats of_unit_length(Floats values) {
  const float length = std::sqrt(dot(values, values));
  return scaled(std::move(values), length > 0 ? 1 / length : 0);
}

bool all_finite(const Floats& values) {
  return std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
}

float quantile(Floats values, float share) {
  const auto place = values.begin() + std::min<size_t>(share * values.size(), values.size() - 1);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

Doubles gram(const float* rows, size_t row_count, size_t length) {
  // In stretches that are short enough to sum in single precision.
  constexpr size_t kStretch = 512;
  Doubles matrix(row_count * row_count);
  const Columns columns(rows, length, row_count);
  Eigen::MatrixXf part = Eigen::MatrixXf::Zero(row_count, row_count);
  for (size_t start = 0; start < length; start += kStretch) {
    const auto stretch = columns.middleRows(start, std::min(kStretch, length - start));
    part.triangularView<Eigen::Upper>() = stretch.transpose() * stretch;
    Square(matrix.data(), row_count, row_count) += part.cast<double>();
  }
  return matrix;
}

Floats orthonormal_span(const float* rows, size_t row_count, size_t length) {
  // Of a row's length: less than this is rounding.
  constexpr float kIndependent = 1e-3f;
  if (row_count == 0) return {};
  Eigen::MatrixXf columns = Columns(rows, length, row_count);
  for (auto column : columns.colwise()) column.normalize();
  Eigen::ColPivHouseholderQR<Eigen::MatrixXf> factors(columns);
  factors.setThreshold(kIndependent);
  Floats span(factors.rank() * length);
  for (Eigen::Index k = 0; k < factors.rank(); ++k) {
    Eigen::VectorXf axis = Eigen::VectorXf::Unit(length, k);
    axis.applyOnTheLeft(factors.householderQ());
    std::copy(axis.begin(), axis.end(), &span[k * length]);
  }
  return span;
}

Cholesky::Cholesky(const Doubles& matrix, size_t size) : factor_(size * size), size_(size) {
  Square factor(factor_.data(), size, size);
  // The ridge keeps a direction that rounding has lost from taking a huge step. It grows until it
  // outweighs the rounding.
  for (double ridge = 1e-6; ridge < 10; ridge *= 10) {
    factor = ConstSquare(matrix.data(), size, size).transpose();
    factor.diagonal() += ridge * factor.diagonal().cwiseAbs();
    if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(factor).info() == Eigen::Success) return;
  }
  factor.setConstant(NAN);
}

Doubles Cholesky::solve(Doubles right) const {
  const ConstSquare factor(factor_.data(), size_, size_);
  Eigen::Map<Eigen::VectorXd> x(right.data(), size_);
  factor.triangularView<Eigen::Lower>().solveInPlace(x);
  factor.transpose().triangularView<Eigen::Upper>().solveInPlace(x);
  return right;
}

void Cholesky::whiten(float* table, size_t length) const {
  // Row by row, since Eigen's solver is several times slower on so wide a table.
  for (size_t i = 0; i < size_; ++i) {
    float* row = table + i * length;
    const auto of = [&](size_t j) -> float { return factor_[j * size_ + i]; };
    for (size_t j = 0; j < i; ++j) add_scaled(row, -of(j), table + j * length, length);
    map_lanes(row, length, [scale = 1 / of(i)](auto x) { return scale * x; }, row);
  }
}

}  // namespace libsadapt
