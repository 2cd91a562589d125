#include "formats/patch.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/files.h"

namespace tensmith::formats {
namespace {

using Lines = std::span<const std::string_view>;

// A line with its ending, and its mark in a diff: ' ', '-' or '+'.
struct MarkedLine {
  char mark;
  std::string text;
};

std::vector<std::string_view> lines_with_endings(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  }
  return lines;
}

std::string_view indent_of(std::string_view line) { return line.substr(0, line.find_first_not_of(" \t")); }

std::string_view trimmed_line(std::string_view line) {
  line.remove_prefix(indent_of(line).size());
  return line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
}

// For text that follows the first of `lines`. A block's own indent is the only one that Python accepts in it.
std::string indent_after(Lines lines) {
  const auto is_code = [](std::string_view line) {
    return !trimmed_line(line).empty() && trimmed_line(line)[0] != '#';
  };
  const auto next = std::find_if(lines.begin() + 1, lines.end(), is_code);
  const std::string_view following = next != lines.end() ? indent_of(*next) : "";
  const std::string_view line = trimmed_line(lines[0]);
  const std::string own(indent_of(lines[0]));
  if (line.empty()) return std::string(following);
  const bool opens =
      is_code(line) && (line.ends_with(':') || trimmed_line(line.substr(0, line.find('#'))).ends_with(':'));
  if (opens && following.size() > own.size()) return std::string(following);
  return opens && line.ends_with(':') && !line.contains('#') ? own + (own.ends_with('\t') ? "\t" : "    ") : own;
}

// What becomes of the first of `lines`. Line 0 is an empty one.
std::string edited_line(Lines lines, std::int64_t number, const std::vector<LineEdit>& edits,
                        std::string_view newline) {
  const std::string_view line = lines[0];
  if (line.ends_with('\n')) newline = line.ends_with("\r\n") ? "\r\n" : "\n";
  std::string kept(line);
  if (number > 0 && !line.ends_with('\n')) kept += newline;
  std::string inserted;
  for (const LineEdit& edit : edits) {
    if (edit.line != number) continue;
    const std::string indent = number == 0 ? "" : edit.insert ? indent_after(lines) : std::string(indent_of(line));
    std::string text;
    for (const std::string_view part : lines_with_endings(edit.text)) {
      text += fmt::format("{}{}{}", indent, part.substr(0, part.find_last_not_of("\r\n") + 1), newline);
    }
    edit.insert ? inserted += text : kept = text;
  }
  std::string text = kept + inserted;
  if (number > 0 && !line.ends_with('\n') && !text.empty()) text.resize(text.size() - newline.size());
  return text;
}

std::vector<MarkedLine> marked_lines(const EditedFile& file) {
  // A byte order mark stays at the start of the file, whatever becomes of the first line.
  const std::string order_mark = file.text.starts_with("\xef\xbb\xbf") ? file.text.substr(0, 3) : "";
  std::vector<std::string_view> lines = lines_with_endings(std::string_view(file.text).substr(order_mark.size()));
  const std::string_view newline = !lines.empty() && lines[0].ends_with("\r\n") ? "\r\n" : "\n";
  lines.insert(lines.begin(), "");
  if (lines.size() == 1) lines.emplace_back("");
  const auto edited = [&](std::size_t number) {
    return edited_line(Lines(lines).subspan(number), static_cast<std::int64_t>(number), file.edits, newline);
  };
  std::vector<MarkedLine> marked;
  for (std::size_t number = 1; number < lines.size(); ++number) {
    const std::string before = (number == 1 ? order_mark : "") + std::string(lines[number]);
    const std::string after = (number == 1 ? order_mark + edited(0) : "") + edited(number);
    const std::vector<std::string_view> parts = lines_with_endings(after);
    const auto same = std::ranges::find(parts, before);
    if (same == parts.end() && !before.empty()) marked.push_back({'-', before});
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      marked.push_back({part == same ? ' ' : '+', std::string(*part)});
    }
  }
  return marked;
}

std::string hunks_of(const std::vector<MarkedLine>& lines) {
  constexpr std::ptrdiff_t context = 3;
  const auto is_change = [](const MarkedLine& line) { return line.mark != ' '; };
  std::string text;
  for (auto change = std::ranges::find_if(lines, is_change); change != lines.end();) {
    const auto first = change - std::min(context, change - lines.begin());
    auto end = change;
    for (; change != lines.end() && change - end <= 2 * context; change = std::find_if(end, lines.end(), is_change)) {
      end = change + 1;
    }
    end += std::min(context, lines.end() - end);
    const auto range_without = [&](char mark) {
      const auto counts = [&](const MarkedLine& line) { return line.mark != mark; };
      const auto length = std::count_if(first, end, counts);
      return fmt::format("{},{}", std::count_if(lines.begin(), first, counts) + (length > 0 ? 1 : 0), length);
    };
    text += fmt::format("@@ -{} +{} @@\n", range_without('+'), range_without('-'));
    for (const auto& [mark, line] : std::span(first, end)) {
      text += mark + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
  }
  return text;
}

// Both programs read C's quotes.
std::string name_in_diff(const std::string& name) {
  std::string spelled;
  for (const char letter : name) {
    const bool plain = static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\';
    spelled += plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<int>(letter));
  }
  return spelled.find_first_of(" \\") == std::string::npos ? name : '"' + spelled + '"';
}

}  // namespace

EditedFile read_for_editing(const std::filesystem::path& path) {
  const MappedFile contents = map_file(path);
  if (contents.bytes().contains('\0')) {
    reject("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string());
  }
  return {std::filesystem::canonical(path), std::string(contents.bytes())};
}

std::int64_t count_lines(std::string_view text) { return std::ssize(lines_with_endings(text)); }

std::string edited_text(const EditedFile& file) {
  std::string text;
  for (const auto& [mark, line] : marked_lines(file)) text += mark != '-' ? line : "";
  return text;
}

std::string unified_diff(const std::vector<EditedFile>& files) {
  std::filesystem::path folder = std::filesystem::current_path();
  const auto holds = [&](const EditedFile& file) { return lies_in(file.path, folder); };
  if (!std::ranges::all_of(files, holds)) folder = std::filesystem::path(files.front().path).parent_path();
  while (!std::ranges::all_of(files, holds)) folder = folder.parent_path();
  std::string text = fmt::format("Apply this in {}, with patch -p1 or git apply.\n\n", name_in_diff(folder));
  for (const EditedFile& file : files) {
    const std::string name = std::filesystem::path(file.path).lexically_relative(folder);
    const std::string hunks = hunks_of(marked_lines(file));
    if (hunks.empty()) continue;
    text += fmt::format("--- {}\n+++ {}\n{}", name_in_diff("a/" + name), name_in_diff("b/" + name), hunks);
  }
  return text;
}

}  // namespace tensmith::formats
