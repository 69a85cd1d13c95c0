// Elapsed time, and its median over any number of events in fixed memory.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>

namespace libsadapt {

class Stopwatch {
 public:
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }
  double seconds() const { return microseconds() / 1e6; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// A histogram whose buckets are 1% wide.
class MedianTime {
 public:
  void add(double microseconds) {
    const double bucket = std::log(std::max(microseconds, 1.0)) / kBucketWidth;
    ++counts_[std::min(static_cast<size_t>(bucket), counts_.size() - 1)];
    ++total_;
  }

  std::optional<double> microseconds() const {
    uint64_t seen = 0;
    for (size_t bucket = 0; total_ && bucket < counts_.size(); ++bucket) {
      seen += counts_[bucket];
      if (2 * seen >= total_) return std::exp((bucket + 0.5) * kBucketWidth);
    }
    return std::nullopt;
  }

 private:
  static constexpr double kBucketWidth = 0.01;
  std::array<uint64_t, 1700> counts_{};
  uint64_t total_ = 0;
};

}  // namespace libsadapt
