#include "cli/completion.h"

#include <filesystem>
#include <ranges>

#include "formats/tsm.h"

namespace tensmith::cli {
namespace {

using Words = std::vector<std::string>;

Words split(std::string_view text, char separator) {
  return text | std::views::split(separator) | std::ranges::to<Words>();
}

Words problems_near(const std::string& start) {
  Words names;
  for (const formats::Builtin& builtin : formats::builtins()) names.emplace_back(builtin.name);
  const std::filesystem::path folder = std::filesystem::path(start).remove_filename();
  std::error_code unreadable;
  for (const auto& file : std::filesystem::directory_iterator(folder / ".", unreadable))
    names.push_back(folder / file.path().filename());
  return names;
}

Words choices_at(const CLI::App& command, const std::string& previous, const std::string& start) {
  const CLI::Option* option = previous.starts_with("--") ? command.get_option_no_throw(previous) : nullptr;
  if (option != nullptr && option->get_items_expected_min() > 0)
    return option->get_type_name().contains('|') ? split(option->get_type_name(), '|') : Words();
  Words names;
  if (start.starts_with('-')) {
    for (const CLI::Option* each : command.get_options()) names.push_back(each->get_name());
    return names;
  }
  for (const CLI::App* each : command.get_subcommands({})) names.push_back(each->get_name());
  return command.get_option_no_throw("PROBLEM") != nullptr ? problems_near(start) : names;
}

}  // namespace

std::vector<std::string> completions(const CLI::App& program, const std::string& line) {
  Words words = split(line, ' ');
  if (words.size() < 2) return {};
  const std::string start = words.back();
  words.pop_back();
  const CLI::App* command = &program;
  for (const std::string& word : words) {
    const auto named = command->get_subcommands([&](const CLI::App* each) { return each->get_name() == word; });
    if (!named.empty()) command = named.front();
  }
  Words choices = choices_at(*command, words.back(), start);
  std::erase_if(choices, [&](const std::string& choice) { return !choice.starts_with(start); });
  return choices;
}

}  // namespace tensmith::cli
