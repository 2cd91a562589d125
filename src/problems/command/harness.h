#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "formats/patch.h"
#include "problems/command/layout.h"
#include "tune/harness.h"

// The worker's side of a command.
namespace tensmith::problems {

// How a run gives its objective.
struct Reading {
  enum class Kind : std::uint8_t { wall_time, pattern, json, pypto_log };

  Kind kind = Kind::wall_time;
  std::string query;       // the pattern, or the keys
  std::string file;        // the original's path; empty for the output. It is removed from the copy before each run.
  double nanoseconds = 0;  // the length of its unit, if it is a time

  auto fields(this auto& self) { return std::tie(self.kind, self.query, self.file, self.nanoseconds); }
};

// What every configuration has in common.
struct CommandRecipe {
  static constexpr std::string_view kind = "command";

  std::string workspace;
  std::string snapshot;  // the root of the copy that the others are made from
  std::string folder;
  std::vector<CopyEntry> entries;
  std::vector<formats::EditedFile> sources;  // with no edits
  Reading reading;
  int runs_per_sample = 1;  // a sample is their median
  std::int64_t memory_bytes = 0;

  auto fields(this auto& self) {
    return std::tie(self.workspace, self.snapshot, self.folder, self.entries, self.sources, self.reading,
                    self.runs_per_sample, self.memory_bytes);
  }
};

// One configuration, with every expression filled in.
struct CommandOrder {
  using Words = std::vector<std::string>;

  std::vector<Words> build;
  Words run;
  Words check;
  Words environment;                                  // NAME=VALUE
  std::vector<std::vector<formats::LineEdit>> edits;  // for each of the recipe's sources
  std::string log;                                    // optional: a file for what the steps print

  auto fields(this auto& self) {
    return std::tie(self.build, self.run, self.check, self.environment, self.edits, self.log);
  }
};

// What the harness builds.
space::Knobs as_knobs(const CommandOrder& order);

std::unique_ptr<tuner::Harness> make_command_harness(std::string_view recipe);

}  // namespace tensmith::problems
