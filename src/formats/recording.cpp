#include "formats/recording.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "formats/autotvm.h"
#include "formats/json_kind.h"
#include "formats/kernel_tuner_cache.h"
#include "formats/result_table.h"
#include "formats/t4.h"

namespace tensmith::formats {
namespace {

Recording read_any_recording(const std::string& text, const std::string& source, const std::string& objective) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) reject("{} is empty", source);
  if (text[first] != '{') return read_result_table(text, source, objective);
  const JsonKind kind = json_kind(text, source);
  if (kind == JsonKind::t4) return read_t4(text, source, objective);
  if (kind == JsonKind::kernel_tuner_cache) return read_kernel_tuner_cache(text, source, objective);
  reject("{} holds no recorded results: T4 has a key 'results', and a Kernel Tuner cache has 'cache'", source);
}

// Numbers go by size, whether or not they are whole.
bool listed_before(const space::Value& a, const space::Value& b) {
  const std::optional<double> x = space::as_number(a);
  const std::optional<double> y = space::as_number(b);
  return x == y ? a < b : x < y;
}

}  // namespace

Recording read_recording(const std::filesystem::path& path, const std::string& objective, const std::string& task) {
  const std::string text = read_text(path);
  if (is_autotvm_log(text)) {
    if (!objective.empty()) reject("{}: an AutoTVM log has times alone; leave out the objective", path.string());
    return replay_of_autotvm(text, path, task);
  }
  if (!task.empty()) reject("{}: only an AutoTVM log has tasks to choose from", path.string());
  Recording recording = read_any_recording(text, path, objective);
  if (recording.outcomes.empty()) reject("{} holds no results", path.string());
  return recording;
}

Recorder::Recorder(const std::vector<std::string>& parameters, std::string objective, double nanoseconds)
    : nanoseconds_(nanoseconds), positions_(parameters.size()) {
  for (const std::string& name : parameters) recording_.parameters.push_back({name});
  if (nanoseconds == 0) recording_.objective = std::move(objective);
}

void Recorder::add(std::vector<space::Value> values, Outcome outcome) {
  space::Config config;
  for (std::size_t p = 0; p < values.size(); ++p) {
    config.push_back(positions_[p].try_emplace(std::move(values[p]), positions_[p].size()).first->second);
  }
  // Old versions of Kernel Tuner record a failure as a time of 1e20.
  const bool possible = nanoseconds_ == 0 ? std::isfinite(outcome.value) : outcome.value > 0 && outcome.value < 1e20;
  if (outcome.status == store::Status::ok && !possible) outcome.status = store::Status::crashed;
  if (nanoseconds_ != 0) outcome.value *= nanoseconds_;
  rows_.emplace_back(std::move(config), outcome);
}

Recording Recorder::finish() && {
  for (std::size_t p = 0; p < positions_.size(); ++p) {
    std::vector<space::Value>& values = recording_.parameters[p].values;
    for (const auto& entry : positions_[p]) values.push_back(entry.first);
    std::ranges::sort(values, listed_before);
    std::vector<int> sorted_position(values.size());
    for (int position = 0; position < std::ssize(values); ++position)
      sorted_position[positions_[p][values[position]]] = position;
    for (auto& row : rows_) row.first[p] = sorted_position[row.first[p]];
  }
  for (auto& [config, outcome] : rows_) {
    if (recording_.outcomes.insert_or_assign(config, outcome).second) recording_.order.push_back(std::move(config));
  }
  return std::move(recording_);
}

double nanoseconds_in(std::string_view unit) {
  const std::string word = lower_case(std::string(unit));
  if (word == "ns" || word == "nanoseconds") return 1;
  if (word == "us" || word == "\u00b5s" || word == "\u03bcs" || word == "microseconds") return 1e3;
  if (word == "ms" || word == "milliseconds" || word == "miliseconds") return 1e6;
  return word == "s" || word == "seconds" ? 1e9 : 0;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace tensmith::formats
