#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace tensmith {

// A text file's contents, decompressed if it is gzipped and without a UTF-8 byte order mark.
// Rejects a file that cannot be read, that decompresses to over `most_bytes`, or that has a zero byte, as UTF-16 does.
std::string read_text(const std::filesystem::path& path, std::size_t most_bytes = 1 << 30);

// Rejects text that is not UTF-8, with the line at fault. read_text does not, since source code may be in Latin-1.
void require_utf8(std::string_view text, const std::string& source);

// A file's bytes as they are. Rejects one that cannot be read.
MappedFile map_file(const std::filesystem::path& path);

// Gives back the memory of a part of a mapped file, which is read from the file again if it is needed.
void forget_pages(std::string_view mapped);

// Whether `path` is `folder` or lies below it, by their spelling alone.
bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder);

// Writes `pieces` to a new file that then takes the place of `path`, so a failure leaves what was there.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> pieces);

}  // namespace tensmith
