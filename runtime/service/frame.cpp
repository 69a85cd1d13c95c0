#include "service/frame.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace libsadapt {

bool Frame::read(int descriptor) {
  constexpr char kCutShort[] = "the input ended inside a frame";
  uint32_t lengths[2];
  const size_t came = read_up_to(descriptor, lengths, sizeof lengths);
  if (came == 0) return false;
  require(came == sizeof lengths, kCutShort);
  require(lengths[0] <= kLargestJson && lengths[1] <= kLargestData,
          "a frame is too large: the limits are 1 MiB of JSON and 4 MiB of data");
  json_.resize(lengths[0]);
  data_bytes_ = lengths[1];
  if (data_.size() * sizeof(float) < data_bytes_) data_ = Floats(data_bytes_ / sizeof(float) + 1);
  require(read_up_to(descriptor, json_.data(), json_.size()) == json_.size(), kCutShort);
  require(read_up_to(descriptor, data_.data(), data_bytes_) == data_bytes_, kCutShort);
  return true;
}

std::string encode_frame(std::string_view json, std::string_view data) {
  const uint32_t lengths[] = {static_cast<uint32_t>(json.size()),
                              static_cast<uint32_t>(data.size())};
  std::string bytes(reinterpret_cast<const char*>(lengths), sizeof lengths);
  return bytes.append(json).append(data);
}

std::string error_frame(const std::string& message) {
  return encode_frame(to_text({{"error", message}}));
}

}  // namespace libsadapt
