#include "formats/t4.h"

#include <algorithm>
#include <array>

#include "formats/json.h"

namespace tensmith::formats {
namespace {

struct Invalidity {
  std::string_view word;
  store::Status status;
};

constexpr auto invalidities = std::to_array<Invalidity>({{"correct", store::Status::ok},
                                                         {"compile", store::Status::build_failed},
                                                         {"runtime", store::Status::crashed},
                                                         {"timeout", store::Status::timeout},
                                                         {"correctness", store::Status::wrong}});

std::optional<Field> measurement_of(const Field& result, const std::string& objective) {
  for (const Field& measurement : result.items_of("measurements")) {
    if (measurement.text_or("name", "") == objective) return measurement;
  }
  return std::nullopt;
}

double mean_in(const Field& field) {
  if (!field.json().is_array()) return field.number();
  double sum = 0;
  for (const Field& item : field.items()) sum += item.number();
  return sum / static_cast<double>(field.json().size());
}

// A time comes out in nanoseconds. `file_unit` is the length of the unit that the file's metadata names.
Outcome t4_outcome(const Field& result, const std::string& objective, double file_unit) {
  const std::string word = result["invalidity"].text();
  const auto* invalidity = std::ranges::find(invalidities, word, &Invalidity::word);
  if (invalidity == invalidities.end())
    result["invalidity"].reject("'{}' is not one of T4's words for how a trial went", word);
  if (invalidity->status != store::Status::ok) return {invalidity->status};
  const std::optional<Field> measurement = measurement_of(result, objective);
  if (!measurement && file_unit == 0) result.reject("there is no measurement called '{}'", objective);
  if (!measurement) return {store::Status::ok, file_unit * mean_in(result["times"]["runtimes"])};
  const std::optional<Field> value = measurement->find("value");
  if (!value || value->is_word()) return {store::Status::crashed};
  if (file_unit == 0) return {store::Status::ok, mean_in(*value)};
  const double own_unit = nanoseconds_in(measurement->text_or("unit", ""));
  return {store::Status::ok, (own_unit != 0 ? own_unit : file_unit) * mean_in(*value)};
}

double file_time_unit(const Field& root) {
  const std::optional<Field> metadata = root.find("metadata");
  const double unit = nanoseconds_in(metadata ? metadata->text_or("timeunit", "ms") : "ms");
  if (unit == 0) (*metadata)["timeunit"].reject("expected seconds, milliseconds, microseconds or nanoseconds");
  return unit;
}

}  // namespace

Recording read_t4(std::string_view text, const std::string& source, const std::string& objective) {
  // Results leave the document as they are read: the parser's cost per item grows with the length of its array.
  std::vector<Json> results;
  const auto result_at = [&](std::size_t i) { return Field(results[i], source, fmt::format("results[{}]", i)); };
  std::string member;
  const Json json = parse_json(text, source, [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) member = value.get<std::string>();
    if (depth != 2 || event != Json::parse_event_t::object_end || member != "results") return true;
    results.push_back(std::move(value));
    result_at(results.size() - 1)["invalidity"];  // a list of something else is refused before it fills the memory
    return false;
  });
  if (results.empty()) return {};
  const std::vector<Field> objectives = result_at(0).items_of("objectives");
  std::string measure = objective;
  if (measure.empty()) measure = objectives.empty() ? "time" : objectives[0].text();
  const double file_unit = lower_case(measure) == "time" ? file_time_unit(Field(json, source)) : 0;
  std::vector<std::string> names;
  const Field first = result_at(0)["configuration"];
  for (const auto& knob : first.json().items()) names.push_back(knob.key());

  Recorder recorder(names, measure, file_unit != 0 ? 1 : 0);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Field result = result_at(i);
    if (result["invalidity"].text() == "constraints") continue;
    const Field configuration = result["configuration"];
    if (configuration.json().size() > names.size())
      configuration.reject("this has more parameters than the first result");
    std::vector<space::Value> values;
    for (const std::string& name : names) values.push_back(configuration.setting(name));
    recorder.add(std::move(values), t4_outcome(result, measure, file_unit));
  }
  return std::move(recorder).finish();
}

std::string write_t4(std::span<const store::Trial> trials, const std::string& objective) {
  const bool timed = objective.empty();
  const std::string name = timed ? "time" : objective;
  std::string results;
  for (const store::Trial& trial : trials) {
    const std::string_view invalidity = std::ranges::find(invalidities, trial.status, &Invalidity::status)->word;
    const Json value =
        trial.value ? Json(*trial.value / (timed ? nanoseconds_in("ms") : 1)) : Json(store::name_of(trial.status));
    const Json result = {
        {"configuration", space::json_of(trial.knobs)},
        {"times", {{"runtimes", timed && trial.value ? Json::array({value}) : Json::array()}}},
        {"invalidity", invalidity},
        {"correctness", trial.status == store::Status::ok ? 1 : 0},
        {"objectives", Json::array({name})},
        {"measurements", Json::array({{{"name", name}, {"value", value}, {"unit", timed ? "ms" : ""}}})},
    };
    results += (results.empty() ? "\n" : ",\n") + space::dump(result);
  }
  // The unit is spelled as the files that other tools write spell it.
  return R"({"schema_version":"1.0.0","metadata":{"timeunit":"miliseconds"},"results":[)" + results + "\n]}\n";
}

}  // namespace tensmith::formats
