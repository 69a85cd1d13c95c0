// The dense algebra that the fits need. Eigen compiles slowly, and so stays behind this header.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/floats.h"

namespace libsadapt {

using Doubles = std::vector<double>;

float total(const float* values, size_t count);
float dot(const float* a, const float* b, size_t count);

// The product of each of a table's rows with `other`.
void multiply_rows(const float* table, size_t rows, const float* other, size_t length,
                   float* products);

// to += scale * from.
void add_scaled(float* to, float scale, const float* from, size_t count);

// The same for whole vectors.
inline float total(const Floats& values) { return total(values.data(), values.size()); }
inline float dot(const Floats& a, const Floats& b) { return dot(a.data(), b.data(), a.size()); }
inline void add_scaled(Floats& to, float scale, const Floats& from) {
  add_scaled(to.data(), scale, from.data(), from.size());
}

Floats scaled(Floats values, float factor);
// Zeros stay zeros.
Floats of_unit_length(Floats values);
bool all_finite(const Floats& values);

template <typename Values>
int argmax(const Values& values) {
  return std::max_element(values.begin(), values.end()) - values.begin();
}

// The value that this share of the others lie below. `values` must not be empty.
float quantile(Floats values, float share);

// The upper of the middle values.
inline float median(Floats values) { return quantile(std::move(values), 0.5f); }

// The lower triangle of rows * rows', in a square matrix.
Doubles gram(const float* rows, size_t row_count, size_t length);

// Orthonormal rows that span the same space as `rows`. There are fewer if those are dependent.
Floats orthonormal_span(const float* rows, size_t row_count, size_t length);

// The factor L of a positive definite matrix L * L', of which only the lower triangle is read.
// What is solved with a matrix that is far from positive definite is NaN.
class Cholesky {
 public:
  Cholesky(const Doubles& matrix, size_t size);

  // The x for which matrix * x = right.
  Doubles solve(Doubles right) const;

  // Replaces the table [size, length] with L^-1 * table.
  void whiten(float* table, size_t length) const;

 private:
  Doubles factor_;
  size_t size_;
};

}  // namespace libsadapt
