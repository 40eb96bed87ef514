#include "platform/descriptor.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace ksdmon::platform {

Descriptor::Descriptor(int number) : number_(number) {
  if (number_ >= 0) {
    fcntl(number_, F_SETFD, FD_CLOEXEC);
  }
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

void Descriptor::make_nonblocking() const {
  fcntl(number_, F_SETFL, fcntl(number_, F_GETFL) | O_NONBLOCK);
}

void Descriptor::make_blocking() const {
  fcntl(number_, F_SETFL, fcntl(number_, F_GETFL) & ~O_NONBLOCK);
}

bool is_connected(int socket) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  return getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) == 0;
}

}  // namespace ksdmon::platform
