#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// Changes to lines of source files, as new text or as a unified diff. Every other byte stays as it is.
namespace tensmith::formats {

// Each line of `text` gets the indent and the ending of line number `line`, which counts from 1 in the unchanged file.
// An insertion follows that line, and goes one level deeper if it opens a block with a colon. It may follow line 0.
struct LineEdit {
  std::int64_t line = 1;
  bool insert = false;
  std::string text;

  auto fields(this auto& self) { return std::tie(self.line, self.insert, self.text); }
};

struct EditedFile {
  std::string path;  // canonical
  std::string text;  // before the edits
  std::vector<LineEdit> edits;

  auto fields(this auto& self) { return std::tie(self.path, self.text, self.edits); }
};

// With no edits yet. Rejects a file that cannot be read, or is not text.
EditedFile read_for_editing(const std::filesystem::path& path);

std::int64_t count_lines(std::string_view text);

std::string edited_text(const EditedFile& file);

// For `patch -p1` and `git apply`, in the current folder if that holds every file. Its first line says where.
std::string unified_diff(const std::vector<EditedFile>& files);

}  // namespace tensmith::formats
