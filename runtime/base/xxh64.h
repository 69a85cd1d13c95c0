// The hash that finds damage in bundles, generations and logs.
#pragma once

#include <string>
#include <string_view>

namespace libsadapt {

constexpr size_t kHashDigits = 16;

// XXH64 with seed 0, from Yann Collet's specification, in hexadecimal.
std::string xxh64(std::string_view bytes);

// The same of a file, read through a small buffer.
std::string xxh64_of_file(const std::string& path);

}  // namespace libsadapt
