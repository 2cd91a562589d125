#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <map>

#include "base/files.h"
#include "base/memory.h"
#include "base/shape.h"
#include "formats/onnx/model.h"
#include "formats/onnx/wire.h"

namespace tensmith::formats::onnx {
namespace {

namespace fs = std::filesystem;

struct TensorFields {
  Shape shape;
  std::int64_t element_type = 0;
  std::optional<std::string_view> raw;
  std::vector<std::int64_t> integers;  // also the bits of f16 and bf16
  std::vector<double> reals;
  bool is_external = false;
  std::map<std::string_view, std::string_view> external;
};

TensorFields fields_of(std::string_view message) {
  TensorFields tensor;
  const auto read_entry = [&](std::string_view entry) {
    std::array<std::string_view, 2> pair;
    Field::for_each(entry, [&](Field& field) {
      if (field.number() <= 2) pair.at(field.number() - 1) = field.bytes();
    });
    tensor.external[pair[0]] = pair[1];
  };
  Field::for_each(message, [&](Field& field) {
    switch (field.number()) {
      case 1: field.append_integers(tensor.shape); break;
      case 2: tensor.element_type = field.integer(); break;
      case 4: field.append_floats(tensor.reals); break;
      case 5:
      case 7:
      case 11: field.append_integers(tensor.integers); break;
      case 9: tensor.raw = field.bytes(); break;
      case 10: field.append_doubles(tensor.reals); break;
      case 13: read_entry(field.bytes()); break;
      case 14: tensor.is_external = field.integer() == 1; break;
      default: break;
    }
  });
  return tensor;
}

// A model must not make Tensmith read other files of the user's, by their names or through links.
MappedFile map_external(std::string_view location, const fs::path& folder) {
  std::error_code error;
  const fs::path file = fs::canonical(folder / location, error);
  if (error) reject("cannot read its data in '{}': {}", location, error.message());
  if (fs::path(location).is_absolute() || !lies_in(file, fs::canonical(folder)) || !fs::is_regular_file(file)) {
    reject("its data, '{}', must be a file within the model's folder. Copy it there; a link will not do", location);
  }
  return map_file(file);
}

std::size_t count_in(const TensorFields& tensor, std::string_view key, std::size_t fallback) {
  const auto entry = tensor.external.find(key);
  if (entry == tensor.external.end()) return fallback;
  const std::string_view text = entry->second;
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) reject("its {}, '{}', is not a number of bytes", key, text);
  return count;
}

Tensor tensor_from_bytes(DType dtype, const Shape& shape, std::string_view bytes) {
  if (std::ssize(bytes) != element_count(shape) * size_of(dtype)) {
    reject("{} needs {} bytes, but has {}", describe(dtype, shape), element_count(shape) * size_of(dtype),
           bytes.size());
  }
  const Tensor tensor = uninitialized(dtype, shape);
  std::ranges::copy(bytes, static_cast<char*>(tensor.data()));
  if (dtype == boolean) std::ranges::transform(bytes, tensor.data<bool>(), [](char byte) { return byte != 0; });
  return tensor;
}

Tensor decode_fields(TensorFields fields, const fs::path& folder) {
  const DType dtype = dtype_of_element(fields.element_type);
  validate(fields.shape);
  if (fields.is_external) {
    const MappedFile file = map_external(fields.external["location"], folder);
    const std::size_t offset = std::min(count_in(fields, "offset", 0), file.bytes().size());
    const std::size_t length = count_in(fields, "length", element_count(fields.shape) * size_of(dtype));
    return tensor_from_bytes(dtype, fields.shape, file.bytes().substr(offset, length));
  }
  if (fields.raw) return tensor_from_bytes(dtype, fields.shape, *fields.raw);
  std::string bytes;
  const auto append = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), size_of(dtype)); };
  if (dtype == f32 || dtype == f64) {
    for (const double value : fields.reals) dtype == f32 ? append(static_cast<float>(value)) : append(value);
  } else {
    std::ranges::for_each(fields.integers, append);
  }
  return tensor_from_bytes(dtype, fields.shape, bytes);
}

}  // namespace

DType dtype_of_element(std::int64_t element_type) {
  // clang-format off
  static constexpr std::array names = {
      "undefined", "f32", "u8", "i8", "u16", "i16", "i32", "i64", "string", "bool", "f16", "f64", "u32", "u64",
      "complex64", "complex128", "bf16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",
      "int4", "float4e2m1", "float8e8m0", "uint2", "int2", "float6e2m3", "float6e3m2"};
  // clang-format on
  if (element_type < 0 || element_type >= std::ssize(names)) reject("the dtype {} is not supported", element_type);
  const std::optional<DType> dtype = dtype_named(names.at(element_type));
  if (!dtype) reject("the dtype {} is not supported", names.at(element_type));
  return *dtype;
}

Tensor decode(const StoredTensor& stored, const fs::path& folder) try {
  Tensor tensor = decode_fields(fields_of(stored.message), folder);
  forget_pages(stored.message);
  return tensor;
} catch (const InputError& error) {
  reject("tensor '{}': {}", stored.name, error.what());
}

}  // namespace tensmith::formats::onnx
