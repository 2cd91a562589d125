#include "codegen/gpu/fft.h"
#include "codegen/gpu/roots.h"
#include "codegen/gpu/walk.h"

namespace tensmith::codegen::gpu {
namespace {

using fft::Complex;

// The two ends of some transforms: an element of a line, by the numbers of both.
struct Source {
  std::function<Complex(ir::Value line, ir::Value element)> read;
  bool is_dense = true;  // whether a line's elements lie side by side
};
struct Sink {
  std::function<void(ir::Value line, ir::Value element, Complex value)> write;
  bool is_dense = true;
};

// One pass of radix `launch.length` over `count` lines of `length` elements, after passes that have made transforms of
// length `done`.
class LaunchWriter {
 public:
  LaunchWriter(const fft::Lines& lines, const FftLaunch& launch, std::int64_t count, std::int64_t length,
               std::int64_t done, Roots& roots)
      : launch_(launch),
        columns_(length / launch.length),
        transforms_(count * columns_),
        done_(done),
        roots_(roots),
        b_(lines.target, ceil_div(transforms_, launch.lines), launch.threads * launch.lines),
        counter_(counter_for((transforms_ + launch.lines) * launch.length)),
        shared_(b_.add_shared(lines.dtype, launch.shared_bytes(lines.dtype) / size_of(lines.dtype))) {}

  ir::Function write(const Source& source, const Sink& sink) {
    std::int64_t made = 1;
    for (const int radix : launch_.radices) {
      const bool is_last = made * radix == launch_.length;
      const bool along = made == 1 ? source.is_dense && columns_ == 1 : !is_last || (sink.is_dense && done_ == 1);
      write_pass(radix, made, seat(along), made == 1 ? &source : nullptr, is_last ? &sink : nullptr);
      made *= radix;
    }
    return b_.finish();
  }

 private:
  // Which transform a thread helps with. It may change from pass to pass, to follow the memory.
  struct Seat {
    ir::Value member;
    ir::Value start;  // in shared memory
    ir::Value line;
    ir::Value column;
    ir::Value is_real;
  };

  Seat seat(bool along_a_transform) {
    const ir::Value thread = b_.thread();
    const ir::Value place = along_a_transform ? thread / launch_.threads : thread % launch_.lines;
    const ir::Value wanted = b_.convert(b_.task(), counter_) * launch_.lines + b_.convert(place, counter_);
    const bool overhangs = transforms_ % launch_.lines != 0;
    const ir::Value transform = overhangs ? b_.min(wanted, transforms_ - 1) : wanted;
    return {along_a_transform ? thread % launch_.threads : thread / launch_.lines, place * launch_.pitch(),
            transform / columns_, transform % columns_, overhangs ? wanted < transforms_ : b_.constant({boolean}, 1)};
  }

  Complex read(const Source& source, const Seat& seat, ir::Value element) {
    const ir::Value position = b_.convert(element, counter_);
    const Complex value = source.read(seat.line, seat.column + position * columns_);
    return done_ == 1 ? value : value * roots_.power(position * (seat.column % done_), done_ * launch_.length);
  }

  void put(const Sink* sink, const Seat& seat, ir::Value element, Complex value) {
    if (sink == nullptr) return store_complex(shared_, seat.start + FftLaunch::spread(element), value);
    const ir::Value rest = seat.column % done_;
    sink->write(seat.line, (seat.column - rest) * launch_.length + rest + b_.convert(element, counter_) * done_, value);
  }

