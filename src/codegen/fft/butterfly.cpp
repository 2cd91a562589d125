#include "codegen/fft/butterfly.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "codegen/term.h"

namespace tensmith::codegen::fft {
namespace {

struct Terms {
  Term re;
  Term im;
};

Terms operator+(Terms x, Terms y) { return {x.re + y.re, x.im + y.im}; }
Terms operator*(Terms x, Factor factor) { return {x.re * factor, x.im * factor}; }
Terms operator-(Terms x, Terms y) { return x + y * -1; }
Terms times_i(Terms x) { return {x.im * -1, x.re}; }

Factor angle_of(int numerator, int denominator) {
  return 2 * std::numbers::pi_v<Factor> * (numerator % denominator) / denominator;
}

using Input = std::function<Terms(int)>;
using Output = std::function<void(int, Terms)>;

// Inputs j and p - j meet the same cosines and opposite sines, and so do the outputs.
void transform_odd_prime(int p, const Input& input, const Output& output) {
  const Terms first = input(0);
  std::vector<Terms> sums;
  std::vector<Terms> differences;
  Terms total = first;
  for (int j = 1; 2 * j < p; ++j) {
    const Terms low = input(j);
    const Terms high = input(p - j);
    total = total + sums.emplace_back(low + high);
    differences.push_back(low - high);
  }
  output(0, total);
  for (int k = 1; 2 * k < p; ++k) {
    Terms even = first;
    Terms odd;
    for (int j = 1; 2 * j < p; ++j) {
      even = even + sums[j - 1] * std::cos(angle_of(j * k, p));
      odd = odd + differences[j - 1] * std::sin(angle_of(j * k, p));
    }
    output(k, even - times_i(odd));
    output(p - k, even + times_i(odd));
  }
}

// The length of the last transforms that a composite length is cut into: one that is coprime to the rest, if any is.
int last_factor(int n) {
  const auto prime = static_cast<int>(least_factor(n));
  int power = prime;
  while (n / power % prime == 0) power *= prime;
  return power < n ? power : n > 8 && prime == 2 ? 4 : prime;
}

// Cooley and Tukey's step. For coprime factors, Good and Thomas's order of the indices leaves no twiddle factors.
void transform(int n, const Input& input, const Output& output) {
  if (n == 2) {
    const Terms x = input(0);
    const Terms y = input(1);
    output(0, x + y);
    return output(1, x - y);
  }
  if (least_factor(n) == n) return transform_odd_prime(n, input, output);
  const int last = last_factor(n);
  const int first = n / last;
  const bool coprime = std::gcd(first, last) == 1;
  std::vector<Terms> middle(n);
  for (int j = 0; j < last; ++j) {
    transform(
        first, [&](int i) { return input((i * last + j * (coprime ? first : 1)) % n); },
        [&](int k, Terms x) { middle[k * last + j] = x; });
  }
  for (int k = 0; k < first; ++k) {
    const auto twiddled = [&](int j) {
      const Terms x = middle[k * last + j];
      return coprime ? x : x * std::cos(angle_of(j * k, n)) - times_i(x) * std::sin(angle_of(j * k, n));
    };
    transform(last, twiddled, [&](int q, Terms x) {
      int position = k + first * q;
      while (coprime && position % last != q) position = (position + first) % n;
      output(position, x);
    });
  }
}

}  // namespace

void butterfly(int radix, const std::function<Complex(int)>& input, const std::function<void(int, Complex)>& output) {
  const auto terms = [&](int i) {
    const Complex x = input(i);
    return Terms{{x.re}, {x.im}};
  };
  // Every output has input 0 in it, whose factor of 1 it keeps.
  transform(radix, terms, [&](int k, Terms x) { output(k, {x.re.value, x.im.value}); });
}

int butterfly_operations(int radix) {
  if (least_factor(radix) == radix) return radix == 2 ? 4 : (radix - 1) * (radix + 3);
  const int last = last_factor(radix);
  const int first = radix / last;
  const int twiddles = std::gcd(first, last) == 1 ? 0 : (first - 1) * (last - 1) - (radix % 4 == 0 ? 1 : 0);
  return last * butterfly_operations(first) + first * butterfly_operations(last) + 2 * twiddles;
}

std::int64_t least_factor(std::int64_t n) {
  for (std::int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

}  // namespace tensmith::codegen::fft
