#include "formats/npy.h"

#include <fmt/ranges.h>
#include <zip.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <functional>

#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/shape.h"

namespace tensmith::formats {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t max_npy_header = 1 << 16;

// NumPy's kind and size: "f4".
std::string type_code(DType dtype) {
  if (is_complex(dtype)) return fmt::format("c{}", size_of(dtype));
  const char kind = dtype == boolean ? 'b' : dtype == bf16 ? 'V' : is_float(dtype) ? 'f' : is_signed(dtype) ? 'i' : 'u';
  return fmt::format("{}{}", kind, size_of(dtype));
}

struct NpyHeader {
  DType dtype = f32;
  bool big_endian = false;
  Order order = Order::row_major;
  Shape shape;
};

// What follows `key` and its colon in the text of a Python dict.
std::string_view dict_entry(std::string_view dict, std::string_view key) {
  const std::size_t start = dict.find_first_not_of("'\": \t", std::min(dict.find(key), dict.size()) + key.size());
  if (start == std::string_view::npos) reject("the header is damaged: it has no '{}'", key);
  return dict.substr(start);
}

Shape parse_npy_shape(std::string_view text) {
  if (!text.starts_with('(')) reject("the header is damaged: its shape is not a tuple");
  Shape shape;
  // Python 2 wrote an L after long integers.
  for (text.remove_prefix(1); !text.starts_with(')');) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) reject("the header is damaged: its shape is not a tuple of integers");
    text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.data()), text.size()));
  }
  validate(shape);
  return shape;
}

NpyHeader parse_npy_header(std::string_view dict) {
  std::string_view code = dict_entry(dict, "descr");
  if (code.starts_with('[')) reject("it holds records. Save each field as an array of its own");
  code = code.substr(0, code.find_first_of("'\""));
  const std::string_view fortran = dict_entry(dict, "fortran_order");
  if (!fortran.starts_with("True") && !fortran.starts_with("False")) reject("the header is damaged: it has no order");
  for (auto dtype = boolean; dtype <= c128; dtype = static_cast<DType>(static_cast<int>(dtype) + 1)) {
    if (code.substr(code.find_first_of("<>|=") == 0 ? 1 : 0) != type_code(dtype)) continue;
    return {dtype, code.starts_with('>'), fortran.starts_with("True") ? Order::column_major : Order::row_major,
            parse_npy_shape(dict_entry(dict, "shape"))};
  }
  reject(
      "its dtype '{}' is not a bool, an integer, a float of up to 64 bits or a complex pair of those. Convert it with "
      "astype",
      code);
}

// Reads up to `count` bytes, and fewer only at the end.
using ReadBytes = std::function<std::size_t(char* into, std::size_t count)>;

std::string read_npy_dict(const ReadBytes& read) {
  const auto take = [&](std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(read(bytes.data(), count));
    return bytes;
  };
  const auto take_all = [&](std::size_t count) {
    std::string bytes = take(count);
    if (bytes.size() < count) reject("it is truncated: it ends within its header");
    return bytes;
  };
  const std::string start = take(npy_magic.size());
  if (start.empty()) reject("it is empty");
  if (start.starts_with("PK")) reject("it is a zip archive, such as an .npz, and not an .npy file");
  if (!npy_magic.starts_with(start)) reject("it is not an .npy file. Write one with numpy.save");
  const int version = static_cast<unsigned char>(take_all(2)[0]);
  if (version < 1 || version > 3) reject("it has .npy version {}, and only 1 to 3 are known", version);
  const std::string length_bytes = take_all(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > max_npy_header) reject("the header is damaged: it claims {} bytes", length);
  return take_all(length);
}

