// A vector of floats that XNNPACK may be handed.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace libsadapt {

// XNNPACK's kernels may read a little past the end of a tensor.
template <typename T>
struct PaddedAllocator {
  using value_type = T;
  static constexpr size_t kCacheLine = 64;

  PaddedAllocator() = default;
  template <typename U>
  PaddedAllocator(const PaddedAllocator<U>&) {}

  T* allocate(size_t count) {
    return static_cast<T*>(
        ::operator new(count * sizeof(T) + kCacheLine, std::align_val_t{kCacheLine}));
  }
  void deallocate(T* memory, size_t) { ::operator delete(memory, std::align_val_t{kCacheLine}); }
  bool operator==(const PaddedAllocator&) const { return true; }
  bool operator!=(const PaddedAllocator&) const { return false; }
};

using Floats = std::vector<float, PaddedAllocator<float>>;

}  // namespace libsadapt
