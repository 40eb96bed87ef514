// Who may connect, and what they may do. Immutable once loaded, so safe to share between threads.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/access/accounts.h"
#include "server/access/right.h"

namespace ksdmon::server {

// Paths, each empty if it was not given.
struct AccessFiles {
  std::string tokens;
  std::string read_only_tokens;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
};

// PEM text.
struct Tls {
  std::string cert;
  std::string key;
  std::string client_ca;  // If not empty, every client needs a certificate that it has signed.
};

class Access {
 public:
  // Throws std::runtime_error for a file that is of no use. No message holds a token or a key.
  // Tokens and client certificates take the place of accounts.
  Access(const AccessFiles& files, const AllowedAccounts& allowed);
  // For whoever has this token.
  Access(std::string_view token, Tls tls);

  [[nodiscard]] const Accounts& accounts() const { return accounts_; }
  [[nodiscard]] const std::optional<Tls>& tls() const { return tls_; }
  [[nodiscard]] bool has_tokens() const { return !tokens_.empty(); }
  [[nodiscard]] bool has_client_ca() const { return tls_ && !tls_->client_ca.empty(); }
  [[nodiscard]] bool authenticates() const { return has_tokens() || has_client_ca(); }

  // Without token files, whoever accounts() lets in may write. The time taken tells nothing of
  // the tokens.
  [[nodiscard]] Right right_of(std::string_view token) const;

 private:
  struct Token {
    std::array<unsigned char, 32> digest;
    Right right;
  };

  void read_tokens(const std::string& path, Right right);

  std::vector<Token> tokens_;
  std::optional<Tls> tls_;
  Accounts accounts_{{.all = true}};
};

// Whether the key is the certificate's.
bool is_key_pair(Tls tls);

// The token in the value of an `authorization` header, or nothing if its scheme is not Bearer.
std::string_view bearer_token(std::string_view authorization);

}  // namespace ksdmon::server
