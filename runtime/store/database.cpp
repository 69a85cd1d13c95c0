#include "store/database.h"

#include <sqlite3.h>

#include <filesystem>
#include <utility>

#include "base/file.h"
#include "base/json.h"
#include "store/schema.h"

namespace libsadapt {
namespace {

// Of the write-ahead log, which a start reads through.
constexpr int kPagesToTidy = 256, kMostLogPages = 1024;
constexpr int kBusyMilliseconds = 5000;

}  // namespace

Database::Rows::Rows(Database& database, std::string_view sql) : database_(database) {
  if (const auto found = database.idle_.find(sql); found != database.idle_.end()) {
    statement_ = database.idle_.extract(found).mapped();
  } else {
    database.check(
        sqlite3_prepare_v2(database.connection_, sql.data(), sql.size(), &statement_, nullptr));
  }
}

Database::Rows::Rows(Rows&& other) noexcept
    : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)) {}

Database::Rows::~Rows() {
  if (!statement_) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
  database_.idle_.emplace(sqlite3_sql(statement_), statement_);
}

void Database::Rows::bind(int64_t value) {
  database_.check(sqlite3_bind_int64(statement_, ++bound_, value));
}

void Database::Rows::bind(std::string_view text) {
  const char* data = text.empty() ? "" : text.data();
  database_.check(sqlite3_bind_text(statement_, ++bound_, data, text.size(), SQLITE_TRANSIENT));
}

void Database::Rows::bind(Blob blob) {
  const auto [data, size] = std::pair(blob.bytes.data(), blob.bytes.size());
  database_.check(sqlite3_bind_blob(statement_, ++bound_, data, size, SQLITE_TRANSIENT));
}

bool Database::Rows::next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_.check(code);
  return code == SQLITE_ROW;
}

bool Database::Rows::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

int64_t Database::Rows::number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Rows::bytes(int column) const {
  const char* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return data ? std::string_view(data, sqlite3_column_bytes(statement_, column)) : "";
}

Json Database::Rows::object() const {
  Json all = Json::object();
  for (int column = 0; column < sqlite3_column_count(statement_); ++column) {
    const int type = sqlite3_column_type(statement_, column);
    const char* name = sqlite3_column_name(statement_, column);
    if (type != SQLITE_NULL)
      all[name] = type == SQLITE_INTEGER ? Json(number(column)) : Json(text(column));
  }
  return all;
}

Database::Database(const std::string& path) : path_(path) {
  try {
    try {
      open("NORMAL");
    } catch (const Error&) {
      // The file that lets others read along needs room, and a full disk must still be pulled.
      close();
      open("EXCLUSIVE");
    }
    const int64_t format = number("PRAGMA user_version");
    if (format > kStoreFormat) throw Error(path + ": made by a newer libsadapt; upgrade to use it");
    if (on_storage() && exists(path + "-wal")) {
      // What a killed process committed may be only in memory, and is about to be relied on.
      File::for_reading(path + "-wal").sync();
      empty_flash_cache();
    }
    if (format > 0) return;
    begin();
    execute(kSchema + ("PRAGMA user_version = " + std::to_string(kStoreFormat)));
    commit();
  } catch (const Error&) {
    close();
    throw;
  }
}

void Database::open(const char* locking) {
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  const std::string name = on_storage() ? std::filesystem::absolute(path_).string() : ":memory:";
  check(sqlite3_open_v2(name.c_str(), &connection_, flags, nullptr));
  // The log's file keeps its room, so that a full disk can still be told what was pulled.
  int persist = 1;
  sqlite3_file_control(connection_, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
  sqlite3_busy_timeout(connection_, kBusyMilliseconds);
  execute(std::string("PRAGMA locking_mode = ") + locking +
          "; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -512;"
          "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF; PRAGMA cell_size_check = ON;"
          "SELECT count(*) FROM sqlite_master");
  const auto count_pages = [](void* self, sqlite3*, const char*, int pages) {
    static_cast<Database*>(self)->log_pages_ = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(connection_, count_pages, this);
}

void Database::close() {
  for (const auto& [sql, statement] : std::exchange(idle_, {})) sqlite3_finalize(statement);
  sqlite3_close(std::exchange(connection_, nullptr));
}

void Database::check(int code) const {
  if (code == SQLITE_OK) return;
  const int cause = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(connection_);
  const bool of_system = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  throw StoreFailed((on_storage() ? path_ : "the store") + ": " +
                    (of_system && cause ? std::strerror(cause) : sqlite3_errmsg(connection_)));
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::begin() {
  if (!std::exchange(writing_, true)) query("BEGIN IMMEDIATE").next();
  // Some errors end the transaction, and the rest of its change must not be stored alone.
  require(!sqlite3_get_autocommit(connection_), "the store has given up this change");
}

int64_t Database::changes() const { return sqlite3_changes(connection_); }

std::string Database::get_text(const char* key) {
  Rows rows = query(kGet, key);
  return rows.next() ? rows.text(0) : "";
}

void Database::empty_flash_cache() const {
  if (on_storage()) empty_flash_cache_of(std::filesystem::absolute(path_).parent_path());
}

void Database::commit() {
  if (!writing_) return;
  // The spectra and the checkpoint that it names must be on storage first.
  empty_flash_cache();
  query("COMMIT").next();
  writing_ = false;
  empty_flash_cache();
  if (log_pages_ >= kMostLogPages) tidy();
}

void Database::roll_back() {
  writing_ = false;
  if (!sqlite3_get_autocommit(connection_)) execute("ROLLBACK");
  // If the disk is full, the log can then be written over from its start.
  log_pages_ = kPagesToTidy;
}

void Database::tidy() {
  if (log_pages_ < kPagesToTidy || writing_) return;
  // After a very large change, the file gives its room back.
  const bool shrinks = std::exchange(log_pages_, 0) > 4 * kMostLogPages;
  // One that fails loses nothing, and is tried again after the next commit. No reader is waited
  // for.
  sqlite3_busy_timeout(connection_, 0);
  sqlite3_wal_checkpoint_v2(connection_, nullptr,
                            shrinks ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_PASSIVE,
                            nullptr, nullptr);
  sqlite3_busy_timeout(connection_, kBusyMilliseconds);
  empty_flash_cache();
}

void Database::define(const char* name, std::string (*function)(std::string)) {
  const auto call = [](sqlite3_context* context, int, sqlite3_value** values) {
    const auto own = reinterpret_cast<decltype(function)>(sqlite3_user_data(context));
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(values[0]));
    const std::string result = own(text ? text : "");
    sqlite3_result_text(context, result.data(), result.size(), SQLITE_TRANSIENT);
  };
  check(sqlite3_create_function(connection_, name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                reinterpret_cast<void*>(function), call, nullptr, nullptr));
}

}  // namespace libsadapt
