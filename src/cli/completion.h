#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

namespace tensmith::cli {

// The words that could finish the last one of a command line. An option's values are those in its type name, `a|b`.
// None means that the shell should offer files.
std::vector<std::string> completions(const CLI::App& program, const std::string& line);

}  // namespace tensmith::cli