  // In place: all threads read their butterflies before any writes.
  void write_pass(int radix, std::int64_t made, const Seat& seat, const Source* source, const Sink* sink) {
    const std::int64_t count = launch_.length / radix;
    std::vector<std::vector<Complex>> inputs;
    for (std::int64_t first = 0; first < count; first += launch_.threads) {
      const ir::Value number =
          first + launch_.threads > count ? b_.min(seat.member + first, count - 1) : seat.member + first;
      inputs.emplace_back();
      for (int i = 0; i < radix; ++i) {
        const ir::Value element = number + i * count;
        Complex value = source != nullptr ? read(*source, seat, element)
                                          : load_complex(shared_, seat.start + FftLaunch::spread(element));
        if (made > 1 && i > 0) value = value * roots_.multiple(i, number % made, made, made * radix);
        inputs.back().push_back(value);
      }
    }
    if (source == nullptr && sink == nullptr) b_.barrier();
    for (std::int64_t first = 0; first < count; first += launch_.threads) {
      const ir::Value number = seat.member + first;
      const ir::Value is_mine = first + launch_.threads > count ? seat.is_real & (number < count) : seat.is_real;
      b_.when(is_mine, [&] {
        const ir::Value base = number / made * (made * radix) + number % made;
        fft::butterfly(
            radix, [&](int i) { return inputs[first / launch_.threads][i]; },
            [&](int k, Complex value) { put(sink, seat, base + k * made, value); });
      });
    }
    if (sink == nullptr) b_.barrier();
  }

  const FftLaunch& launch_;
  std::int64_t columns_;
  std::int64_t transforms_;
  std::int64_t done_;
  Roots& roots_;
  ir::Builder b_;
  DType counter_;
  ir::Buffer shared_;
};

// Every line is transformed as a complex one, forward.
class FftWriter {
 public:
  FftWriter(const fft::Lines& lines, const FftPlan& plan, const FftSchedule& schedule)
      : lines_(lines),
        body_(lines.body),
        plan_(plan),
        schedule_(schedule),
        batch_(body_, lines.batch_axes),
        length_(plan.length()),
        packed_{ir::Buffer::Space::argument, std::ssize(body_.arguments), lines.dtype, true},
        roots_(module_, packed_) {}

  ir::Module write() {
    const Source inputs{[&](ir::Value line, ir::Value k) { return input(line, k); },
                        lines_.runs_along_memory(lines_.input_axis)};
    const Sink results{[&](ir::Value line, ir::Value k, Complex value) { finish(line, k, value); },
                       lines_.runs_along_memory(lines_.result_axis)};
    plan_.convolves ? convolve(inputs, results) : transform(module_.steps, batch_.count(), inputs, results);
    module_.packed_bytes = std::ssize(module_.tables);
    return std::move(module_);
  }

 private:
  // Scratch memory for all lines. Each launch reads one and writes another.
  std::pair<Source, Sink> relay(std::size_t number) {
    while (relays_.size() <= number) relays_.push_back(module_.add_scratch(lines_.dtype, 2 * batch_.count() * length_));
    const ir::Buffer buffer = relays_[number];
    return {
        {[=, this](ir::Value line, ir::Value k) { return load_complex(buffer, line * length_ + k); }},
        {[=, this](ir::Value line, ir::Value k, Complex value) { store_complex(buffer, line * length_ + k, value); }}};
  }

  void transform(std::vector<ir::Function>& functions, std::int64_t count, Source source, const Sink& sink) {
    std::int64_t done = 1;
    for (const fft::Radices& radices : plan_.launches) {
      const FftLaunch launch(radices, schedule_);
      const auto [next, into] = &radices == &plan_.launches.back() ? std::pair{Source{}, sink} : relay(turn_++ % 2);
      functions.push_back(LaunchWriter(lines_, launch, count, length_, done, roots_).write(source, into));
      source = next;
      done *= launch.length;
    }
  }

  Complex chirp(ir::Value k) {
    const ir::Value wide = k.builder->convert(k, counter_for(lines_.n * lines_.n));
    return roots_.power(wide * wide % (2 * lines_.n), 2 * lines_.n);
  }

  static Complex or_zero(ir::Value wanted, Complex value) {
    return {wanted.builder->select(wanted, value.re, 0), wanted.builder->select(wanted, value.im, 0)};
  }

