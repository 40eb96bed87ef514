#include "client/cli/readers/input/byte_source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <cerrno>
#include <new>
#include <system_error>

#include "client/cli/readers/input/text.h"
#include "platform/descriptor.h"
#include "text/text.h"

namespace ksdmon::readers {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t piece_size = std::size_t{16} * 1024;

class FileBytes final : public ByteSource {
 public:
  explicit FileBytes(const std::string& path)
      : ByteSource(display_name(path)),
        descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) {
      refuse(name(), "cannot open it: " + std::generic_category().message(errno));
    }
  }
  ~FileBytes() override { close(descriptor_); }

 private:
  std::size_t read(char* buffer, std::size_t size) override {
    // A terminal reports its end just once.
    const ssize_t count =
        ended_ ? 0 : platform::retry_interrupted([&] { return ::read(descriptor_, buffer, size); });
    if (count < 0) {
      refuse(name(), "cannot read it: " + std::generic_category().message(errno));
    }
    ended_ = count == 0;
    return static_cast<std::size_t>(count);
  }

  int descriptor_;
  bool ended_ = false;
};

// Not gzread(), which passes over whatever follows the last member in silence.
class GzipBytes final : public ByteSource {
 public:
  explicit GzipBytes(std::unique_ptr<ByteSource> packed)
      : ByteSource(packed->name()), packed_(std::move(packed)) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipBytes() override { inflateEnd(&stream_); }

 private:
  std::size_t read(char* buffer, std::size_t size) override {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = static_cast<uInt>(size);
    while (stream_.avail_out == size) {
      if (stream_.avail_in == 0) {
        const std::string_view piece = packed_->take_some();
        stream_.next_in = reinterpret_cast<const Bytef*>(piece.data());
        stream_.avail_in = static_cast<uInt>(piece.size());
        if (piece.empty() && between_members_) {
          break;
        }
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      between_members_ = status == Z_STREAM_END;
      if (between_members_) {
        inflateReset(&stream_);
      } else if (status == Z_BUF_ERROR) {
        refuse(name(), "the gzip data is cut short");
      } else if (status != Z_OK) {
        refuse(name(), fmt::format("the gzip data is damaged ({})",
                                   stream_.msg != nullptr ? stream_.msg : zError(status)));
      }
    }
    return size - stream_.avail_out;
  }

  std::unique_ptr<ByteSource> packed_;
  z_stream stream_{};
  bool between_members_ = false;
};

struct ForeignFormat {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::string_view netcdf_advice =
    "an HDF5 or NetCDF file. A saved fit has no scores, but Python computes them from its model: "
    "use ksdmon.pymc.check(idata, model), ksdmon.numpyro.check, ksdmon.blackjax.check or "
    "ksdmon.stan.check. If the file does hold scores, save it as CSV or .npy";

constexpr std::string_view r_advice = "an R data file; save the table with write.csv()";

constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {"PK\x03\x04"sv, "a zip archive (.xlsx, .ods, .npz or .zip); save the table as CSV or .npy"},
    {"\xD0\xCF\x11\xE0"sv, "an Excel workbook; save the sheet as CSV"},
    {"\x89HDF"sv, netcdf_advice},
    {"CDF\x01"sv, netcdf_advice},
    {"CDF\x02"sv, netcdf_advice},
    {"CDF\x05"sv, netcdf_advice},
    {"PAR1\x15"sv, "a Parquet file; save the table as CSV"},
    {"ARROW1\0"sv, "an Arrow file; save the table as CSV"},
    // saveRDS(), then save() in its formats 2 and 3: as XDR, as text and in the machine's order.
    {"X\n\0\0\0"sv, r_advice},
    {"B\n\2\0\0\0"sv, r_advice},
    {"B\n\3\0\0\0"sv, r_advice},
    {"RDX2\n"sv, r_advice},
    {"RDX3\n"sv, r_advice},
    {"RDA2\nA\n"sv, r_advice},
    {"RDA3\nA\n"sv, r_advice},
    {"RDB2\nB\n"sv, r_advice},
    {"RDB3\nB\n"sv, r_advice},
    {"BZh91AY"sv, "packed with bzip2; pipe it through bzcat and give - as the file"},
    {"\xFD\x37zXZ"sv, "packed with xz; pipe it through xzcat and give - as the file"},
    {"\x28\xB5\x2F\xFD"sv, "packed with zstd; pipe it through zstdcat and give - as the file"},
});

}  // namespace

std::string_view ByteSource::peek(std::size_t size) {
  if (buffer_.size() - taken_ < size) {
    buffer_.erase(0, taken_);
    taken_ = 0;
    // Piece by piece, so that a size that a file merely claims allocates nothing.
    for (std::size_t count = 1; count > 0 && buffer_.size() < size;) {
      const std::size_t held = buffer_.size();
      buffer_.resize(held + piece_size);
      count = read(buffer_.data() + held, piece_size);
      buffer_.resize(held + count);
    }
  }
  return std::string_view(buffer_).substr(taken_, size);
}

std::string_view ByteSource::take(std::size_t size) {
  const std::string_view bytes = peek(size);
  taken_ += bytes.size();
  return bytes;
}

std::string_view ByteSource::take_some() {
  peek(1);
  return take(buffer_.size() - taken_);
}

std::string display_name(const std::string& path) {
  return path == "-" ? "standard input" : printable(path);
}

std::unique_ptr<ByteSource> open_bytes(const std::string& path) {
  std::unique_ptr<ByteSource> bytes = std::make_unique<FileBytes>(path);
  if (bytes->peek(2) == "\x1F\x8B") {
    bytes = std::make_unique<GzipBytes>(std::move(bytes));
  }
  for (const auto& [magic, advice] : foreign_formats) {
    if (bytes->peek(magic.size()) == magic) {
      refuse(bytes->name(), fmt::format("this is {}", advice));
    }
  }
  return bytes;
}

}  // namespace ksdmon::readers
