// One SIMD register of floats: AVX2 on a workstation, NEON on a phone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__SSE__)
#include <xmmintrin.h>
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
inline Lanes magnitude(Lanes a) { return Lanes(IntLanes(a) & INT32_MAX); }

#if defined(__aarch64__)
inline Lanes lesser(Lanes a, Lanes b) { return vminq_f32(a, b); }
inline Lanes greater(Lanes a, Lanes b) { return vmaxq_f32(a, b); }
#else
inline Lanes lesser(Lanes a, Lanes b) { return a < b ? a : b; }
inline Lanes greater(Lanes a, Lanes b) { return a > b ? a : b; }
#endif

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
#elif defined(__SSE__)
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

}  // namespace libsadapt
