#include "formats/pypto.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>

#include "base/files.h"
#include "formats/json.h"
#include "formats/python_format.h"
#include "formats/recording.h"
#include "space/operators.h"

namespace tensmith::formats {
namespace {

namespace fs = std::filesystem;

std::int64_t count_from(std::int64_t least, const Field& field) {
  if (field.integer() < least || field.integer() > INT32_MAX) field.reject("expected a count, from {}", least);
  return field.integer();
}

// "Matmul_int8_48_1536_24576"
space::MatmulShape matmul_named(const std::string& name) {
  std::string spaced = name;
  std::ranges::replace(spaced, '_', ' ');
  std::istringstream words(spaced);
  std::string operation;
  std::string dtype;
  space::MatmulShape shape;
  words >> operation >> dtype >> shape.m >> shape.k >> shape.n;
  int bits = 0;
  const std::size_t digits = std::min(dtype.find_first_of("0123456789"), dtype.size());
  std::from_chars(dtype.data() + digits, dtype.data() + dtype.size(), bits);
  if (words.fail() || !words.eof() || lower_case(operation) != "matmul" || std::min({shape.m, shape.k, shape.n}) < 1) {
    reject("expected a list of values, or a name such as Matmul_int8_48_1536_24576, not '{}'", name);
  }
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) reject("'{}' is not a type of 8, 16, 32 or 64 bits", dtype);
  shape.element_bytes = bits / 8;
  return shape;
}

std::vector<space::Value> pypto_values(const Field& field, const space::TileBuffers& buffers, PyptoConfig& config) {
  std::vector<space::Value> values;
  if (!field.json().is_string()) {
    for (const Field& item : field.items()) values.push_back(item.json().is_null() ? "None" : item.value());
    if (values.empty()) field.reject("a parameter needs at least one value");
    return values;
  }
  try {
    values = space::matmul_tiles(matmul_named(field.text()), buffers);
  } catch (const InputError& error) {
    field.reject("{}", error.what());
  }
  config.generated.push_back(fmt::format("{}: {}", field.text(), space::python_text(space::Tuple{values})));
  return values;
}

void add_entry(const Field& entry, const std::string& file, const space::TileBuffers& buffers, PyptoConfig& config) {
  config.entries.push_back({file, count_from(1, entry["line"]), entry["string"].text(), true, entry.where()});
  for (const auto& member : entry.json().items()) {
    const std::string& name = member.key();
    if (name == "line" || name == "string") continue;
    if (std::ranges::contains(config.parameters, name, &space::Parameter::name)) {
      entry.reject("another entry already has a parameter called '{}'", name);
    }
    config.parameters.push_back({name, pypto_values(entry[name], buffers, config)});
    config.entries.back().verbatim = false;
  }
}

// A field uses one parameter, so each value need be tried only once.
void check_texts(const PyptoConfig& config) {
  space::Knobs knobs;
  for (const space::Parameter& parameter : config.parameters) knobs.push_back({parameter.name, parameter.values[0]});
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    for (const space::Value& value : config.parameters[i].values) {
      knobs[i].value = value;
      for (const PyptoEntry& entry : config.entries) entry.text_for(knobs);
    }
  }
}

}  // namespace

std::string PyptoEntry::text_for(const space::Knobs& knobs) const try {
  return verbatim ? text : python_format(text, knobs);
} catch (const InputError& error) {
  reject("{}.string: {}", where, error.what());
}

std::int64_t PyptoConfig::combinations() const {
  std::int64_t count = 1;
  for (const space::Parameter& parameter : parameters) count *= std::ssize(parameter.values);
  return count;
}

std::int64_t PyptoConfig::number_of(const space::Knobs& knobs) const {
  std::int64_t number = 0;
  for (const auto& [name, values] : parameters) {
    number = number * std::ssize(values) + (std::ranges::find(values, *space::find(knobs, name)) - values.begin());
  }
  return number;
}

PyptoConfig read_pypto(const fs::path& path, const space::TileBuffers& buffers) {
  const Json json = parse_json(read_text(path), path);
  const Field root(json, path);
  root.check_spelling(
      {"test_name", "results_folder", "save_best_k", "repeats", "files", "build_folder", "device_number"});
  PyptoConfig config;
  std::istringstream test(root["test_name"].text());
  config.test = {std::istream_iterator<std::string>(test), {}};
  if (config.test.empty()) root["test_name"].reject("expected a script and its arguments");
  config.results_folder = root.text_or("results_folder", config.results_folder);
  if (const auto kept = root.find("save_best_k")) config.save_best_k = count_from(0, *kept);
  if (const auto repeats = root.find("repeats")) config.repeats = static_cast<int>(count_from(1, *repeats));
  for (const Field& files : root["files"].items()) {
    if (!files.json().is_object()) files.reject("expected an object, with a list of entries for each file");
    for (const auto& file : files.json().items()) {
      for (const Field& entry : files[file.key()].items()) add_entry(entry, file.key(), buffers, config);
    }
  }
  double combinations = 1;
  for (const space::Parameter& parameter : config.parameters)
    combinations *= static_cast<double>(parameter.values.size());
  if (combinations > 1e18) root["files"].reject("{:.3g} combinations are too many to number", combinations);
  check_texts(config);
  return config;
}

double pypto_time_in(const fs::path& output) {
  fs::path newest;
  for (const auto& folder : fs::directory_iterator(output)) {
    const fs::path log = folder.path() / "bubble_analysis.log";
    if (fs::exists(log) && (newest.empty() || fs::last_write_time(log) > fs::last_write_time(newest))) newest = log;
  }
  if (newest.empty()) fail("wrote no bubble_analysis.log in a new folder under output/; is runtime_debug_mode on?");

  constexpr std::string_view label = "Core Total Work Time:";
  std::optional<double> longest;
  bool in_a_core = false;
  std::istringstream lines(read_text(newest));
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (line.contains("] Execute task num:")) {
      in_a_core = line.contains("[AIC_") || line.contains("[AIV_");
    }
    if (!in_a_core || !line.starts_with(label)) continue;
    double time = NAN;
    const std::size_t start = std::min(line.find_first_not_of(" \t", label.size()), line.size());
    std::from_chars(line.data() + start, line.data() + line.size(), time);
    if (!std::isfinite(time)) fail("wrote a bubble_analysis.log with no number in '{}'", line);
    longest = std::max(time, longest.value_or(time));
    in_a_core = false;
  }
  if (!longest) fail("wrote a bubble_analysis.log that has no core's work time");
  return *longest;
}

}  // namespace tensmith::formats
