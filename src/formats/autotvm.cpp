#include "formats/autotvm.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "formats/json.h"

namespace tensmith::formats {
namespace {

using store::Status;

// By AutoTVM's error number.
constexpr auto autotvm_errors = std::to_array<std::pair<Status, std::string_view>>({
    {Status::ok, ""},
    {Status::build_failed, "the template could not be instantiated"},
    {Status::build_failed, "compiling for the host failed"},
    {Status::build_failed, "compiling for the device failed"},
    {Status::crashed, "the run failed"},
    {Status::wrong, "the answer was wrong"},
    {Status::timeout, "the build took too long"},
    {Status::timeout, "the run took too long"},
    {Status::crashed, "an unknown error"},
});

// Takes the next line that is neither blank nor a comment off `text`, and counts all that it passes. Empty at the end.
std::string_view next_record(std::string_view& text, int& line_number) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    ++line_number;
    const std::size_t first = line.find_first_not_of(" \t\r");
    if (first != std::string_view::npos && line[first] != '#') return line;
  }
  return {};
}

std::vector<Field> at_least(std::size_t count, const Field& list) {
  std::vector<Field> items = list.items();
  if (items.size() < count) list.reject("expected {} items, not {}", count, items.size());
  return items;
}

// A tensor is ["TENSOR", shape, dtype].
std::string argument_text(const Json& argument) {
  const bool tensor = argument.is_array() && argument.size() > 1 && argument[0] == "TENSOR" && argument[1].is_array();
  if (!tensor) return argument.is_string() ? argument.get<std::string>() : space::dump(argument);
  std::string shape;
  for (const Json& extent : argument[1]) shape += (shape.empty() ? "" : "x") + space::dump(extent);
  return shape;
}

space::Knobs autotvm_knobs(const Field& entity) {
  space::Knobs knobs;
  for (const Field& knob : entity.items()) {
    const std::vector<Field> parts = at_least(3, knob);
    if (space::find(knobs, parts[0].text()) != nullptr) knob.reject("'{}' is set twice", parts[0].text());
    knobs.push_back({parts[0].text(), parts[2].json().is_null() ? std::string("None") : parts[2].value()});
  }
  return knobs;
}

store::Trial autotvm_trial(space::Knobs knobs, const std::vector<Field>& result) {
  const std::int64_t error = result[1].integer();
  if (error < 0 || error >= std::ssize(autotvm_errors)) result[1].reject("there is no error number {}", error);
  store::Trial trial{std::move(knobs), autotvm_errors[error].first};
  trial.message = autotvm_errors[error].second;
  if (error != 0) return trial;
  const std::vector<Field> costs = at_least(1, result[0]);
  double seconds = 0;
  for (const Field& cost : costs)
    seconds += cost.json().is_null() ? INFINITY : cost.number() / static_cast<double>(costs.size());
  if (seconds > 0 && seconds < 1e9) {
    trial.value = trial.cost = 1e9 * seconds;
  } else {
    trial.status = Status::crashed;
    trial.message = fmt::format("no run takes {} s", seconds);
  }
  return trial;
}

class AutotvmReader {
 public:
  void add(const Field& record) {
    const bool old = !record.find("input");
    const std::vector<Field> input = old ? at_least(6, record["i"]) : at_least(4, record["input"]);
    const std::vector<Field> result = at_least(4, record[old ? "r" : "result"]);
    store::Trial trial = autotvm_trial(autotvm_knobs(old ? input[5]["e"] : record["config"]["entity"]), result);

    Json identity{input[0].json(), input[1].json(), input[2].json(), input[3].json()};
    for (const space::Knob& knob : trial.knobs) identity.push_back(knob.name);
    const auto [place, is_new] = places_.try_emplace(space::dump(identity), tasks.size());
    if (is_new) start_task(input);
    // By what its own trials took, since a log may span many sittings and tasks.
    std::vector<store::Trial>& trials = tasks[place->second].trials;
    trial.seconds = (trials.empty() ? 0 : *trials.back().seconds) + std::clamp(result[2].number(), 0.0, 1e9);
    trials.push_back(std::move(trial));
  }

  std::vector<AutotvmTask> tasks;

 private:
  void start_task(const std::vector<Field>& input) {
    std::string label = input[1].text();
    for (const Field& argument : input[2].items()) label += " " + argument_text(argument.json());
    if (const int count = ++namesakes_[{label, input[0].text()}]; count > 1) label += fmt::format(" ({})", count);
    tasks.push_back({label, input[0].text()});
  }

  std::map<std::string, std::size_t> places_;
  std::map<std::pair<std::string, std::string>, int> namesakes_;
};

}  // namespace

bool is_autotvm_log(std::string_view text) try {
  constexpr std::size_t longest_record = 1 << 20;
  int line_number = 0;
  const Json first = parse_json(next_record(text, line_number).substr(0, longest_record), "");
  return (first.contains("i") && first.contains("r")) || (first.contains("input") && first.contains("result"));
} catch (const InputError&) {
  return false;
}

std::vector<AutotvmTask> read_autotvm(std::string_view text, const std::string& source) {
  AutotvmReader reader;
  int line_number = 0;
  for (std::string_view line; !(line = next_record(text, line_number)).empty();) {
    const std::string place = fmt::format("{}:{}", source, line_number);
    try {
      const Json record = parse_json(line, place);
      reader.add({record, place});
    } catch (const JsonCutShort&) {
      if (!text.empty() || reader.tasks.empty()) throw;
    }
  }
  if (reader.tasks.empty()) reject("{} holds no results", source);
  return std::move(reader.tasks);
}

Recording replay_of_autotvm(std::string_view text, const std::string& source, const std::string& task) {
  const std::vector<AutotvmTask> tasks = read_autotvm(text, source);
  const AutotvmTask* chosen = task.empty() && tasks.size() == 1 ? tasks.data() : nullptr;
  std::string listing;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (task == std::to_string(i + 1)) chosen = &tasks[i];
    listing += fmt::format("\n  task={}  {} on {}", i + 1, tasks[i].label, tasks[i].target);
  }
  if (chosen == nullptr) reject("{0}: choose one of its tasks, as in {0}:task=1{1}", source, listing);
  std::vector<std::string> names;
  for (const space::Knob& knob : chosen->trials.front().knobs) names.push_back(knob.name);
  Recorder recorder(names, "", 1);
  for (const store::Trial& trial : chosen->trials) {
    std::vector<space::Value> values;
    for (const space::Knob& knob : trial.knobs) values.push_back(knob.value);
    recorder.add(std::move(values), {trial.status, trial.value.value_or(0)});
  }
  return std::move(recorder).finish();
}

}  // namespace tensmith::formats
