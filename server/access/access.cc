#include "server/access/access.h"

#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace ksdmon::server {
namespace {

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw std::system_error(file ? EISDIR : errno, std::generic_category(), "cannot read " + path);
  }
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  return first == std::string_view::npos
             ? std::string_view()
             : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

// Digests have one length, so comparing them does not reveal even the length of a token.
std::array<unsigned char, 32> digest_of(std::string_view token) {
  std::array<unsigned char, 32> digest{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA256, token.data(), token.size(), digest.data()) < 0) {
    throw std::runtime_error("SHA-256 is not available");
  }
  return digest;
}

gnutls_datum_t datum_of(std::string& text) {
  return {reinterpret_cast<unsigned char*>(text.data()), static_cast<unsigned>(text.size())};
}

using Credentials =
    std::unique_ptr<gnutls_certificate_credentials_st, void (*)(gnutls_certificate_credentials_t)>;

Credentials new_credentials() {
  gnutls_certificate_credentials_t credentials = nullptr;
  if (gnutls_certificate_allocate_credentials(&credentials) < 0) {
    throw std::bad_alloc();
  }
  return {credentials, gnutls_certificate_free_credentials};
}

// Returns GnuTLS's code.
int try_key_pair(Tls& tls) {
  const gnutls_datum_t cert = datum_of(tls.cert);
  const gnutls_datum_t key = datum_of(tls.key);
  return gnutls_certificate_set_x509_key_mem(new_credentials().get(), &cert, &key,
                                             GNUTLS_X509_FMT_PEM);
}

// Tried here, because the two servers would only say that they cannot start.
Tls read_tls(const AccessFiles& files) {
  Tls tls{read_file(files.tls_cert), read_file(files.tls_key)};
  const int code = try_key_pair(tls);
  if (code < 0) {
    throw std::runtime_error(
        "--tls-cert " + files.tls_cert + " and --tls-key " + files.tls_key +
        " are not a PEM certificate and its unencrypted key: " + gnutls_strerror(code));
  }
  if (!files.tls_client_ca.empty()) {
    tls.client_ca = read_file(files.tls_client_ca);
    const gnutls_datum_t authority = datum_of(tls.client_ca);
    if (gnutls_certificate_set_x509_trust_mem(new_credentials().get(), &authority,
                                              GNUTLS_X509_FMT_PEM) <= 0) {
      throw std::runtime_error("--tls-client-ca " + files.tls_client_ca +
                               " holds no PEM certificate");
    }
  }
  return tls;
}

}  // namespace

bool is_key_pair(Tls tls) { return try_key_pair(tls) >= 0; }

Access::Access(std::string_view token, Tls tls)
    : tokens_{{digest_of(token), Right::write}}, tls_(std::move(tls)) {}

Access::Access(const AccessFiles& files, const AllowedAccounts& allowed) {
  if (!files.tokens.empty()) {
    read_tokens(files.tokens, Right::write);
  }
  if (!files.read_only_tokens.empty()) {
    read_tokens(files.read_only_tokens, Right::read);
  }
  if (!files.tls_cert.empty()) {
    tls_ = read_tls(files);
  }
  if (!authenticates()) {
    accounts_ = Accounts(allowed);
  }
}

void Access::read_tokens(const std::string& path, Right right) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string text = read_file(path);
  std::istringstream lines(text.substr(text.starts_with(byte_order_mark) ? 3 : 0));
  const std::size_t before = tokens_.size();
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    const std::string_view token = trimmed(line);
    if (token.empty() || token.starts_with('#')) {
      continue;
    }
    const std::string place = path + ", line " + std::to_string(number);
    if (!std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
      throw std::runtime_error(place + ": a token must be printable ASCII without spaces");
    }
    if (before > 0 && right_of(token) == Right::write) {
      throw std::runtime_error(place + ": this read-only token is also in the --token-file");
    }
    tokens_.push_back({digest_of(token), right});
  }
  // Or a file emptied by mistake would open the server to all.
  if (tokens_.size() == before) {
    throw std::runtime_error(path + " holds no token");
  }
}

Right Access::right_of(std::string_view token) const {
  if (tokens_.empty()) {
    return Right::write;
  }
  const auto digest = digest_of(token);
  unsigned right = 0;
  for (const Token& known : tokens_) {
    const bool same = gnutls_memcmp(digest.data(), known.digest.data(), digest.size()) == 0;
    right |= static_cast<unsigned>(same) * static_cast<unsigned>(known.right);
  }
  return static_cast<Right>(right);
}

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  const bool is_bearer = std::ranges::equal(authorization.substr(0, scheme.size()), scheme, {},
                                            [](unsigned char c) { return std::tolower(c); });
  return is_bearer ? trimmed(authorization.substr(scheme.size())) : std::string_view();
}

}  // namespace ksdmon::server
