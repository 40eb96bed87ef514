#include "client/views/markup.h"

#include "text/text.h"

namespace ksdmon::views {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char byte : printable(text)) {
    if (std::string_view("&<>\"'").find(byte) == std::string_view::npos) {
      safe += byte;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(byte));
    }
  }
  return safe;
}

}  // namespace ksdmon::views
