#include "server/access/secrets.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>

#include <array>
#include <ctime>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace ksdmon::server {
namespace {

void check_gnutls(int code) {
  if (code < 0) {
    throw std::runtime_error(std::string("cannot make a token and a certificate: ") +
                             gnutls_strerror(code));
  }
}

template <typename Object>
std::unique_ptr<Object, void (*)(Object*)> make_gnutls(int (*init)(Object**),
                                                       void (*deinit)(Object*)) {
  Object* object = nullptr;
  check_gnutls(init(&object));
  return {object, deinit};
}

std::string take_text(const gnutls_datum_t& datum) {
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(datum.data, gnutls_free);
  return {reinterpret_cast<const char*>(datum.data), datum.size};
}

void add_host(gnutls_x509_crt_t certificate, const std::string& host) {
  const auto add = [&](gnutls_x509_subject_alt_name_t kind, const void* data, std::size_t size) {
    check_gnutls(
        gnutls_x509_crt_set_subject_alt_name(certificate, kind, data, size, GNUTLS_FSAN_APPEND));
  };
  in6_addr number{};
  if (inet_pton(AF_INET, host.c_str(), &number) == 1) {
    add(GNUTLS_SAN_IPADDRESS, &number, sizeof(in_addr));
  } else if (inet_pton(AF_INET6, host.c_str(), &number) == 1) {
    add(GNUTLS_SAN_IPADDRESS, &number, sizeof number);
  } else {
    add(GNUTLS_SAN_DNSNAME, host.data(), host.size());
  }
}

}  // namespace

std::string new_token() {
  std::array<unsigned char, 32> bytes{};
  check_gnutls(gnutls_rnd(GNUTLS_RND_KEY, bytes.data(), bytes.size()));
  const gnutls_datum_t random{bytes.data(), bytes.size()};
  gnutls_datum_t digits{};
  check_gnutls(gnutls_hex_encode2(&random, &digits));
  return take_text(digits);
}

Tls self_signed(const std::vector<std::string>& hosts) {
  const auto key = make_gnutls(gnutls_x509_privkey_init, gnutls_x509_privkey_deinit);
  check_gnutls(gnutls_x509_privkey_generate(key.get(), GNUTLS_PK_ECDSA,
                                            GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));

  const auto owner = make_gnutls(gnutls_x509_crt_init, gnutls_x509_crt_deinit);
  gnutls_x509_crt_t certificate = owner.get();
  std::array<unsigned char, 16> serial{1};  // It must be positive.
  check_gnutls(gnutls_rnd(GNUTLS_RND_NONCE, &serial[1], serial.size() - 1));
  constexpr std::string_view name = "ksdmon-server";
  constexpr std::time_t clock_skew = 86'400;  // Another node's clock may be behind.
  constexpr std::time_t never = -1;
  check_gnutls(gnutls_x509_crt_set_version(certificate, 3));
  check_gnutls(gnutls_x509_crt_set_serial(certificate, serial.data(), serial.size()));
  check_gnutls(gnutls_x509_crt_set_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0,
                                             name.data(), name.size()));
  check_gnutls(gnutls_x509_crt_set_activation_time(certificate, std::time(nullptr) - clock_skew));
  check_gnutls(gnutls_x509_crt_set_expiration_time(certificate, never));
  check_gnutls(gnutls_x509_crt_set_key(certificate, key.get()));
  check_gnutls(gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0));
  for (const std::string& host : hosts) {
    add_host(certificate, host);
  }
  check_gnutls(gnutls_x509_crt_sign2(certificate, certificate, key.get(), GNUTLS_DIG_SHA256, 0));

  Tls tls;
  gnutls_datum_t pem{};
  check_gnutls(gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &pem));
  tls.cert = take_text(pem);
  check_gnutls(gnutls_x509_privkey_export2_pkcs8(key.get(), GNUTLS_X509_FMT_PEM, nullptr,
                                                 GNUTLS_PKCS_PLAIN, &pem));
  tls.key = take_text(pem);
  return tls;
}

}  // namespace ksdmon::server
