#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/error.h"

// Values as bytes, for another process of the same build: numbers, enums, strings, vectors, optionals, and structs with
// an `auto fields(this auto& self) { return std::tie(self.a, self.b); }`. It is no file format.
namespace tensmith {

template <typename T>
void pack_into(std::string& bytes, const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    pack_into(bytes, std::string_view(value).size());
    bytes += value;
  } else if constexpr (requires { value.has_value(); }) {
    pack_into(bytes, value.has_value());
    if (value) pack_into(bytes, *value);
  } else if constexpr (requires { value.size(); }) {
    pack_into(bytes, value.size());
    for (const auto& element : value) pack_into(bytes, element);
  } else {
    std::apply([&](const auto&... field) { (pack_into(bytes, field), ...); }, value.fields());
  }
}

template <typename... Values>
std::string pack(const Values&... values) {
  std::string bytes;
  (pack_into(bytes, values), ...);
  return bytes;
}

// Takes one value off the front of `bytes`. A string_view refers into them.
template <typename T>
T unpack(std::string_view& bytes) {
  const auto take = [&](std::size_t count) {
    ensure(count <= bytes.size(), "a packed message is cut short");
    bytes.remove_prefix(count);
    return std::string_view(bytes.data() - count, count);
  };
  T value{};
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    value = take(unpack<std::size_t>(bytes));
  } else if constexpr (requires { value.has_value(); }) {
    if (unpack<bool>(bytes)) value = unpack<typename T::value_type>(bytes);
  } else if constexpr (requires { value.size(); }) {
    for (auto left = unpack<std::size_t>(bytes); left > 0; --left)
      value.push_back(unpack<typename T::value_type>(bytes));
  } else {
    std::apply([&]<typename... Fields>(Fields&... field) { ((field = unpack<Fields>(bytes)), ...); }, value.fields());
  }
  return value;
}

}  // namespace tensmith
