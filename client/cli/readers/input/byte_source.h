#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace ksdmon::readers {

// A file's bytes, a piece at a time. One thread at a time may use it. Faults throw ReadError.
class ByteSource {
 public:
  explicit ByteSource(std::string name) : name_(std::move(name)) {}
  virtual ~ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;

  // As messages name the file.
  [[nodiscard]] const std::string& name() const { return name_; }

  // Whether the end is only the end so far, because a sampler is still writing.
  [[nodiscard]] virtual bool growing() const { return false; }

  // The next `size` bytes, or fewer at the end. Views last until the next call.
  std::string_view peek(std::size_t size);
  std::string_view take(std::size_t size);

  // As many bytes as is convenient; none only at the end.
  std::string_view take_some();

 private:
  // Zero only at the end.
  virtual std::size_t read(char* buffer, std::size_t size) = 0;

  std::string name_;
  std::string buffer_;
  std::size_t taken_ = 0;
};

// How messages name a path; "-" is standard input.
std::string display_name(const std::string& path);

// Unpacks gzip. Formats that no reader takes, such as workbooks, are refused by name.
std::unique_ptr<ByteSource> open_bytes(const std::string& path);

}  // namespace ksdmon::readers
