// A vector of floats that XNNPACK may be handed, and arrays as the bytes that are stored or sent.
#pragma once

#include <cstddef>
#include <new>
#include <string_view>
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

template <typename Array>
std::string_view bytes_of(const Array& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]};
}

// The whole values that `bytes` holds.
template <typename Array>
Array array_in(std::string_view bytes) {
  Array values(bytes.size() / sizeof(typename Array::value_type));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes_of(values).size());
  return values;
}

}  // namespace libsadapt
