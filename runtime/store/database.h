// SQLite, with errors as exceptions. The first write opens a transaction, and `commit` ends it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/json_fwd.h"

struct sqlite3;
struct sqlite3_stmt;

namespace libsadapt {

// Its transaction must be rolled back.
class StoreFailed : public Error {
  using Error::Error;
};

// Bytes, where a string would be bound as text.
struct Blob {
  std::string_view bytes;
};

class Database {
 public:
  // The rows of one query: `for (auto row = database.query(...); row.next();)`.
  class Rows {
   public:
    Rows(Rows&& other) noexcept;
    ~Rows();

    bool next();
    bool is_null(int column) const;
    int64_t number(int column) const;
    // Text or a blob, until the next row. Empty for null.
    std::string_view bytes(int column) const;
    std::string text(int column) const { return std::string(bytes(column)); }
    // By the columns' names, without those that are null.
    Json object() const;

   private:
    friend class Database;
    Rows(Database& database, std::string_view sql);

    void bind(int64_t value);
    void bind(std::string_view text);
    void bind(Blob blob);
    void bind(std::nullopt_t) { ++bound_; }
    template <typename T>
    void bind(const std::optional<T>& value) {
      value ? bind(*value) : bind(std::nullopt);
    }

    Database& database_;
    sqlite3_stmt* statement_ = nullptr;
    int bound_ = 0;
  };

  // Makes the tables, and the device's id, if it is new. With no path it lives in RAM.
  explicit Database(const std::string& path);
  Database(const Database&) = delete;
  ~Database() { close(); }

  bool on_storage() const { return !path_.empty(); }

  // Each value is a whole number, text, a Blob, or an optional one of those.
  template <typename... Values>
  Rows query(std::string_view sql, const Values&... values) {
    Rows rows(*this, sql);
    (rows.bind(values), ...);
    return rows;
  }

  // The first value of the first row, or 0.
  template <typename... Values>
  int64_t number(std::string_view sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.number(0) : 0;
  }

  // The first value of every row.
  template <typename... Values>
  std::vector<int64_t> numbers(std::string_view sql, const Values&... values) {
    std::vector<int64_t> all;
    for (Rows rows = query(sql, values...); rows.next();) all.push_back(rows.number(0));
    return all;
  }

  // Gives how many rows it changed.
  template <typename... Values>
  int64_t write(std::string_view sql, const Values&... values) {
    begin();
    query(sql, values...).next();
    return changes();
  }

  // The table `device`. What was never set is 0, or empty.
  int64_t get(const char* key) { return number(kGet, key); }
  std::string get_text(const char* key);
  template <typename Value>
  void set(const char* key, const Value& value) {
    write("INSERT OR REPLACE INTO device VALUES (?, ?)", key, value);
  }

  // After this a power cut loses nothing that was written. If it throws, call `roll_back`.
  void commit();
  void roll_back();
  bool writing() const { return writing_; }

  // Moves the write-ahead log into the database, if it has grown long. That takes some
  // milliseconds, so `commit` leaves it for a quiet moment, unless none comes.
  void tidy();

  // Lets queries call `name(text)`.
  void define(const char* name, std::string (*function)(std::string));

 private:
  static constexpr char kGet[] = "SELECT value FROM device WHERE key = ?";

  void open(const char* locking);
  void close();
  void execute(const std::string& sql);
  void check(int code) const;
  void begin();
  int64_t changes() const;
  void empty_flash_cache() const;

  std::string path_;
  sqlite3* connection_ = nullptr;
  // Those that are prepared, and not in use.
  std::multimap<std::string, sqlite3_stmt*, std::less<>> idle_;
  int log_pages_ = 0;
  bool writing_ = false;
};

}  // namespace libsadapt
