#include "report/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "report/table.h"
#include "space/json.h"
#include "tune/statistics.h"

namespace tensmith::report {

const char* const plot_style = R"(
:root{color-scheme:light dark;--page:#f6f7f9;--paper:#fff;--ink:#1b1f24;--faint:#59636e;--line:#dde1e6;--bad:#b42318;
--c0:#1769c2;--c1:#c8500a;--c2:#0b8457;--c3:#9b4dca;--c4:#8f7400;--c5:#c2327a;--c6:#0a8296;--c7:#667085}
@media(prefers-color-scheme:dark){:root{--page:#101317;--paper:#191d23;--ink:#e6e9ed;--faint:#9aa4b0;--line:#323942;
--bad:#ff8a80;--c0:#62a9f5;--c1:#f7934c;--c2:#4cc995;--c3:#c592ec;--c4:#dcc04a;--c5:#f27fb5;--c6:#4fc8dc;--c7:#a9b2c0}}
svg{font:12px system-ui,sans-serif}svg text{fill:var(--faint)}svg .paper{fill:var(--paper)}
svg .title{fill:var(--ink);font-size:15px;font-weight:600}svg .grid{stroke:var(--line)}
svg .best{fill:none;stroke:currentColor;stroke-width:2}svg .step{fill:currentColor;stroke:var(--paper)}
svg .dots{stroke:currentColor;stroke-width:3.5;stroke-linecap:round;opacity:.25}
svg .label{fill:currentColor;font-size:11px;stroke:var(--paper);stroke-width:3;paint-order:stroke;stroke-linejoin:round}
)";

namespace {

constexpr double letter_width = 6.4;
constexpr double line_height = 16;

// From values to pixels, with round numbers to mark.
class Axis {
 public:
  Axis(double low, double high, double from, double to, bool logarithmic)
      : logarithmic_(logarithmic), low_(scaled(low)), high_(scaled(high)), from_(from), to_(to) {}

  double operator()(double value) const { return from_ + (to_ - from_) * (scaled(value) - low_) / (high_ - low_); }
  bool shows(double value) const { return scaled(value) >= low_ && scaled(value) <= high_; }

  std::vector<double> ticks(double least_step) const {
    constexpr int most = 7;
    const double span = high_ - low_;
    std::vector<double> values;
    if (logarithmic_) {
      const auto step = static_cast<int>(std::ceil(span / most));
      for (auto power = static_cast<int>(std::floor(low_)); power <= high_; power += step) {
        for (const double digit : span < 2.5 ? std::vector{1.0, 2.0, 5.0} : std::vector{1.0})
          values.push_back(digit * std::pow(10, power));
      }
    } else {
      const double unit = std::pow(10, std::floor(std::log10(span / most)));
      const double step = std::max(unit * (span < 2 * most * unit ? 2 : span < 5 * most * unit ? 5 : 10), least_step);
      for (int i = 0; i <= most; ++i) values.push_back((std::ceil(low_ / step) + i) * step);
    }
    std::erase_if(values, [&](double value) { return !shows(value); });
    return values;
  }

 private:
  double scaled(double value) const { return logarithmic_ ? std::log10(value) : value; }

  bool logarithmic_;
  double low_;
  double high_;
  double from_;
  double to_;
};

// It spans the curves and the typical trial. The worst trials would squeeze the curves flat.
Axis value_axis(const std::vector<const Curve*>& curves, double bottom, double top) {
  std::vector<double> shown;
  for (const Curve* curve : curves) {
    shown.insert(shown.end(), {curve->improvements.front().value, curve->end.value});
    std::vector<double> values(curve->trials.size());
    std::ranges::transform(curve->trials, values.begin(), &Mark::value);
    if (!values.empty()) shown.push_back(tuner::median(values));
  }
  const auto [low, high] = std::ranges::minmax(shown);
  if (low > 0 && high > 8 * low) return {low / 1.25, high * 1.5, bottom, top, true};
  const double margin = std::max({0.15 * (high - low), 0.02 * std::abs(high), high == 0 && low == 0 ? 1.0 : 0.0});
  return {low > 0 ? std::max(low - margin, 0.0) : low - margin, high + margin, bottom, top, false};
}

class Plot {
 public:
  // Curves beyond the colours at hand would not be told apart, so only the latest are drawn.
  static constexpr std::size_t colours = 8;
  static constexpr std::size_t most_curves = 2 * colours;

  Plot(const Chart& chart, Along along, double width) : goal_(chart.goal), along_(along), right_(width - 28) {
    for (const Curve& curve : chart.curves) {
      if (position(curve.end) > 0) curves_.push_back(&curve);
    }
    left_out_ = curves_.size() - std::min(curves_.size(), most_curves);
    curves_.erase(curves_.begin(), curves_.begin() + left_out_);
    if (curves_.empty()) return;
    double longest = 0;
    for (const Curve* curve : curves_) longest = std::max(longest, position(curve->end));
    x_.emplace(0, longest, left, right_, false);
    y_ = value_axis(curves_, bottom, top);
    draw_axes();
    for (std::size_t i = 0; i < curves_.size(); ++i) draw_trials(i);
    for (std::size_t i = 0; i < curves_.size(); ++i) draw_curve(i);
    draw_labels();
    draw_legend();
  }

  const std::string& elements() const { return svg_; }
  double height() const { return height_; }

 private:
  static constexpr double left = 68;
  static constexpr double top = 26;
  static constexpr double bottom = 260;

  double position(const Mark& mark) const { return along_ == Along::trials ? mark.trial : mark.seconds; }
  static std::string colour(std::size_t curve) { return fmt::format("style='color:var(--c{})'", curve % colours); }
  static const char* dashes(std::size_t curve) { return curve < colours ? "" : " stroke-dasharray='5 3'"; }

  void write(double x, double y, std::string_view attributes, std::string_view text, std::size_t most = 80) {
    svg_ += fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>", x, y, attributes, escaped(text, most));
  }

  void draw_axes() {
    for (const double value : y_->ticks(0)) {
      svg_ += fmt::format("<path class='grid' d='M{} {:.1f}H{}'/>", left, (*y_)(value), right_);
      write(left - 6, (*y_)(value) + 4, "text-anchor='end'",
            goal_.objective.empty() ? duration(value) : fmt::format("{:.4g}", value));
    }
    svg_ += fmt::format("<path class='grid' fill='none' d='M{} {}V{}H{}'/>", left, top, bottom, right_);
    for (const double value : x_->ticks(along_ == Along::trials ? 1 : 0))
      write((*x_)(value), bottom + line_height, "text-anchor='middle'", fmt::format("{:.6g}", value));
    write((left + right_) / 2, bottom + 2 * line_height, "text-anchor='middle'",
          along_ == Along::trials ? "trials" : "seconds of tuning");
    write(left, top - 10, "",
          fmt::format("best {} so far; {} is better", goal_.objective.empty() ? "time" : goal_.objective,
                      goal_.maximise ? "higher" : "lower"));
  }

  // One dot for all the trials in a few pixels, so the size has a bound.
  void draw_trials(std::size_t curve) {
    std::set<std::pair<long, long>> cells;
    const double cell = curves_[curve]->trials.size() > 2000 ? 4 : 1;
    for (const Mark& mark : curves_[curve]->trials) {
      if (y_->shows(mark.value))
        cells.emplace(std::lround((*x_)(position(mark)) / cell), std::lround((*y_)(mark.value) / cell));
    }
    svg_ += fmt::format("<path class='dots' {} d='", colour(curve));
    for (const auto& [x, y] : cells) svg_ += fmt::format("M{} {}h0", cell * x, cell * y);
    svg_ += "'/>";
  }

  void draw_curve(std::size_t number) {
    const Curve& curve = *curves_[number];
    std::string path;
    std::string steps;
    std::set<std::pair<long, long>> taken;
    // From the end, so that of the improvements in one pixel the best is kept.
    for (const Improvement& step : std::views::reverse(curve.improvements)) {
      const double x = (*x_)(position(step));
      const double y = (*y_)(step.value);
      if (!taken.emplace(std::lround(x), std::lround(y)).second) continue;
      path += fmt::format("V{:.1f}H{:.1f}", y, x);
      steps +=
          fmt::format("<circle class='step' cx='{:.1f}' cy='{:.1f}' r='4'><title>trial {}: {}\n{}</title></circle>", x,
                      y, step.trial, escaped(value_text(step.value, goal_.objective)), escaped(step.knobs, 400));
    }
    svg_ += fmt::format("<g {}><path class='best'{} d='M{:.1f} {:.1f}{}'/>{}</g>", colour(number), dashes(number),
                        (*x_)(position(curve.end)), (*y_)(curve.end.value), path, steps);
  }

  // Where there is room, and each curve's latest improvements first.
  void draw_labels() {
    constexpr std::size_t most_per_curve = 12;
    const auto longest = static_cast<std::size_t>((right_ - left) / 2 / letter_width);
    struct Box {
      double begin, end, y;
    };
    std::vector<Box> boxes;
    for (std::size_t age = 1; age <= most_per_curve; ++age) {
      for (std::size_t i = 0; i < curves_.size(); ++i) {
        if (age > curves_[i]->improvements.size()) continue;
        const Improvement& step = *(curves_[i]->improvements.end() - age);
        const double width = letter_width * static_cast<double>(std::min(step.change.size(), longest));
        const double x = std::min((*x_)(position(step)) + 6, right_ - width);
        const double y = (*y_)(step.value) + (goal_.maximise ? 15 : -7);
        const auto meets = [&](const Box& box) {
          return box.begin < x + width && x < box.end && std::abs(box.y - y) < 12;
        };
        if (step.change.empty() || std::ranges::any_of(boxes, meets)) continue;
        boxes.push_back({x, x + width, y});
        write(x, y, "class='label' " + colour(i), step.change, longest);
      }
    }
  }

  void draw_legend() {
    const auto longest = static_cast<std::size_t>((right_ - left - 30) / letter_width);
    double x = left;
    height_ = bottom + 3.5 * line_height;
    for (std::size_t i = 0; i < curves_.size(); ++i) {
      const double width = 40 + letter_width * static_cast<double>(std::min(curves_[i]->name.size(), longest));
      if (x > left && x + width > right_) std::tie(x, height_) = std::pair(left, height_ + line_height);
      svg_ += fmt::format("<path class='best' {}{} d='M{:.1f} {}h18'/>", colour(i), dashes(i), x, height_ - 4);
      write(x + 24, height_, "", curves_[i]->name, longest);
      x += width;
    }
    if (left_out_ > 0) write(left, height_ += line_height, "", fmt::format("and {} earlier, not drawn", left_out_));
    height_ += line_height / 2;
  }

  Goal goal_;
  Along along_;
  double right_;
  std::vector<const Curve*> curves_;
  std::size_t left_out_ = 0;
  std::optional<Axis> x_;
  std::optional<Axis> y_;
  std::string svg_;
  double height_ = 0;
};

}  // namespace

std::string escaped(std::string_view text, std::size_t most) {
  // The way through JSON replaces whatever is not UTF-8.
  const auto sound = space::Json::parse(space::dump(printable(text))).get<std::string>();
  std::string result;
  std::size_t characters = 0;
  for (const char letter : sound) {
    if ((letter & 0xc0) != 0x80 && ++characters > most) return result + "…";
    const bool special = std::string_view("<>&\"'").contains(letter);
    result += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return result;
}

std::string plot(const Chart& chart, Along along) {
  constexpr double width = 560;
  const Plot drawn(chart, along, width);
  if (drawn.elements().empty()) return "";
  return fmt::format("<svg role='img' aria-label='the best so far' viewBox='0 0 {} {}'>{}</svg>", width, drawn.height(),
                     drawn.elements());
}

std::string convergence_svg(const std::vector<Section>& sections) {
  constexpr double width = 960;
  std::string body;
  double y = 0;
  for (const Section& section : sections) {
    for (const Chart& chart : charts_of(section.entrants)) {
      const Plot drawn(chart, Along::trials, width);
      body += fmt::format("<text class='title' x='16' y='{}'>{}</text>\n<g transform='translate(0 {})'>{}</g>\n",
                          y + 28, escaped(section.title, 100), y + 36, drawn.elements());
      y += 44 + drawn.height();
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}'><style>{2}</style>"
      "<rect class='paper' width='{0}' height='{1}'/>\n{3}</svg>\n",
      width, std::max(y, 48.0), plot_style, body.empty() ? "<text x='16' y='28'>No trial has passed.</text>" : body);
}

}  // namespace tensmith::report
