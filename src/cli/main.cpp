#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "base/cores.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/terminal.h"
#include "problems/open.h"
#include "tune/strategy.h"

namespace tensmith::cli {
namespace {

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "tensmith " TENSMITH_VERSION);
    app_.footer(
        "A PROBLEM is a built-in or a file, with any settings: matmul:m=23,dtype=f64  attention.tsm:n=256\n"
        "`tensmith COMMAND --help` has examples.");
    add_shared_options(app_);
    app_.require_subcommand(0, 1);
    add_tune();
    add_run();
    add_verify();
    add_bench();
    add_report();
    add_suite();
    add_space();
    add_explain();
    add_export();
    add_examples(add_command(app_, "list", "List the built-in problems", list_builtins), {"--json"});
    add_examples(add_command(app_, "devices", "List the devices that --device can name", list_devices), {"--json"});
    CLI::App* database = app_.add_subcommand("db", "Manage stored results")->require_subcommand(1);
    add_shared_options(*database);
    add_examples(add_command(*database, "list", "List what has been tuned", list_database), {"--db other.db"});
    add_database_export(*database);
    add_database_transfers(*database);
    add_json_path(app_);
    add_complete();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? done : bad_input;
    }
    if (takes_suites_) open_suites();
    if (app_.got_subcommand("complete")) return complete();
    if (command_ != nullptr) return command_(arguments_);
    print_notice(app_.help());
    return bad_input;
  }

 private:
  using Command = ExitStatus (*)(const Arguments&);

  void open_suites() {
    for (const std::string& text : std::exchange(arguments_.problems, {})) {
      std::ranges::move(problems::problems_in(text), std::back_inserter(arguments_.problems));
    }
  }

  ExitStatus complete() const {
    const std::string before_cursor = completed_line_.substr(0, cursor_);
    for (const std::string& word : completions(app_, before_cursor)) print_result(word + "\n");
    return done;
  }

  static void add_examples(CLI::App& command, std::initializer_list<std::string_view> examples) {
    const std::string start = command.get_parent()->get_parent() != nullptr ? "tensmith db" : "tensmith";
    std::string text = "Examples:";
    for (const std::string_view example : examples)
      text += fmt::format("\n  {} {} {}", start, command.get_name(), example);
    command.footer(text);
  }

  static CLI::Validator seconds() {
    const std::map<std::string, double> units{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    return CLI::AsNumberWithUnit(units).description("");
  }

  CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary, Command command) {
    CLI::App& subcommand = *parent.add_subcommand(name, summary)->callback([this, command] { command_ = command; });
    add_shared_options(subcommand);
    return subcommand;
  }

  void add_shared_options(CLI::App& command) {
    command.add_option("--db", arguments_.options.database, "The results database [TENSMITH_DB]")->type_name("FILE");
    command.add_option("--threads", arguments_.options.threads, "Threads for a kernel [TENSMITH_THREADS]")
        ->check(CLI::Range(1, max_threads).description(""))
        ->type_name("N");
    command.add_option("--device", arguments_.device, "With :N for one of several")->type_name("cpu|opencl|cuda");
    command.add_flag("--json", arguments_.json, "Print one JSON object per line");
  }

  // `most` is -1 for any number.
  void add_problems(CLI::App& command, int most) {
    command.add_option("PROBLEM", arguments_.problems)
        ->required()
        ->expected(1, most)
        ->allow_extra_args(most != 1)
        ->each([this, most](const std::string& /*problem*/) { takes_suites_ = most != 1; })
        ->type_name("");
  }

  void add_trial_limits(CLI::App& command) {
    TuneOptions& options = arguments_.options;
    command.add_option("--seed", arguments_.seed, "Seeds the search and the generated inputs")->type_name("S");
    command.add_option("--repeats", options.repeats, "Samples of each promising trial")->type_name("N");
    command.add_option("--timeout", options.timeout_seconds, "The limit on one build or one run: 500ms, 30s")
        ->transform(seconds())
        ->type_name("TIME");
    command.add_option("--memory", options.memory_bytes, "The limit on a trial's memory: 512M, 4G")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
        ->type_name("SIZE");
  }

  void add_trial_options(CLI::App& command) {
    add_problems(command, -1);
    command.add_option("--inputs", arguments_.input_sets, "Real inputs to check and time on")->type_name("FILE.npz");
    add_trial_limits(command);
  }

  void add_breadth(CLI::App& command) {
    command.add_option("--space", arguments_.options.space, "How many values each knob takes")
        ->type_name("conservative|moderate|full");
  }

  void add_search_options(CLI::App& command) {
    TuneOptions& options = arguments_.options;
    command.add_option("--budget", options.budget_seconds, "Time for each problem: 10s, 5m, 1h")
        ->transform(seconds())
        ->type_name("TIME");
    command.add_option("--trials", options.trials, "New configurations to try for each problem")->type_name("N");
    command.add_option("--strategy", options.strategy, "How to search")
        ->type_name(fmt::format("{}", fmt::join(tuner::strategy_names(), "|")));
    add_breadth(command);
  }

  void add_tune() {
    TuneOptions& options = arguments_.options;
    CLI::App& command = add_command(app_, "tune", "Search, check and store; resumes where it stopped", tune);
    add_examples(command, {"matmul:m=128,n=384,k=384 --budget 5s", "model.onnx --budget 2m --threads 4",
                           "saxpy.toml --trials 50 --log trials.jsonl"});
    add_search_options(command);
    const auto set_shard = [&options](const std::pair<int, int>& given) {
      options.shard = {given.first, given.second};
    };
    command.add_option_function<std::pair<int, int>>("--shard", set_shard, "Search one of N parts of the space")
        ->delimiter('/')
        ->type_name("I/N");
    command.add_option("--log", arguments_.log, "Write one JSON line per trial")->type_name("FILE");
    add_trial_options(command);
    command.get_option("PROBLEM")->required(false);
    add_json_path(command);
  }

  // PyPTO's tuner is called so.
  void add_json_path(CLI::App& command) {
    const auto add = [this](const std::string& path) {
      arguments_.problems.push_back(path);
      command_ = tune;
    };
    command.add_option_function<std::string>("--json_path", add, "Tune this PyPTO config")->type_name("FILE");
  }

  void add_run() {
    CLI::App& command = add_command(app_, "run", "Run the best known configuration on .npy files", cli::run);
    add_examples(command, {"softmax:shape=256x64,axis=1 --input x=q.npy --output results"});
    add_problems(command, 1);
    command.add_option("--input", arguments_.inputs, "One for each input")
        ->allow_extra_args(false)
        ->type_name("NAME=FILE.npy");
    command.add_option("--output", arguments_.output, "Gets NAME.npy for each output")->required()->type_name("DIR");
    command.add_flag("--require-tuned", arguments_.require_tuned, "Fail unless every kernel is tuned for this machine");
  }

  void add_evidence_options(CLI::App& command) {
    add_trial_options(command);
    command.get_option("--inputs")->description("Groups of inputs, with any outputs that you expect");
    command.add_option("--directory", arguments_.directory, "A new folder for report.json")->type_name("DIR");
    command.add_option("--atol", arguments_.absolute_tolerance, "For the outputs that you expect")->type_name("X");
    command.add_option("--rtol", arguments_.relative_tolerance, "Likewise, as a part of each value")->type_name("X");
  }

  void add_verify() {
    CLI::App& command = add_command(app_, "verify", "Check what `run` would use, on fresh inputs", verify);
    add_examples(command, {"matmul --directory validation", "model.onnx --inputs tokens.npz"});
    add_evidence_options(command);
  }

  void add_bench() {
    CLI::App& command = add_command(app_, "bench", "Measure what was verified, in fresh processes", bench);
    add_examples(command, {"matmul --directory today", "matmul --directory tomorrow --against today"});
    add_evidence_options(command);
    command.get_option("--directory")->required();
    command.get_option("--repeats")->description("Rounds after the warm-up [4]");
    command.add_option("--validated", arguments_.validated, "From `verify --directory`")->type_name("DIR");
    command.add_option("--against", arguments_.against, "An earlier bench; fail on a regression")->type_name("DIR");
    command.add_option("--threshold", arguments_.threshold_percent, "The slowdown that is still no regression [5]")
        ->type_name("PERCENT");
  }

  void add_report() {
    CLI::App& command = add_command(app_, "report", "Write the history of what has been tuned", make_report);
    add_examples(command, {"--output all.html", "matmul --output matmul.svg --output matmul.csv"});
    add_problems(command, -1);
    command.get_option("PROBLEM")->required(false)->description("Or a file of results; by default, everything");
    command
        .add_option("--output", arguments_.reports, "A page (.html), the plot (.svg) or the trials (.csv); repeatable")
        ->required()
        ->allow_extra_args(false)
        ->type_name("FILE");
  }

  void add_suite() {
    CLI::App& command = add_command(app_, "suite", "Count, tune, verify and report on groups of problems", suite);
    add_examples(command, {"--budget 10s", "mine.toml --stage verify"});
    command.add_option("FILE", arguments_.suite_file, "A suite file; by default, eight built-in kernels")
        ->type_name("");
    command.add_option("--stage", arguments_.stage, "Run only this one")->type_name("space|tune|verify|report");
    command.add_option("--output", arguments_.output, "Gets the report [suite-report]")->type_name("DIR");
    add_search_options(command);
    command.get_option("--space")->type_name("conservative|moderate|full|all");
    add_trial_limits(command);
  }

  void add_space() {
    CLI::App& command = add_command(app_, "space", "Show a problem's knobs and count its configurations", show_space);
    add_examples(command, {"matmul --space conservative"});
    add_problems(command, 1);
    add_breadth(command);
  }

  void add_explain() {
    CLI::App& command =
        add_command(app_, "explain", "Show the kernels, their knobs and where those came from", explain);
    add_examples(command, {"softmax --ir", "model.onnx"});
    add_problems(command, 1);
    command.add_flag("--ir", arguments_.ir, "Show the kernel IR");
    command.add_flag("--asm", arguments_.assembly, "Show the assembly");
  }

  void add_export() {
    CLI::App& command =
        add_command(app_, "export", "Write a C header and a static library that need no Tensmith", export_library);
    add_examples(command, {"matmul:m=64,n=64,k=64 --name product --output out"});
    add_problems(command, -1);
    command.add_option("--name", arguments_.name, "Of the files, and the start of every function's")
        ->required()
        ->type_name("NAME");
    command.add_option("--output", arguments_.output, "Gets NAME.h and libNAME.a")->required()->type_name("DIR");
    command.add_option("--target", arguments_.targets, "avx512, avx2, sse2, x86-64 (all three), aarch64, native")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME,...");
    command.add_option("--function", arguments_.functions, "A name for each problem's function")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME,...");
    command.add_flag("--require-tuned", arguments_.require_tuned, "Fail unless every kernel is tuned for this machine");
  }

  void add_database_export(CLI::App& database) {
    CLI::App& command =
        add_command(database, "export", "Print everything as sorted JSON, or one problem's results", export_results);
    add_examples(command, {"--output tuned.json", "saxpy.toml --format header"});
    add_problems(command, 1);
    command.get_option("PROBLEM")->required(false);
    command.add_option("--format", arguments_.format, "Three for a winner, two for its trials, one for everything")
        ->type_name("json|header|patch|t4|csv|records");
    command.add_option("--output", arguments_.output, "Write there, not to stdout")->type_name("FILE");
  }

  void add_database_transfers(CLI::App& database) {
    CLI::App& merge =
        add_command(database, "merge", "Add other files' results, and check and time their winners", merge_results);
    add_examples(merge, {"other.db", "shard-*.db --problem job.toml"});
    merge.add_option("FILE", arguments_.files)->required()->type_name("");
    merge.add_option("--problem", arguments_.problems, "Merge only this one, and open it to check its winners")
        ->allow_extra_args(false)
        ->type_name("PROBLEM");

    CLI::App& command =
        add_command(database, "import", "Add exported results, or another tuner's, and run nothing", import_results);
    add_examples(command, {"tuned.json", "results.csv --objective energy --goal min"});
    command.add_option("FILE", arguments_.files)->required()->type_name("");
    for (const auto& [name, summary] :
         {std::pair("objective", "The column or measurement to read"), {"goal", "min or max"}}) {
      const auto set = [this, key = name](const std::string& value) {
        arguments_.recording_settings.push_back({key, value});
      };
      command.add_option_function<std::string>(std::string("--") + name, set, summary)->type_name("NAME");
    }

    CLI::App& archive = add_command(database, "archive", "Move problems' results out to a dated file", archive_results);
    add_examples(archive, {"matmul"});
    add_problems(archive, -1);
    archive.add_option("--output", arguments_.output, "Its folder; by default `archive`, beside the database")
        ->type_name("DIR");
  }

  void add_complete() {
    CLI::App& command = *app_.add_subcommand("complete", "Complete a command line for the shell")->prefix_command();
    command.add_option("--line", completed_line_)->envname("COMP_LINE")->type_name("TEXT");
    command.add_option("--cursor", cursor_)->envname("COMP_POINT")->type_name("N");
    command.footer("In Bash:\n  complete -o default -o filenames -C 'tensmith complete' tensmith");
  }

  CLI::App app_{"Finds the fastest correct version of a kernel on this machine, and remembers it.", "tensmith"};
  Arguments arguments_;
  Command command_ = nullptr;
  bool takes_suites_ = false;
  std::string completed_line_;
  std::size_t cursor_ = std::string::npos;
};

}  // namespace
}  // namespace tensmith::cli

int main(int argc, char** argv) {
  return tensmith::cli::exit_status_of([&] { return tensmith::cli::Parser().run(argc, argv); });
}
