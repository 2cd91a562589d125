#include "problems/command/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/bytes.h"
#include "base/process.h"
#include "base/process_tree.h"
#include "base/stopwatch.h"
#include "tune/protocol.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

// A keeper holds a lock on this file for as long as it has programs.
int open_busy_file(const fs::path& workspace) {
  return open((workspace / "busy").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{-1, -1};
    const bool made = pipe2(ends.data(), O_CLOEXEC) == 0;
    reader = {made ? ends[0] : -1, "create a pipe"};
    writer = {ends[1], "create a pipe"};
    fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  }

  Descriptor reader;
  Descriptor writer;
};

void keep_the_end(std::string& text, std::string_view more) {
  constexpr std::size_t kept = 1 << 20;
  text += more;
  if (text.size() > 2 * kept) text.erase(0, text.size() - kept);
}

// One program, from its start until the last of its descendants has gone.
class Supervision {
 public:
  Supervision(const Invocation& invocation, const fs::path& workspace)
      : invocation_(invocation), busy_(open_busy_file(workspace), "use " + workspace.string()) {
    flock(busy_.get(), invocation.timed ? LOCK_EX : LOCK_SH);
    if (invocation.log.empty()) return;
    fs::create_directories(fs::path(invocation.log).parent_path());
    log_ = {open(invocation.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), "write " + invocation.log};
  }
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision() { end_descendants(); }

  // Gives up if `channel` closes. `signals` becomes readable when a child ends.
  Aftermath run(int channel, int signals) && {
    const pid_t keeper = getpid();
    const Stopwatch clock;
    const pid_t program = fork();
    if (program < 0) fail_system_call("start " + invocation_.arguments.front());
    if (program == 0) become_program(keeper);
    std::array<pollfd, 4> events{
        {{channel, POLLIN}, {signals, POLLIN}, {out_.reader.get(), POLLIN}, {errors_.reader.get(), POLLIN}}};
    while (events[0].revents == 0 && !has_ended(program) && !is_over_the_limit()) {
      poll(events.data(), events.size(), invocation_.memory_bytes > 0 ? 20 : -1);
      for (signalfd_siginfo signal{}; read(signals, &signal, sizeof signal) > 0;) continue;
      take_output();
    }
    aftermath_.nanoseconds = 1e9 * clock.seconds();
    end_descendants();
    while (take_output()) continue;
    return std::move(aftermath_);
  }

 private:
  [[noreturn]] void become_program(pid_t keeper) const {
    // In case the keeper itself is killed. The group is for scripts that end by signalling theirs.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper) _exit(1);
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    dup2(out_.writer.get(), STDOUT_FILENO);
    dup2(errors_.writer.get(), STDERR_FILENO);
    for (const std::string& variable : invocation_.environment) putenv(const_cast<char*>(variable.c_str()));
    const std::vector<char*> argv = argv_of(invocation_.arguments);
    if (chdir(invocation_.folder.c_str()) == 0) execvp(argv[0], argv.data());
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", argv[0], std::strerror(errno));
    _exit(127);
  }

  bool has_ended(pid_t program) {
    int status = 0;
    rusage usage{};
    for (pid_t ended = 0; ended != program;) {
      ended = wait4(-1, &status, WNOHANG, &usage);
      if (ended <= 0) return false;
    }
    if (status != 0) aftermath_.failure = "ended by " + cause_of_ending(status);
    // A peak may fall between two looks. The program began as a copy of the keeper, whose own size proves nothing.
    rusage own{};
    getrusage(RUSAGE_SELF, &own);
    aftermath_.peak_bytes = usage.ru_maxrss << 10;
    const std::int64_t peak = usage.ru_maxrss > 2 * own.ru_maxrss ? aftermath_.peak_bytes : 0;
    if (invocation_.memory_bytes > 0 && peak > invocation_.memory_bytes) blame_memory();
    return true;
  }

  bool is_over_the_limit() {
    if (invocation_.memory_bytes == 0 || since_look_.seconds() < 0.02) return false;
    if (descendants_hold_over(invocation_.memory_bytes)) blame_memory();
    since_look_ = {};
    return !aftermath_.failure.empty();
  }

  void blame_memory() {
    aftermath_.failure =
        fmt::format("passed the memory limit of {:.6g} MiB", static_cast<double>(invocation_.memory_bytes) / 0x1p20);
  }

  // False if there was none.
  bool take_output() {
    constexpr std::size_t most_logged = 64 << 20;
    const std::size_t before = printed_;
    for (const Pipe* pipe : {&out_, &errors_}) {
      const ssize_t count = read(pipe->reader.get(), buffer_.data(), buffer_.size());
      if (count <= 0) continue;
      const std::string_view piece(buffer_.data(), count);
      keep_the_end(aftermath_.output, piece);
      if (pipe == &out_) keep_the_end(aftermath_.standard_output, piece);
      if (!invocation_.log.empty() && printed_ < most_logged) write_all(log_.get(), piece);
      printed_ += count;
    }
    return printed_ > before;
  }

  const Invocation& invocation_;
  Descriptor busy_;
  Descriptor log_;
  Pipe out_;
  Pipe errors_;
  std::array<char, 1 << 16> buffer_{};
  std::size_t printed_ = 0;
  Stopwatch since_look_;
  Aftermath aftermath_;
};

[[noreturn]] void keep(int channel, const fs::path& workspace) {
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int inherited : {tuner::channel_descriptor, tuner::recipe_descriptor, tuner::pulse_descriptor}) {
    close(inherited);
  }
  // Only the worker's end ends the keeper: whoever signals every process of Tensmith must not stop it halfway.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
  while (const std::optional<std::string> request = tuner::receive_message(channel)) {
    std::string_view bytes = *request;
    Aftermath aftermath;
    try {
      aftermath = Supervision(unpack<Invocation>(bytes), workspace).run(channel, signals);
    } catch (const std::exception& error) {
      aftermath.failure = fmt::format("could not run: {}", error.what());
    }
    tuner::send_message(channel, pack(aftermath));
  }
  // A tuner that is dying may let go of its workers a moment before it lets go of the workspace.
  for (int tries = 0; tries < 50 && !remove_if_abandoned(workspace); ++tries) usleep(4000);
  _exit(0);
}

}  // namespace

Workspace::~Workspace() {
  const int busy = open_busy_file(path());
  TEMP_FAILURE_RETRY(flock(busy, LOCK_EX));
  close(busy);
}

Keeper::Keeper(const fs::path& workspace) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  channel_ = {ends[0], "connect to a keeper"};
  const Descriptor far_end(ends[1], "connect to a keeper");
  const pid_t keeper = fork();
  if (keeper < 0) fail_system_call("start a keeper");
  if (keeper > 0) return;
  close(channel_.get());
  keep(far_end.get(), workspace);
}

Aftermath Keeper::run(const Invocation& invocation) const {
  tuner::send_message(channel_.get(), pack(invocation));
  const std::optional<std::string> reply = tuner::receive_message(channel_.get());
  if (!reply) fail("the process that watched over {} was killed", invocation.arguments.front());
  std::string_view bytes = *reply;
  return unpack<Aftermath>(bytes);
}

}  // namespace tensmith::problems
