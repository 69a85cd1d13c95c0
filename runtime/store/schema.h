// The store's tables. docs/formats.md describes the views and `entries`, which users may read.
#pragma once

namespace libsadapt {

// The database's `user_version`. A change to these tables raises it, and adds a step to migrate/.
constexpr int kStoreFormat = 3;

constexpr char kSchema[] = R"(
-- Counters, marks and the hold, by name.
CREATE TABLE device (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO device VALUES ('id', lower(hex(randomblob(8))));

-- The log. No entry is ever changed. SQLite would not notice a flipped bit, hence the checksum.
CREATE TABLE entries (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, entry TEXT NOT NULL, checksum TEXT NOT NULL);
CREATE INDEX other_entries ON entries (id, kind) WHERE kind NOT IN ('answer', 'spot', 'revision');

-- A row for each `answer`, `refusal` and `spot` entry, with what is now true of it.
CREATE TABLE answers (
  id INTEGER PRIMARY KEY,
  current INTEGER NOT NULL,  -- the entry that gives it now: itself, or its newest revision
  changed INTEGER NOT NULL,  -- the entry that last changed anything about it
  sequence INTEGER,          -- null for a spot whose shots have answers of their own
  first_sequence INTEGER, last_sequence INTEGER,
  spot INTEGER NOT NULL,     -- its spot's number, or else minus its id
  is_spot INTEGER NOT NULL,  -- 0 for one shot of several
  first_shot INTEGER, last_shot INTEGER, hash TEXT, source TEXT, name TEXT, site TEXT, sample TEXT,
  model TEXT, generation INTEGER, status TEXT, warning TEXT, label TEXT,
  label_id INTEGER,          -- the operator's
  -- If it rested on what was undone: 1 until it is given again, 2 if it cannot be, 3 once it is.
  undone INTEGER NOT NULL DEFAULT 0);
CREATE INDEX answers_by_sequence ON answers (last_sequence);
CREATE INDEX answers_by_spot ON answers (spot);
CREATE INDEX answers_to_give_again ON answers (id) WHERE undone = 1;

-- What the operator has said of a spot since it was shot. Null leaves it as recorded.
CREATE TABLE amendments (
  spot INTEGER PRIMARY KEY, site TEXT, sample TEXT, note TEXT, notes TEXT NOT NULL DEFAULT '[]',
  changed INTEGER NOT NULL, pulled INTEGER NOT NULL DEFAULT 0);

-- Labels, standardizations, assays and checks. Each is in force unless it is retracted or set aside.
CREATE TABLE facts (
  id INTEGER PRIMARY KEY,        -- its entry's
  kind TEXT NOT NULL,
  name TEXT,                     -- a label's class, or whether a check `passed` or `failed`
  detail TEXT NOT NULL DEFAULT '{}',
  given_after INTEGER NOT NULL,  -- the newest generation then: any later one may rest on it
  basis INTEGER,                 -- the generation that it replaced, or whose correction it checked
  features BLOB,                 -- of a label whose spectra were not kept
  retracted INTEGER NOT NULL DEFAULT 0,   -- as wrong, for good
  set_aside INTEGER NOT NULL DEFAULT 0);  -- by going back, until a rollback returns to it

-- Their shots. Fact 0 is the check or standardization that is under way.
CREATE TABLE fact_shots (
  fact INTEGER NOT NULL, hash TEXT NOT NULL,
  number INTEGER NOT NULL,       -- among the device's shots, or 0 if it was never answered
  as_of INTEGER NOT NULL,        -- the number of the shot whose transfer is right for it
  standard INTEGER NOT NULL DEFAULT 0, position INTEGER NOT NULL DEFAULT -1,
  saturated INTEGER NOT NULL DEFAULT 0,
  labelled INTEGER NOT NULL DEFAULT 0);  -- whether this is the shot's label in force
CREATE INDEX shots_by_fact ON fact_shots (fact);
CREATE INDEX shots_by_hash ON fact_shots (hash);
CREATE INDEX labelled_by_number ON fact_shots (number) WHERE labelled;

-- Copies of those shots, which must outlast their segments, or never were in one.
CREATE TABLE spectra (
  hash TEXT PRIMARY KEY, axis TEXT NOT NULL, origin TEXT NOT NULL, spot INTEGER NOT NULL,
  counts BLOB NOT NULL);
CREATE TABLE axes (hash TEXT PRIMARY KEY, wavelength BLOB NOT NULL);

-- What the deployed model has learnt. Generation 0's row has no record.
CREATE TABLE generations (
  number INTEGER PRIMARY KEY, parent INTEGER NOT NULL,
  corrected_by INTEGER NOT NULL,  -- the generation that brought in its correction, or 0
  facts TEXT NOT NULL,            -- {id: how many of its shots it may rest on}, for all that it knew
  learnt TEXT NOT NULL,           -- [id] of the labels that a whole adaptation had used
  record BLOB);

-- From each shot on, a generation's transfer is the right one. A later place overrules.
CREATE TABLE timeline (
  place INTEGER PRIMARY KEY, first_shot INTEGER NOT NULL, generation INTEGER NOT NULL, record BLOB,
  left_at INTEGER);  -- the generation that was in force when a rollback set this aside
CREATE VIEW spans AS SELECT * FROM timeline WHERE left_at IS NULL;

CREATE VIEW current_answers AS SELECT
  a.id, a.is_spot, a.first_sequence, a.last_sequence, a.spot, a.source,
  coalesce(m.site, a.site) AS site, coalesce(m.sample, a.sample) AS sample, a.label,
  trim(coalesce(a.warning, '') || CASE WHEN a.undone IN (1, 2) THEN ' undone' ELSE '' END)
    AS warning,
  f.name AS given_label, m.note, a.changed, e.entry
FROM answers a JOIN entries e ON e.id = a.current
  LEFT JOIN amendments m ON m.spot = a.spot LEFT JOIN facts f ON f.id = a.label_id;
CREATE VIEW spots AS SELECT * FROM current_answers WHERE is_spot;
)";

// The `label_id` of a row of `answers`. For a spot it is that of its first labelled shot.
constexpr char kLabelOfAnswer[] = R"(coalesce(
  (SELECT fact FROM fact_shots s WHERE s.hash = answers.hash AND labelled),
  (SELECT fact FROM fact_shots WHERE labelled AND number BETWEEN first_shot AND last_shot
   ORDER BY number LIMIT 1)))";

}  // namespace libsadapt
