#include "formats/recording.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "formats/json.h"
#include "formats/result_table.h"
#include "formats/t4.h"
#include "support/outside_data.h"
#include "support/refusal.h"
#include "support/scratch_folder.h"

namespace tensmith::formats {
namespace {

using ::testing::ElementsAre;
using testing::refused_with;
using RealRecording = testing::OutsideData;

std::vector<std::string> rows_of(const Recording& recording) {
  std::vector<std::string> rows;
  for (const auto& [config, outcome] : recording.outcomes) {
    std::string row;
    for (std::size_t p = 0; p < config.size(); ++p)
      row += space::describe(recording.parameters[p].values[config[p]]) + " ";
    rows.push_back(row + (outcome.status == store::Status::ok ? fmt::format("{:.4g}", outcome.value)
                                                              : std::string(name_of(outcome.status))));
  }
  return rows;
}

std::vector<std::string> rows_in(std::string_view text) {
  return rows_of(read_recording(testing::ScratchFolder().write("results", text)));
}

const std::vector<store::Trial>& trials_of_each_status() {
  static const std::vector<store::Trial> trials = {
      {{{"tile", space::Tuple{{8, 4}}}, {"mode", "a\"b"}}, store::Status::ok, 1500},
      {{{"tile", space::Tuple{{8, 5}}}, {"mode", "c"}}, store::Status::build_failed},
      {{{"tile", space::Tuple{{8, 6}}}, {"mode", "c"}}, store::Status::crashed},
      {{{"tile", space::Tuple{{8, 7}}}, {"mode", "c"}}, store::Status::timeout},
      {{{"tile", space::Tuple{{8, 8}}}, {"mode", "c"}}, store::Status::wrong}};
  return trials;
}

TEST(Recording, ATableGivesTypedSortedValuesAndNanoseconds) {
  const auto expected = ElementsAre("2 [8,4] build_failed", "2.5 x crashed", "16 true 2000");
  EXPECT_THAT(rows_in("a,b,time_ms,status,cost_ms\n16,True,0.002,ok,9\n2,\"(8, 4)\",,compile_failed,9\n2.5,x,0,ok,9\n"),
              expected);
  EXPECT_THAT(
      rows_in("\xef\xbb\xbfStatus;Time (us);a;b\r\nOK;2;16;TRUE\r\n;;;\r\ncompile_failed;;2;[8,4]\r\n;Error;2.5;x"),
      expected);
}

TEST(Recording, ATableMayHaveATitleAndDecimalCommas) {
  for (const char* text : {"a,time_ns\n0.5,1.125\n2,2.5\n", "sep=;\na;time_ns\n0,5;1,125\n2;2,5\n",
                           "Runs, on the 24\" desk;\r\n;\r\na;time_ns\r\n0.5;1.125\r\n2;2.5",
                           "Time\n\na\ttime_ns\n0,5\t1,125\n2\t2,5\n", "a,time_ns\n\"0,5\",\"1,125\"\n2,\"2,5\"\n"}) {
    EXPECT_THAT(rows_in(text), ElementsAre("0.5 1.125", "2 2.5")) << text;
  }
  EXPECT_THAT(rows_in("tiles,time_ns\n\"8,4\",3\n"), ElementsAre("8,4 3"));
}

TEST(Recording, ADoubtfulTableIsRefusedWithItsLine) {
  EXPECT_THAT([] { rows_in("Title\na\ttime_ms\n1\t2\n\n2\t1,500\n"); }, refused_with("results:5: time_ms is '1,500'"));
  EXPECT_THAT([] { rows_in("a;time_ms\n1;2,5\n2;1.500\n"); }, refused_with("results:3: time_ms is '1.500'"));
  EXPECT_THAT([] { rows_in("a,time_ms\n1,2,3\n"); }, refused_with("results:2: this row has 3 cells"));
  EXPECT_THAT([] { rows_in("a,b\n1,2\n"); }, refused_with("none is called 'time_ms'"));
  EXPECT_THAT([] { rows_in("a,time_ms\n\"1,2\n"); }, refused_with("a quote is out of place"));
  EXPECT_THAT([] { rows_in("a,time_ms\n"); }, refused_with("holds no results"));
  EXPECT_THAT(
      [] {
        rows_in(
            std::string("\xff\xfe"
                        "a\0",
                        4));
      },
      refused_with("save it as UTF-8"));
}

TEST(Recording, FindsTheHeaderAndItsSeparator) {
  for (const std::string& text : std::vector<std::string>{
           "b,times,time\n64,9,0.002\n", "\"block, x\";time_us\n64;2\n", "Block (x, y);time_us\n64;2\n",
           "Matmul results, time (ms)\n\nb,time_us\n64,2\n", "Date,today,Time,12\nb,time_us\n64,2\n",
           "# b,time_us\n64,2\n", "b,time (\u03bcs)\n64,2\n", "b,time (\u00b5s)\n64,2\n",
           "b,time_us\n64,9\n\ufeffb,time_us\n64,2\n", std::string(100, '\n') + "b;time_us\n64;2\n"}) {
    EXPECT_THAT(rows_in(text), ElementsAre("64 2000")) << text;
  }
  EXPECT_THAT(rows_in("metric,time_ns\ntime,2\n"), ElementsAre("time 2"));
  EXPECT_THAT(rows_of(read_result_table("b,Energy\n64,2\n", "t", "energy")), ElementsAre("64 2"));
}

TEST(Recording, MarksForThousandsAreRefused) {
  EXPECT_THAT([] { rows_in("b;time_us\n1;980\n2;1.250\n3;2.100\n"); }, refused_with("results:3: time_us is '1.250'"));
  EXPECT_THAT([] { rows_in("b;time_ms\n512;1,5\n1.024;2,5\n"); }, refused_with("results:3: b is '1.024'"));
  EXPECT_THAT([] { rows_in("b,time_ms\n512,1.5\n\"1,048,576\",2\n"); }, refused_with("results:3: b is '1,048,576'"));
  EXPECT_THAT(rows_in("b;time_ns\n1;980\n2;1.250\n3;0.5\n"), ElementsAre("1 980", "2 1.25", "3 0.5"));
  EXPECT_THAT(rows_in("b,time_ns\n\"8,128\",1\n\"8,16\",2\n"), ElementsAre("8,128 1", "8,16 2"));
}

TEST(Recording, ACellIsTypedByItsColumn) {
  EXPECT_THAT(rows_in("a\ttime_ns\n0,5\t1250\n0,25\t2125\n"), ElementsAre("0.25 2125", "0.5 1250"));
  EXPECT_THAT(rows_in("a,time_ns\n64,1\n64.0,2\n"), ElementsAre("64 2"));
  EXPECT_THAT(rows_in("a,time_ns\n0011,1\n011,2\n11,3\n"), ElementsAre("0011 1", "011 2", "11 3"));
  EXPECT_THAT(rows_in("a,time_ns\n3.1,1\n3.10,2\n"), ElementsAre("3.1 1", "3.10 2"));
}

TEST(Recording, CommentsAndSummariesAreNotConfigurations) {
  EXPECT_THAT(rows_in("b,time_ns\n64,2\n# 32,1\nauto,3\n# the \"end"), ElementsAre("auto 3", "64 2"));
  EXPECT_THAT([] { rows_in("b,time_ms\n64,1.8\nAverage,1.8\n"); }, refused_with("results:3: b is 'Average'"));
  EXPECT_THAT(rows_in("pool,time_ns\nmax,1\naverage,2\n"), ElementsAre("average 2", "max 1"));
}

TEST(Recording, OtherToolsWordsForNoTimeAreFailures) {
  for (const std::string word : {"-inf", "Infinity", "-nan", "NA", "#N/A", "#DIV/0!"})
    EXPECT_THAT(rows_in("b,time_ms\n1," + word + "\n2,InvalidConfig\n"), ElementsAre("1 crashed")) << word;
}

TEST(Recording, ATableReadsBackAsItWasWritten) {
  for (const std::string flag : {"-O3", "=1", "'-O3'", "'a'", "#pragma unroll"}) {
    const std::string text = write_result_table({{{{"-f", flag}}, store::Status::ok, 2}}, "");
    EXPECT_THAT(rows_in(text), ElementsAre(flag + " 2"));
    EXPECT_EQ(read_result_table(text, "t", "").parameters.at(0).name, "-f");
  }
}

TEST(Recording, ATableMustBeUtf8ThoughSourceCodeNeedNotBe) {
  const std::string text = "flag,time_ms\n-O2,1.5\ncaf\xe9,1.2\n";
  EXPECT_THAT([&] { rows_in(text); }, refused_with("results:3: the byte 0xe9 is not UTF-8"));
  EXPECT_EQ(read_text(testing::ScratchFolder().write("a.c", text)), text);
}

TEST(Recording, WhatWouldFillTheMemoryIsRefusedEarly) {
  EXPECT_THAT([] { rows_in("a,time\n" + std::string(2 << 20, ',')); }, refused_with("results:2: this row is longer"));
  EXPECT_THAT([] { rows_in(R"({"results": [{}, and so on)"); }, refused_with("results[0]: 'invalidity' is missing"));
}

TEST(Recording, AnInterruptedCacheGivesItsCompleteEntries) {
  const std::string start = R"({"tune_params_keys": ["x"], "cache": {
"1": {"x": 1, "time": 0.001, "power": NaN},
"2": {"x": 2, "time": "CompilationFailedConfig"},
"3": {"x": 3, "time": "InvalidConfig"})";
  for (const std::string end : {"}}", "}", "", ",", ",\n\"4\": {\"x\": 4, \"time\": 0.0"}) {
    EXPECT_THAT(rows_in(start + end), ElementsAre("1 1000", "2 build_failed")) << end;
  }
  EXPECT_THAT([&] { rows_in(start + " oops }}"); }, refused_with("line 4"));
  EXPECT_THAT([&] { rows_in(start + R"(, "4": {"x": 4, "time": "0.5"}}})"); }, refused_with("expected a number"));
}

TEST(Recording, ACacheNamesItsObjectiveAloneOrInAList) {
  const auto rows_for = [](const std::string& objective) {
    return rows_in(R"({"tune_params_keys": ["x"], "objective": )" + objective +
                   R"(, "cache": {"1": {"x": 1, "time": 0.001, "power": 7}}})");
  };
  EXPECT_THAT(rows_for(R"("power")"), ElementsAre("1 7"));
  EXPECT_THAT(rows_for(R"(["time"])"), ElementsAre("1 1000"));
  EXPECT_THAT([&] { rows_for(R"(["time", "power"])"); }, refused_with("choose one of these"));
}

TEST(Recording, T4ReadsBackAsItWasWritten) {
  const auto expected =
      ElementsAre("[8,4] a\"b 1500", "[8,5] c build_failed", "[8,6] c crashed", "[8,7] c timeout", "[8,8] c wrong");
  EXPECT_THAT(rows_in(write_t4(trials_of_each_status())), expected);
  EXPECT_THAT(rows_in(write_t4(trials_of_each_status(), "bytes")), expected);
}

// The keywords that the T4 schema constrains values with.
void expect_conforms(const Json& value, const Json& schema) {
  const auto allows = [&](const char* keyword, const Json& given) {
    const Json allowed = schema.value(keyword, given);
    return allowed == given || std::ranges::contains(allowed, given);
  };
  EXPECT_TRUE(allows("type", value.type_name()) && allows("enum", value)) << value;
  for (const Json& key : schema.value("required", Json::array()))
    EXPECT_TRUE(value.contains(key.get<std::string>())) << key;
  const Json properties = schema.value("properties", Json::object());
  for (const auto& member : value.items()) {
    if (schema.contains("items")) expect_conforms(member.value(), schema["items"]);
    if (properties.contains(member.key())) expect_conforms(member.value(), properties[member.key()]);
  }
}

TEST_F(RealRecording, WrittenT4PassesItsSchema) {
  expect_conforms(Json::parse(write_t4(trials_of_each_status())),
                  Json::parse(read_text(data / "formats/schema/T4-results-schema.json")));
}

TEST_F(RealRecording, ThreeFormatsOfOneExperimentAgree) {
  const Recording cache = read_recording(data / "formats/kt_cache/convolution_A6000_original.json.gz");
  const Recording table = read_recording(data / "spaces/convsmall_A6000.csv.gz");
  EXPECT_EQ(rows_of(cache), rows_of(read_recording(data / "formats/t4/convolution_A6000_original_T4.json.gz")));
  ASSERT_EQ(cache.outcomes.size(), 2442);
  for (const auto& [config, outcome] : cache.outcomes) {
    EXPECT_EQ(table.outcomes.at(config).status, outcome.status);
    EXPECT_NEAR(table.outcomes.at(config).value, outcome.value, 1e-5 * outcome.value);
  }
}

TEST_F(RealRecording, OtherObjectivesKeepTheirNameAndUnit) {
  const Recording scores = read_recording(data / "formats/t4/hyperparamtuning_dual_annealing_T4.json");
  EXPECT_EQ(scores.objective, "score");
  EXPECT_THAT(rows_of(scores), ::testing::Contains("COBYLA -0.234"));
  EXPECT_EQ(rows_of(scores), rows_of(read_recording(data / "formats/kt_cache/hyperparamtuning_dual_annealing.json")));
  EXPECT_EQ(rows_of(read_recording(data / "formats/kt_cache/vector_add_time_energy.json", "energy")).at(0),
            "128 1080 0.237");
}

}  // namespace
}  // namespace tensmith::formats
