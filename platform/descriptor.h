// File descriptors, by POSIX calls alone.
#pragma once

#include <cerrno>
#include <utility>

namespace ksdmon::platform {

// Owns one descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes what open(), socket() or accept() returned, and keeps it from child programs. A failure's
  // -1 gives an empty one, and leaves errno alone.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  void make_nonblocking() const;
  void make_blocking() const;

 private:
  int number_ = -1;
};

// False once the peer has reset the connection.
bool is_connected(int socket);

// Repeats a system call for as long as a signal interrupts it.
template <typename Call>
auto retry_interrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) {
    result = call();
  }
  return result;
}

}  // namespace ksdmon::platform
