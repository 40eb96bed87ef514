#include "proto/wire/connection_file.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace ksdmon::wire {
namespace {

constexpr std::array connection_keys = {std::pair("server", &ConnectionFile::server),
                                        std::pair("token", &ConnectionFile::token),
                                        std::pair("certificate", &ConnectionFile::certificate),
                                        std::pair("page", &ConnectionFile::page)};

}  // namespace

std::string connection_text(const ConnectionFile& file) {
  google::protobuf::Struct object;
  for (const auto& [key, member] : connection_keys) {
    (*object.mutable_fields())[key].set_string_value(file.*member);
  }
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(object, &text).ok()) {
    throw std::invalid_argument("the server's address is not UTF-8");
  }
  return text + "\n";
}

std::optional<ConnectionFile> parse_connection(const std::string& text) {
  google::protobuf::Struct object;
  if (!google::protobuf::util::JsonStringToMessage(text, &object).ok()) {
    return std::nullopt;
  }
  ConnectionFile file;
  for (const auto& [key, member] : connection_keys) {
    file.*member = (*object.mutable_fields())[key].string_value();
  }
  if (file.server.empty() || file.token.empty() ||
      file.certificate.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    return std::nullopt;
  }
  return file;
}

}  // namespace ksdmon::wire
