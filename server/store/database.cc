#include "server/store/database.h"

#include <sqlite3.h>

#include <algorithm>
#include <new>
#include <system_error>

namespace ksdmon::server {
namespace {

[[noreturn]] void throw_database_error(sqlite3* connection, int code) {
  const std::string message = sqlite3_errmsg(connection);
  switch (code & 0xFF) {
    case SQLITE_NOMEM:
      throw std::bad_alloc();
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      throw DatabaseError(Cause::damaged_store, "the server's store is damaged: " + message);
    case SQLITE_FULL:
      throw DatabaseError(Cause::disk, disk_full().what());
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_BUSY: {
      const int reason = sqlite3_system_errno(connection);
      const std::string detail =
          reason == 0 ? "" : " (" + std::generic_category().message(reason) + ")";
      throw DatabaseError(Cause::disk, "the server cannot use its disk: " + message + detail);
    }
    default:
      throw DatabaseError(Cause::internal, "the server's store failed: " + message);
  }
}

// A path in which '?', '#' and '%' mean nothing.
std::string file_uri(const std::string& path) {
  std::string uri = "file://";
  for (const char c : path) {
    uri += c == '?' ? "%3F" : c == '#' ? "%23" : c == '%' ? "%25" : std::string(1, c);
  }
  return uri;
}

}  // namespace

void Rows::Reset::operator()(sqlite3_stmt* statement) const {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

void Rows::check(int code) const {
  if (code != SQLITE_OK) {
    throw_database_error(sqlite3_db_handle(statement_.get()), code);
  }
}

bool Rows::next() {
  const int code = sqlite3_step(statement_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE && code != SQLITE_INTERRUPT) {
    check(code);
  }
  return code == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (data == nullptr && sqlite3_errcode(sqlite3_db_handle(statement_.get())) == SQLITE_NOMEM) {
    throw std::bad_alloc();
  }
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Rows::bind(int index, std::int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), index, value));
}

void Rows::bind(int index, const std::string& text) {
  check(sqlite3_bind_text64(statement_.get(), index, text.data(), text.size(), SQLITE_STATIC,
                            SQLITE_UTF8));
}

void Rows::bind(int index, Blob blob) {
  check(sqlite3_bind_blob64(statement_.get(), index, blob.bytes.data(), blob.bytes.size(),
                            SQLITE_STATIC));
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(const std::string& path, Mode mode) {
  const bool writes = mode == Mode::create || mode == Mode::write;
  const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                    (writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) |
                    (mode == Mode::create ? SQLITE_OPEN_CREATE : 0);
  const std::string uri = file_uri(path) + (mode == Mode::read_unchanging ? "?immutable=1" : "");
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(uri.c_str(), &connection, flags, nullptr);
  connection_.reset(connection);
  if (code != SQLITE_OK) {
    throw_database_error(connection, code);
  }
  sqlite3_busy_timeout(connection, 2000);
}

sqlite3_stmt* Database::prepared(const char* sql) {
  auto& statement = statements_[sql];
  if (!statement) {
    sqlite3_stmt* fresh = nullptr;
    const int code =
        sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh, nullptr);
    if (code != SQLITE_OK) {
      throw_database_error(connection_.get(), code);
    }
    statement.reset(fresh);
  }
  return statement.get();
}

std::int64_t Database::rows_changed() const { return sqlite3_changes64(connection_.get()); }

void Database::fill_blob(const char* table, const char* column, std::int64_t row,
                         const std::vector<std::string_view>& pieces) {
  sqlite3_blob* blob = nullptr;
  int code = sqlite3_blob_open(connection_.get(), "main", table, column, row, 1, &blob);
  const std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> closer(blob, sqlite3_blob_close);
  int offset = 0;
  for (auto piece = pieces.begin(); piece != pieces.end() && code == SQLITE_OK; ++piece) {
    code = sqlite3_blob_write(blob, piece->data(), static_cast<int>(piece->size()), offset);
    offset += static_cast<int>(piece->size());
  }
  if (code != SQLITE_OK) {
    throw_database_error(connection_.get(), code);
  }
}

void Database::read_blob(const char* table, const char* column, std::int64_t row,
                         const std::function<void(std::string_view)>& take) {
  sqlite3_blob* blob = nullptr;
  int code = sqlite3_blob_open(connection_.get(), "main", table, column, row, 0, &blob);
  const std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> closer(blob, sqlite3_blob_close);
  std::string piece;
  for (int offset = 0; code == SQLITE_OK && offset < sqlite3_blob_bytes(blob);) {
    const int size = std::min(sqlite3_blob_bytes(blob) - offset, 1 << 20);
    piece.resize(size);
    code = sqlite3_blob_read(blob, piece.data(), size, offset);
    if (code == SQLITE_OK) {
      take(piece);
    }
    offset += size;
  }
  if (code != SQLITE_OK) {
    throw_database_error(connection_.get(), code);
  }
}

void Database::run_script(const std::string& sql) {
  const int code = sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) {
    throw_database_error(connection_.get(), code);
  }
}

void Database::roll_back() noexcept {
  // After some failures SQLite has rolled back by itself.
  if (sqlite3_get_autocommit(connection_.get()) == 0) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Database::try_checkpoint_wal() noexcept {
  sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_RESTART, nullptr,
                            nullptr);
}

void Database::interrupt() { sqlite3_interrupt(connection_.get()); }

void Database::leave_files_on_close() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

}  // namespace ksdmon::server
