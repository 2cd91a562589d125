#include "ir/lanes.h"

#include <algorithm>
#include <bit>

namespace tensmith::ir {

Value combine_all(Values values, const Combine& combine) {
  for (std::size_t gap = 1; gap < values.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < values.size(); i += 2 * gap) values[i] = combine(values[i], values[i + gap]);
  }
  return values[0];
}

Value combine_lanes(Builder& b, Value vector, const Combine& combine) {
  const int half = vector.type.lanes / 2;
  if (half == 0) return vector;
  if (half == 1) return combine(b.extract(vector, 0), b.extract(vector, 1));
  const auto part = [&](int first) { return b.shuffle(vector, vector, half, [&](int lane) { return first + lane; }); };
  const Value low = part(0);
  return combine_lanes(b, combine(low, part(half)), combine);
}

Value prefix_lanes(Builder& b, Value vector, Value identity, const Combine& combine) {
  const int lanes = vector.type.lanes;
  for (int gap = 1; gap < lanes; gap *= 2) {
    const Value shifted =
        b.shuffle(b.broadcast(identity, lanes), vector, lanes, [&](int lane) { return lanes + lane - gap; });
    vector = combine(shifted, vector);
  }
  return vector;
}

Value pair_of(Builder& b, Value first, Value second) {
  return every_other(b, b.broadcast(first, 2), b.broadcast(second, 2), 0);
}

Value every_other(Builder& b, Value first, Value second, int parity) {
  return b.shuffle(first, second, first.type.lanes, [&](int lane) { return 2 * lane + parity; });
}

// Short rows are first laid end to end in full vectors. Then each round takes the even elements of the whole array
// before the odd ones, which moves one bit of the position from the bottom to the top. A square does that within each
// 16 bytes, and then with whole groups of 16 bytes: those shuffles are single instructions that need no table.
Values transpose(Builder& b, Values rows) {
  const auto lanes = static_cast<int>(rows.size());
  const int width = rows[0].type.lanes;
  while (std::ssize(rows) > width) {
    for (std::size_t i = 0; 2 * i < rows.size(); ++i) {
      rows[i] = b.shuffle(rows[2 * i], rows[2 * i + 1], 2 * rows[2 * i].type.lanes, std::identity());
    }
    rows.resize(rows.size() / 2);
  }
  const int group = width == lanes ? std::min(lanes, 16 / size_of(rows[0].type.element)) : lanes;
  for (int round = 1; round < width; round *= 2) {
    // Units of so many lanes move within spans of so many.
    const int unit = round < group ? 1 : group;
    const int span = round < group ? group : lanes;
    Values next(width);
    for (int i = 0; i < width; ++i) {
      next[i] = b.shuffle(rows[2 * i % width], rows[2 * i % width + 1], lanes, [&](int lane) {
        const int picked = (lane % span / unit * 2 + 2 * i / width) * unit + lane % unit;
        return picked / span * lanes + lane - lane % span + picked % span;
      });
    }
    rows = std::move(next);
  }
  return rows;
}

Values columns_of(Builder& b, Values rows) {
  const int lanes = rows[0].type.lanes;
  const auto width = static_cast<int>(std::bit_ceil(std::max<std::size_t>(rows.size(), 2)));
  rows.resize(width, Value(rows[0]));
  if (width >= lanes) return transpose(b, std::move(rows));
  for (int round = 1; round < width; round *= 2) {
    Values next;
    for (int i = 0; i < width / 2; ++i) {
      for (const Value& zipped : interleave(b, {rows[i], rows[i + width / 2]})) next.push_back(zipped);
    }
    rows = std::move(next);
  }
  Values columns;
  for (int first = 0; first < lanes * width; first += width) {
    const Value whole = rows[first / lanes];
    columns.push_back(b.shuffle(whole, whole, width, [&](int lane) { return first % lanes + lane; }));
  }
  return columns;
}

bool pairs_cross_halves(const Target& target, Type type) {
  return target.vector_bytes == 32 && size_of(type.element) >= 4 && type.lanes * size_of(type.element) == 32;
}

Value swap_middle(Builder& b, Value vector) {
  const int lanes = vector.type.lanes;
  return b.shuffle(vector, vector, lanes, [&](int lane) { return with_middle_swapped(lane, lanes); });
}

Values interleave(Builder& b, const Values& rows) {
  const int lanes = rows[0].type.lanes;
  const auto count = static_cast<int>(rows.size());
  if (count == 2 && pairs_cross_halves(b.target(), rows[0].type)) {
    const Values swapped{swap_middle(b, rows[0]), swap_middle(b, rows[1])};
    const auto joined = [&](int vector) {
      return b.shuffle(swapped[0], swapped[1], lanes, [&](int lane) {
        return lane % 2 * lanes + with_middle_swapped((vector * lanes + lane) / 2, lanes);
      });
    };
    return {joined(0), joined(1)};
  }
  Values result(count, rows[0]);
  for (int vector = 0; vector < count; ++vector) {
    for (int row = 1; row < count; ++row) {
      result[vector] = b.shuffle(result[vector], rows[row], lanes, [&](int lane) {
        const int element = vector * lanes + lane;
        return element % count == row ? lanes + element / count : row == 1 ? element / count : lane;
      });
    }
  }
  return result;
}

// Narrow elements are loaded 16 bytes at a time, which takes fewer shuffles.
Value load_strided(Builder& b, const Buffer& buffer, Value first, int lanes, std::int64_t stride) {
  const std::int64_t lowest = std::min<std::int64_t>(0, (lanes - 1) * stride);
  const std::int64_t highest = std::max<std::int64_t>(0, (lanes - 1) * stride);
  const int wider = std::max(lanes, 16 / size_of(buffer.element));
  const int width = highest - lowest + 1 >= wider ? wider : lanes;
  Value result;
  for (std::int64_t next = lowest; next <= highest; next += width) {
    const std::int64_t start = std::min(next, highest + 1 - width);
    const Value chunk = b.load(buffer, first + start, width);
    result = b.shuffle(result ? result : chunk, chunk, width, [&](int lane) {
      const std::int64_t position = lane * stride - start;
      return position >= 0 && position < width ? width + static_cast<int>(position) : lane;
    });
  }
  return b.shuffle(result, result, lanes, std::identity());
}

}  // namespace tensmith::ir