// `most` is known not to be less than the size of the file: a damaged header must not make this allocate terabytes.
Tensor read_array(const std::string& source, const ReadBytes& read, std::uint64_t most) try {
  const NpyHeader header = parse_npy_header(read_npy_dict(read));
  const std::size_t width = size_of(part_of(header.dtype));
  const std::size_t bytes = element_count(header.shape) * size_of(header.dtype);
  const std::string what = describe(header.dtype, header.shape);
  Tensor tensor = bytes <= most ? uninitialized(header.dtype, header.shape, header.order) : Tensor();
  char* const data = static_cast<char*>(tensor.data());
  if (bytes > most || read(data, bytes) < bytes) reject("it is truncated: {} needs {} bytes of data", what, bytes);
  if (char extra = 0; read(&extra, 1) != 0) reject("it has more data than the {} of its header", what);
  for (std::size_t i = 0; header.big_endian && i < bytes; i += width) std::reverse(data + i, data + i + width);
  if (header.dtype == boolean) std::transform(data, data + bytes, data, [](char byte) { return byte != 0; });
  return tensor;
} catch (const InputError& error) {
  reject("cannot read {}: {}", source, error.what());
}

std::string npy_preamble(const Tensor& tensor, bool column_major) {
  const std::string dict =
      fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                  size_of(tensor.dtype()) == 1 ? '|' : '<', type_code(tensor.dtype()), column_major ? "True" : "False",
                  fmt::join(tensor.shape(), ", "), tensor.shape().size() == 1 ? "," : "");
  // After the magic come two bytes of version and two of length. The data starts at a multiple of 64.
  const std::size_t fixed = npy_magic.size() + 4;
  const std::size_t length = round_up(fixed + dict.size() + 1, 64) - fixed;
  const std::string numbers{1, 0, static_cast<char>(length & 0xff), static_cast<char>(length >> 8)};
  return fmt::format("{}{}{:<{}}\n", npy_magic, numbers, dict, length - 1);
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) reject("cannot read {}: {}", path.string(), std::strerror(errno));
  const auto read = [&](char* into, std::size_t count) {
    const std::size_t got = std::fread(into, 1, count, file.get());
    if (std::ferror(file.get()) != 0) reject("{}", std::strerror(errno));
    return got;
  };
  std::error_code unsized;  // a pipe's size comes back as the largest number
  return read_array(path.string(), read, std::filesystem::file_size(path, unsized));
}

std::map<std::string, Tensor> read_npz(const std::filesystem::path& path) {
  int status = 0;
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(path.c_str(), ZIP_RDONLY, &status), zip_discard);
  if (!archive) {
    zip_error_t error;
    zip_error_init_with_code(&error, status);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    reject("cannot read {}: {}", path.string(),
           status == ZIP_ER_NOZIP ? "it is truncated, or not an .npz file. Write one with numpy.savez" : cause);
  }
  std::map<std::string, Tensor> arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t entry;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive.get(), i, 0), zip_fclose);
    if (!file || zip_stat_index(archive.get(), i, 0, &entry) != 0) {
      reject("cannot read {}: {}", path.string(), zip_strerror(archive.get()));
    }
    const auto read = [&](char* into, std::size_t count) -> std::size_t {
      const zip_int64_t got = zip_fread(file.get(), into, count);
      if (got < 0) reject("it is damaged: {}", zip_file_strerror(file.get()));
      return got;
    };
    std::string name = entry.name;
    Tensor tensor = read_array(fmt::format("{} in {}", name, path.string()), read, entry.size);
    if (name.ends_with(".npy")) name.resize(name.size() - 4);
    arrays.insert_or_assign(std::move(name), std::move(tensor));
  }
  return arrays;
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const auto lies = [&](Order order) {
    return same_layout(tensor.shape(), tensor.strides(), dense_strides(tensor.shape(), order));
  };
  if (!lies(Order::row_major) && !lies(Order::column_major)) return write_npy(path, tensor.copy());
  replace_file(path, {npy_preamble(tensor, !lies(Order::row_major)),
                      {static_cast<const char*>(tensor.data()),
                       static_cast<std::size_t>(tensor.size() * size_of(tensor.dtype()))}});
}

}  // namespace tensmith::formats
