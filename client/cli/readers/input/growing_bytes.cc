#include "client/cli/readers/input/growing_bytes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "client/cli/readers/input/text.h"
#include "platform/descriptor.h"

namespace ksdmon::readers {
namespace {

class GrowingBytes final : public ByteSource {
 public:
  GrowingBytes(const std::string& path, int descriptor)
      : ByteSource(display_name(path)), path_(path), descriptor_(descriptor) {
    fstat(descriptor_, &opened_);
  }
  ~GrowingBytes() override { close(descriptor_); }

  [[nodiscard]] bool growing() const override { return true; }
  [[nodiscard]] bool regular() const { return S_ISREG(opened_.st_mode); }

 private:
  std::size_t read(char* buffer, std::size_t size) override {
    const std::size_t count = read_at(offset_, buffer, size);
    // A rerun may outgrow the old file between two reads, so its size tells nothing. Checking
    // after the read leaves no moment at which new bytes could pass for a continuation.
    std::string before(tail_.size(), '\0');
    before.resize(read_at(offset_ - tail_.size(), before.data(), before.size()));
    if (before != tail_ || (count == 0 && replaced())) {
      throw FileRewritten(name() + ": the file was truncated or replaced while it was followed");
    }
    constexpr std::size_t kept = 512;
    tail_.append(buffer + count - std::min(count, kept), buffer + count);
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kept));
    offset_ += count;
    return count;
  }

  std::size_t read_at(std::size_t offset, char* buffer, std::size_t size) const {
    const ssize_t count = platform::retry_interrupted(
        [&] { return pread(descriptor_, buffer, size, static_cast<off_t>(offset)); });
    if (count < 0) {
      refuse(name(), "cannot read it: " + std::generic_category().message(errno));
    }
    return static_cast<std::size_t>(count);
  }

  [[nodiscard]] bool replaced() const {
    struct stat now{};
    return stat(path_.c_str(), &now) == 0 && now.st_ino != opened_.st_ino;
  }

  std::string path_;
  int descriptor_;
  struct stat opened_{};
  std::size_t offset_ = 0;
  std::string tail_;  // The last bytes before `offset_`.
};

}  // namespace

std::unique_ptr<ByteSource> open_growing_bytes(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 && errno == ENOENT) {
    return nullptr;
  }
  if (descriptor < 0) {
    refuse(display_name(path), "cannot open it: " + std::generic_category().message(errno));
  }
  auto bytes = std::make_unique<GrowingBytes>(path, descriptor);
  if (!bytes->regular() || bytes->peek(2) == "\x1F\x8B" || bytes->peek(2) == "\x93N") {
    refuse(bytes->name(), "only a regular file of plain text can be followed");
  }
  return bytes;
}

}  // namespace ksdmon::readers
