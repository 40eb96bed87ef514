// A thin layer over SQLite's C interface. Failures are thrown as a DatabaseError.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/engine/refusal.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ksdmon::server {

class DatabaseError : public Refusal {
 public:
  using Refusal::Refusal;
};

struct Blob {
  std::string_view bytes;
};

// The rows of one query. What it returns is valid until its next step.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}

  // Steps to the next row, or to the first. False after the last.
  bool next();
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;

 private:
  friend class Database;
  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };

  void bind(int index, std::int64_t value);
  void bind(int index, std::uint64_t value) { bind(index, static_cast<std::int64_t>(value)); }
  void bind(int index, const std::string& text);
  void bind(int index, Blob blob);
  void check(int code) const;

  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

// One connection. One thread at a time may use it.
class Database {
 public:
  enum class Mode : std::uint8_t {
    create,
    write,
    read,
    read_unchanging,  // Ignores any write-ahead log, and leaves no file behind.
  };

  Database(const std::string& path, Mode mode);

  // Statements are prepared once, and known by the address of their text: pass a literal. Text and
  // blobs are not copied, so they must outlive the rows.
  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(prepared(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }

  // Returns the number of rows changed.
  template <typename... Values>
  std::int64_t run(const char* sql, const Values&... values) {
    for (Rows rows = query(sql, values...); rows.next();) {
    }
    return rows_changed();
  }

  // The first column of the first row, unless there is none or it is NULL.
  template <typename... Values>
  std::optional<std::int64_t> integer(const char* sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() && !rows.is_null(0) ? std::optional(rows.integer(0)) : std::nullopt;
  }

  // Writes over a zeroblob() of the same size. Unlike binding a blob, it makes no copy in memory.
  void fill_blob(const char* table, const char* column, std::int64_t row,
                 const std::vector<std::string_view>& pieces);

  // Gives it in pieces, so that it is never in memory as a whole.
  void read_blob(const char* table, const char* column, std::int64_t row,
                 const std::function<void(std::string_view)>& take);

  void run_script(const std::string& sql);
  void roll_back() noexcept;
  void try_checkpoint_wal() noexcept;

  // Makes a running statement end as if it had no more rows. Safe to call from any thread.
  void interrupt();

  // Closing would otherwise fold the write-ahead log into the main file.
  void leave_files_on_close();

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepared(const char* sql);
  [[nodiscard]] std::int64_t rows_changed() const;

  std::unique_ptr<sqlite3, Close> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace ksdmon::server
