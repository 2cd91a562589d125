#include "base/sha256.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>

#include "base/error.h"

namespace tensmith {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), sum.data()) == nullptr) {
    fail("OpenSSL cannot compute SHA-256 here");
  }
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

}  // namespace tensmith
