#include "base/xxh64.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "base/file.h"

namespace libsadapt {
namespace {

constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87, kPrime2 = 0xC2B2AE3D27D4EB4F,
                   kPrime3 = 0x165667B19E3779F9, kPrime4 = 0x85EBCA77C2B2AE63,
                   kPrime5 = 0x27D4EB2F165667C5;
constexpr size_t kStripe = 32;

uint64_t rotate(uint64_t bits, int by) { return bits << by | bits >> (64 - by); }
uint64_t mix(uint64_t sum, uint64_t word) { return rotate(sum + word * kPrime2, 31) * kPrime1; }

template <typename Word>
uint64_t take(std::string_view& bytes) {
  Word word;
  std::memcpy(&word, bytes.data(), sizeof word);
  bytes.remove_prefix(sizeof word);
  return word;
}

struct Digest {
  uint64_t sums[4] = {kPrime1 + kPrime2, kPrime2, 0, 0 - kPrime1};
  uint64_t length = 0;

  // Consumes whole stripes, and returns what is left over.
  std::string_view absorb(std::string_view bytes) {
    auto [a, b, c, d] = sums;
    length += bytes.size();
    while (bytes.size() >= kStripe) {
      a = mix(a, take<uint64_t>(bytes));
      b = mix(b, take<uint64_t>(bytes));
      c = mix(c, take<uint64_t>(bytes));
      d = mix(d, take<uint64_t>(bytes));
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    return bytes;
  }

  std::string finish(std::string_view last) {
    std::string_view rest = absorb(last);
    uint64_t hash = kPrime5;
    if (length >= kStripe) {
      hash = rotate(sums[0], 1) + rotate(sums[1], 7) + rotate(sums[2], 12) + rotate(sums[3], 18);
      for (uint64_t sum : sums) hash = (hash ^ mix(0, sum)) * kPrime1 + kPrime4;
    }
    hash += length;
    while (rest.size() >= 8) {
      hash = rotate(hash ^ mix(0, take<uint64_t>(rest)), 27) * kPrime1 + kPrime4;
    }
    if (rest.size() >= 4) {
      hash = rotate(hash ^ take<uint32_t>(rest) * kPrime1, 23) * kPrime2 + kPrime3;
    }
    while (!rest.empty()) hash = rotate(hash ^ take<uint8_t>(rest) * kPrime5, 11) * kPrime1;
    hash = (hash ^ hash >> 33) * kPrime2;
    hash = (hash ^ hash >> 29) * kPrime3;
    char digits[kHashDigits + 1];
    std::snprintf(digits, sizeof digits, "%016" PRIx64, hash ^ hash >> 32);
    return digits;
  }
};

}  // namespace

std::string xxh64(std::string_view bytes) { return Digest().finish(bytes); }

std::string xxh64_of_file(const std::string& path) {
  const File file = File::for_reading(path);
  Digest digest;
  char block[2048 * kStripe];
  for (;;) {
    const size_t size = read_up_to(file.descriptor(), block, sizeof block);
    if (size < sizeof block) return digest.finish({block, size});
    digest.absorb({block, size});
  }
}

}  // namespace libsadapt
