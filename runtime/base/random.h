// Seeded draws that are the same on every processor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace libsadapt {

// SplitMix64 (Steele, Lea and Flood, 2014).
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  // From 0 to `count` - 1, for counts under 2^32.
  size_t below(size_t count) { return (next() >> 32) * count >> 32; }

  // In [0, 1).
  float uniform() { return static_cast<float>(next() >> 40) * 0x1p-24f; }

 private:
  uint64_t state_;
};

}  // namespace libsadapt
