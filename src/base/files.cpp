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
#include <memory>
#include <random>

#include "base/error.h"

namespace tensmith {

std::string read_text(const std::filesystem::path& path) {
  constexpr std::size_t max_bytes = 1 << 30;
  constexpr unsigned piece = 1 << 16;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) reject("cannot read {}: {}", path.string(), std::strerror(errno));
  std::string text;
  for (int count = piece; count > 0;) {
    const std::size_t size = text.size();
    if (size > max_bytes) reject("{} holds more than {} GiB of text", path.string(), max_bytes >> 30);
    text.resize(size + piece);
    count = gzread(file.get(), text.data() + size, piece);
    int status = Z_OK;
    if (const char* cause = gzerror(file.get(), &status); status != Z_OK) reject("cannot read {}", cause);
    text.resize(size + count);
    if (text.find('\0', size) != std::string::npos)
      reject("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string());
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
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
