// One SIMD register of floats: AVX2 on a workstation, NEON on a phone.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif

namespace libsadapt {

#if defined(__AVX2__)
constexpr size_t kLanes = 8;
#else
constexpr size_t kLanes = 4;
#endif

using Lanes = float __attribute__((vector_size(4 * kLanes)));
using IntLanes = int32_t __attribute__((vector_size(4 * kLanes)));

inline Lanes load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

inline void store(float* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof lanes); }
inline Lanes splat(float value) { return value - Lanes{}; }

// Four registers, which ARM loads or stores in one instruction.
constexpr size_t kQuad = 4 * kLanes;

#if defined(__aarch64__)
using Quad = float32x4x4_t;
inline Quad load_quad(const float* from) { return vld1q_f32_x4(from); }
inline void store(float* to, Quad quad) { vst1q_f32_x4(to, quad); }
inline Lanes distance(Lanes a, Lanes b) { return vabdq_f32(a, b); }
inline Lanes lesser(Lanes a, Lanes b) { return vminq_f32(a, b); }
inline Lanes greater(Lanes a, Lanes b) { return vmaxq_f32(a, b); }
#else
struct Quad {
  Lanes val[4];
};
inline Quad load_quad(const float* from) {
  return {{load(from), load(from + kLanes), load(from + 2 * kLanes), load(from + 3 * kLanes)}};
}
inline void store(float* to, Quad quad) {
#pragma GCC unroll 4
  for (size_t n = 0; n < 4; ++n) store(to + n * kLanes, quad.val[n]);
}
inline Lanes distance(Lanes a, Lanes b) { return Lanes(IntLanes(a - b) & INT32_MAX); }
inline Lanes lesser(Lanes a, Lanes b) { return a < b ? a : b; }
inline Lanes greater(Lanes a, Lanes b) { return a > b ? a : b; }
#endif

#if defined(__aarch64__)
inline Lanes root_of(Lanes a) { return vsqrtq_f32(a); }
inline Lanes positive(Lanes a) { return vmaxnmq_f32(a, Lanes{}); }

// As the nearest 16-bit integers.
inline void store_rounded(int16_t* to, Lanes a, Lanes b) {
  vst1q_s16(to, vuzp1q_s16(int16x8_t(vcvtnq_s32_f32(a)), int16x8_t(vcvtnq_s32_f32(b))));
}
#elif defined(__AVX2__)
inline Lanes root_of(Lanes a) { return _mm256_sqrt_ps(a); }
inline Lanes positive(Lanes a) { return _mm256_max_ps(a, Lanes{}); }

inline void store_rounded(int16_t* to, Lanes a, Lanes b) {
  const __m256i by_halves = _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b));
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_permute4x64_epi64(by_halves, 0xD8));
}

// The products of `2 * kLanes` 16-bit integers, summed in neighbouring pairs.
inline IntLanes pair_products(const int16_t* a, const int16_t* b) {
  return IntLanes(_mm256_madd_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(a)),
                                    _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b))));
}
#else
inline Lanes root_of(Lanes a) { return _mm_sqrt_ps(a); }
inline Lanes positive(Lanes a) { return _mm_max_ps(a, Lanes{}); }

inline void store_rounded(int16_t* to, Lanes a, Lanes b) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to),
                   _mm_packs_epi32(_mm_cvtps_epi32(a), _mm_cvtps_epi32(b)));
}

inline IntLanes pair_products(const int16_t* a, const int16_t* b) {
  return IntLanes(_mm_madd_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(a)),
                                 _mm_loadu_si128(reinterpret_cast<const __m128i*>(b))));
}
#endif

inline float root_of(float a) { return std::sqrt(a); }
inline float positive(float a) { return a > 0 ? a : 0; }
inline float distance(float a, float b) { return std::abs(a - b); }
inline float lesser(float a, float b) { return a < b ? a : b; }

inline float sum_of(Lanes a) {
  float sum = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) sum += a[lane];
  return sum;
}

template <typename Rule, typename... Quads>
Quad map_quad(Rule rule, Quads... quads) {
  return {
      {rule(quads.val[0]...), rule(quads.val[1]...), rule(quads.val[2]...), rule(quads.val[3]...)}};
}

// to[i] = rule(from[i]...), where `rule` takes floats and registers alike. `to` may be one of
// `from`, or begin before it. On ARM this takes a third of the instructions of a loop that the
// compiler vectorises.
template <typename Rule, typename... From>
void map_lanes(float* to, size_t count, Rule rule, const From*... from) {
  for (size_t turns = count / kQuad; turns > 0; --turns, to += kQuad, ((from += kQuad), ...)) {
    store(to, map_quad(rule, load_quad(from)...));
  }
  for (size_t i = 0; i < count % kQuad; ++i) to[i] = rule(from[i]...);
}

// The sum of rule(from[i]...), likewise.
template <typename Rule, typename... From>
float sum_lanes(size_t count, Rule rule, const From*... from) {
  Lanes a = {}, b = {}, c = {}, d = {};
  for (size_t turns = count / kQuad; turns > 0; --turns, ((from += kQuad), ...)) {
    const Quad terms = map_quad(rule, load_quad(from)...);
    a += terms.val[0], b += terms.val[1], c += terms.val[2], d += terms.val[3];
  }
  float sum = sum_of((a + b) + (c + d));
  for (size_t i = 0; i < count % kQuad; ++i) sum += rule(from[i]...);
  return sum;
}

// Each neighbouring pair's sum: those of `a`, then those of `b`. AVX2 does so in each half, since
// crossing from one to the other is slow.
inline Lanes pair_sums(Lanes a, Lanes b) {
#if defined(__aarch64__)
  return vpaddq_f32(a, b);
#elif defined(__AVX2__)
  return Lanes{a[0], a[2], b[0], b[2], a[4], a[6], b[4], b[6]} +
         Lanes{a[1], a[3], b[1], b[3], a[5], a[7], b[5], b[7]};
#else
  return Lanes{a[0], a[2], b[0], b[2]} + Lanes{a[1], a[3], b[1], b[3]};
#endif
}

// The total of each of `kLanes` registers.
inline Lanes totals(const Lanes* rows) {
  const Lanes a = pair_sums(pair_sums(rows[0], rows[1]), pair_sums(rows[2], rows[3]));
#if defined(__AVX2__)
  const Lanes b = pair_sums(pair_sums(rows[4], rows[5]), pair_sums(rows[6], rows[7]));
  return Lanes{a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]} +
         Lanes{a[4], a[5], a[6], a[7], b[4], b[5], b[6], b[7]};
#else
  return a;
#endif
}

// Adam's moments decay into denormals, which some processors handle a hundred times slower.
inline void flush_denormals_to_zero() {
#if defined(__aarch64__)
  uint64_t control;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | uint64_t{1} << 24));
#else
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

}  // namespace libsadapt
