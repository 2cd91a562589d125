#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <locale>
#include <memory>
#include <random>

#include "base/error.h"

namespace tensmith {

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) reject("cannot read {}: {}", path.string(), std::strerror(errno));
  std::string text;
  std::string buffer(1 << 16, '\0');
  while (gzeof(file.get()) == 0) {
    const int count = gzread(file.get(), buffer.data(), buffer.size());
    int status = Z_OK;
    if (const char* cause = gzerror(file.get(), &status); status != Z_OK) reject("cannot read {}", cause);
    const std::string_view piece(buffer.data(), count);
    if (piece.contains('\0')) reject("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string());
    if (text.size() + piece.size() > most_bytes)
      reject("{} holds more than {} MiB of text, the limit for such a file", path.string(), most_bytes >> 20);
    text += piece;
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void require_utf8(std::string_view text, const std::string& source) {
  const auto* bytes = reinterpret_cast<const char8_t*>(text.data());
  std::mbstate_t state{};
  const std::size_t sound = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic())
                                .length(state, bytes, bytes + text.size(), text.size());
  if (sound == text.size()) return;
  reject("{}:{}: the byte {:#04x} is not UTF-8; save the file as UTF-8", source,
         1 + std::ranges::count(text.substr(0, sound), '\n'), static_cast<unsigned char>(text[sound]));
}

void forget_pages(std::string_view mapped) {
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(mapped.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(mapped.data()) - lead, lead + mapped.size(), MADV_DONTNEED);
}

MappedFile map_file(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) reject("cannot read {}: {}", path.string(), std::strerror(errno));
  const Descriptor owner(file, "read a file");
  if (!std::filesystem::is_regular_file(path)) reject("{} is not a file", path.string());
  return MappedFile(file);
}

bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces) {
  const std::filesystem::path draft = path.parent_path() / fmt::format(".tensmith-{:08x}", std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  for (const std::string_view piece : pieces) file << piece;
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(draft.c_str());
  fail("cannot write {}: {}", path.string(), cause);
}

}  // namespace tensmith
