#include "model/projection.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/lanes.h"
#include "spectrum/algebra.h"

namespace libsadapt {
namespace {

constexpr size_t kTileRows = 4, kTileBins = 32;
constexpr int64_t kMostRows = 4096, kMostRoots = 4;
// Of every row, and of the spectrum. By Cauchy and Schwarz no sum can then pass 32 bits.
constexpr float kLength = 32000;

// A lane may overflow on the way, which only unsigned ones are allowed to.
using Sums = uint32_t __attribute__((vector_size(4 * kLanes)));

int32_t signed_total(Sums sums) {
  uint32_t sum = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) sum += sums[lane];
  return sum;
}

// Adds the products of one tile with `values` to the lanes of its rows' `sums`, and steps past it.
#if defined(__aarch64__)
using TileValues = int16x8x4_t;
TileValues load_tile_values(const int16_t* values) { return vld1q_s16_x4(values); }

void add_tile(const int16_t*& tile, const TileValues& values, Sums (&sums)[kTileRows]) {
  // From intrinsics, GCC adds a move to every fourth product.
  asm(R"(
    .irp sum, %[a], %[b], %[c], %[d]
        ld1 {v4.8h-v7.8h}, [%[tile]], #64
        smlal  \sum\().4s, v4.4h, %[w].4h
        smlal2 \sum\().4s, v4.8h, %[w].8h
        smlal  \sum\().4s, v5.4h, %[x].4h
        smlal2 \sum\().4s, v5.8h, %[x].8h
        smlal  \sum\().4s, v6.4h, %[y].4h
        smlal2 \sum\().4s, v6.8h, %[y].8h
        smlal  \sum\().4s, v7.4h, %[z].4h
        smlal2 \sum\().4s, v7.8h, %[z].8h
    .endr
  )"
      :
      [a] "+w"(sums[0]), [b] "+w"(sums[1]), [c] "+w"(sums[2]), [d] "+w"(sums[3]), [tile] "+r"(tile)
      :
      [w] "w"(values.val[0]), [x] "w"(values.val[1]), [y] "w"(values.val[2]), [z] "w"(values.val[3])
      : "v4", "v5", "v6", "v7");
}
#else
const int16_t* load_tile_values(const int16_t* values) { return values; }

void add_tile(const int16_t*& tile, const int16_t* values, Sums (&sums)[kTileRows]) {
#pragma GCC unroll 4
  for (size_t row = 0; row < kTileRows; ++row, tile += kTileBins) {
#pragma GCC unroll 4
    for (size_t k = 0; k < kTileBins; k += 2 * kLanes) {
      sums[row] += Sums(pair_products(tile + k, values + k));
    }
  }
}
#endif

// The products of `values` with the rows that so many runs of tiles hold. Several runs at once
// share the loading of `values`, and keep more of the memory's channels busy.
template <size_t kRuns>
void multiply(const int16_t* tiles, const int16_t* values, size_t count, float* products) {
  Sums sums[kRuns][kTileRows] = {};
  const int16_t* runs[kRuns];
#pragma GCC unroll 4
  for (size_t run = 0; run < kRuns; ++run) runs[run] = tiles + run * kTileRows * count;
  for (size_t turns = count / kTileBins; turns > 0; --turns, values += kTileBins) {
    const auto loaded = load_tile_values(values);
#pragma GCC unroll 4
    for (size_t run = 0; run < kRuns; ++run) add_tile(runs[run], loaded, sums[run]);
  }
#pragma GCC unroll 16
  for (size_t row = 0; row < kRuns * kTileRows; ++row) {
    products[row] = signed_total(sums[row / kTileRows][row % kTileRows]);
  }
}

constexpr decltype(&multiply<1>) kMultiply[] = {multiply<1>, multiply<2>, multiply<3>, multiply<4>};
// As many as leave their sums in registers.
constexpr size_t kMostRuns = kLanes == 8 ? 3 : 4;

}  // namespace

Projection::Projection(const Bundle& bundle, const char* part, const std::string& name, size_t bins)
    : bins_(bins) {
  size_t rows = 0, exact_rows = 0;
  for (const Json& view : bundle.settings(part).value(name + "_views", Json::array())) {
    Layer& layer = layers_.emplace_back();
    rows += layer.rows = integer(view, "rows", 1, kMostRows);
    require(layer.rows % kTileRows == 0, "a projection's rows are not whole tiles");
    layer.exact = view.contains("exact") && flag(view, "exact");
    if (layer.exact) exact_rows += layer.rows;
    const Json& scaling = member(view, "scaling");
    if (scaling.is_null()) continue;
    layer.scaling = {size_t(integer(scaling, "reach", 0, bins)),
                     size_t(integer(scaling, "roots", 0, kMostRoots))};
  }
  if (empty()) return;
  rounded_.resize((bins + kTileBins - 1) / kTileBins * kTileBins);
  if (exact_rows > 0) exact_ = bundle.floats(name + "_exact.f32", exact_rows * bins);
  if (exact_rows < rows) {
    require(tiles_.emplace(bundle.path(name + "_tiles.i16")).size() ==
                (rows - exact_rows) * rounded_.size() * sizeof(int16_t),
            "a projection has other shapes than the manifest says");
  }
  by_bin_ = bundle.floats(name + "_bins.f32", 2 * layers_.size() * bins);
  by_row_ = bundle.floats(name + "_rows.f32", 2 * rows);
  apart_.resize(rounded_.size());
  scores_.resize(rows);
}

float Projection::round() {
  const float* apart = apart_.data();
  const float step = std::sqrt(sum_lanes(bins_, [](auto x) { return x * x; }, apart)) / kLength;
  const float inverse = std::isnormal(step) ? 1 / step : 0;
  int16_t* to = rounded_.data();
#pragma GCC unroll 2
  for (size_t turns = rounded_.size() / kQuad; turns > 0; --turns, apart += kQuad, to += kQuad) {
    const Quad whole = map_quad([=](Lanes x) { return x * inverse; }, load_quad(apart));
    store_rounded(to, whole.val[0], whole.val[1]);
    store_rounded(to + 2 * kLanes, whole.val[2], whole.val[3]);
  }
  return step;
}

const float* Projection::apply(Views& views) {
  if (empty()) return views.prepared();
  const int16_t* tiles = tiles_ ? static_cast<const int16_t*>(tiles_->data()) : nullptr;
  const float *exact = exact_.data(), *by_bin = by_bin_.data(), *by_row = by_row_.data();
  float* scores = scores_.data();
  for (const Layer& layer : layers_) {
    const float* viewed = layer.scaling ? views.scaled(*layer.scaling) : views.prepared();
    const auto smoothed = [](auto x, auto centre, auto scale) { return (x - centre) * scale; };
    map_lanes(apart_.data(), bins_, smoothed, viewed, by_bin, by_bin + bins_);
    by_bin += 2 * bins_;
    const float step = layer.exact ? 1 : round();
    if (layer.exact) {
      multiply_rows(exact, layer.rows, apart_.data(), bins_, scores);
      exact += layer.rows * bins_;
    } else {
      for (size_t row = 0, runs = 1; row < layer.rows; row += runs * kTileRows) {
        runs = std::min(kMostRuns, (layer.rows - row) / kTileRows);
        kMultiply[runs - 1](tiles, rounded_.data(), rounded_.size(), scores + row);
        tiles += runs * kTileRows * rounded_.size();
      }
    }
    for (size_t row = 0; row < layer.rows; ++row, ++scores, by_row += 2) {
      *scores = *scores * step * by_row[0] + by_row[1];
    }
  }
  return scores_.data();
}

}  // namespace libsadapt