  // The chirp's own spectrum lies first in the packed argument. Setup computes it by the same plan.
  void convolve(const Source& inputs, const Sink& results) {
    const std::int64_t n = lines_.n;
    module_.tables.resize(2 * length_ * size_of(lines_.dtype));
    const auto filter = [&](ir::Value, ir::Value k) {
      const ir::Value distance = k.builder->min(k, length_ - k);
      return or_zero(distance < n, conjugate(chirp(k.builder->min(distance, n - 1))));
    };
    const auto keep = [&](ir::Value, ir::Value k, Complex value) {
      const double scale = 1 / static_cast<double>(length_);
      store_complex({packed_.space, packed_.place, packed_.element}, k, {value.re * scale, value.im * scale});
    };
    transform(module_.setup, 1, {filter}, {keep});

    const auto modulated = [&](ir::Value line, ir::Value k) {
      const ir::Value inside = k.builder->min(k, n - 1);
      const Complex value = inputs.read(line, inside);
      return or_zero(k < n, value * chirp(inside));
    };
    const std::pair<Source, Sink> spectrum = relay((turn_ + plan_.launches.size() - 1) % 2);
    const auto filtered = [&](ir::Value line, ir::Value k, Complex value) {
      spectrum.second.write(line, k, swapped(value * load_complex(packed_, k)));
    };
    transform(module_.steps, batch_.count(), {modulated, inputs.is_dense}, {filtered});
    ++turn_;
    const auto demodulated = [&](ir::Value line, ir::Value k, Complex value) {
      k.builder->when(k < n, [&] { results.write(line, k, swapped(value) * chirp(k)); });
    };
    transform(module_.steps, batch_.count(), spectrum.first, {demodulated, results.is_dense});
  }

  std::vector<Point> point_at(ir::Value line, int axis, ir::Value k) const {
    ir::Builder& b = *line.builder;
    Tile tile = batch_.at(Tile(b, body_), line, 0);
    tile.origin[axis] = b.convert(k, i64);
    return points_of(b, body_, scalars(body_), tile);
  }

  // The upper half of a real line's spectrum mirrors the lower.
  Complex input(ir::Value line, ir::Value k) const {
    ir::Builder& b = *line.builder;
    const bool is_half = lines_.kind == fft::Lines::Kind::to_real;
    const ir::Value mirror = lines_.n - k;
    std::vector<Point> point = point_at(line, lines_.input_axis, is_half ? b.min(k, mirror) : k);
    Complex value{point[0].value(lines_.operands[0])};
    value.im = lines_.operands.size() == 2 ? point[0].value(lines_.operands[1]) : b.constant(value.re.type, 0);
    if (is_half) value.im = b.select(equal(k, 0) | equal(k, mirror), 0, b.select(k < mirror, value.im, -value.im));
    return lines_.inverse ? swapped(value) : value;
  }

  void finish(ir::Value line, ir::Value k, Complex value) const {
    ir::Builder& b = *line.builder;
    const std::int64_t count = body_.extent(lines_.result_axis);
    b.when(count < lines_.n ? k < count : b.constant({boolean}, 1), [&] {
      std::vector<Point> point = point_at(line, lines_.result_axis, k);
      for (const ExprId id : lines_.results)
        point[0].define(id, (lines_.inverse ? swapped(value) : value)[body_[id].part]);
      for (const Store& store : body_.stores) point[0].store(store, false);
    });
  }

  const fft::Lines& lines_;
  const Body& body_;
  const FftPlan& plan_;
  FftSchedule schedule_;
  Walk batch_;
  std::int64_t length_;
  ir::Module module_;
  ir::Buffer packed_;
  Roots roots_;
  std::vector<ir::Buffer> relays_;
  std::size_t turn_ = 0;
};

}  // namespace

ir::Module emit(const fft::Lines& lines, const FftPlan& plan, const FftSchedule& schedule) {
  return FftWriter(lines, plan, schedule).write();
}

}  // namespace tensmith::codegen::gpu
