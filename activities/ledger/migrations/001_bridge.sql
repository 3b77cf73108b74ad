-- Times are Unix milliseconds, and 0 means never.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE logins (
    bot           TEXT PRIMARY KEY,
    user          TEXT NOT NULL,
    cursor        TEXT NOT NULL DEFAULT '',
    context_token TEXT NOT NULL DEFAULT '',
    heard_at      INTEGER NOT NULL DEFAULT 0,
    shut          TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE switches (user TEXT PRIMARY KEY, project TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE projects (
    id              TEXT PRIMARY KEY,
    name            TEXT NOT NULL,
    default_session TEXT NOT NULL DEFAULT '',
    active_session  TEXT NOT NULL DEFAULT '',
    problem         TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE inbox (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    id        TEXT NOT NULL UNIQUE,
    project   TEXT NOT NULL,
    origin    TEXT NOT NULL,
    body      TEXT NOT NULL,
    stored_at INTEGER NOT NULL,
    pending   INTEGER NOT NULL,
    turn      TEXT NOT NULL DEFAULT '',
    refusal   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX inbox_pending ON inbox (project, seq) WHERE pending;

CREATE TABLE turns (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    project    TEXT NOT NULL,
    origin     TEXT NOT NULL,
    job        TEXT NOT NULL,
    state      TEXT NOT NULL,
    workflow   TEXT NOT NULL DEFAULT '',
    session    TEXT NOT NULL DEFAULT '',
    instance   TEXT NOT NULL DEFAULT '',
    stop       TEXT NOT NULL DEFAULT '',
    outcome    TEXT NOT NULL DEFAULT '',
    error      TEXT NOT NULL DEFAULT '',
    started_at INTEGER NOT NULL DEFAULT 0,
    ended_at   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX turns_unfinished ON turns (project, seq) WHERE state != 'ended';
CREATE INDEX turns_by_project ON turns (project, seq);

CREATE TABLE questions (
    seq    INTEGER PRIMARY KEY,
    turn   TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    id     TEXT NOT NULL,
    dialog TEXT NOT NULL,
    asked  INTEGER NOT NULL DEFAULT 0,
    answer TEXT NOT NULL DEFAULT 'null',
    closed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (turn, id)
);

CREATE TABLE notes (
    seq  INTEGER PRIMARY KEY,
    turn TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    key  TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    seen INTEGER NOT NULL DEFAULT 0,
    UNIQUE (turn, key)
);

CREATE TABLE texts (
    turn TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (turn, name)
);

CREATE TABLE sends (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The order per recipient is (place, id): the pieces of a bubble that was cut again keep its place.
    place      INTEGER NOT NULL,
    key        TEXT NOT NULL,
    channel    TEXT NOT NULL,
    address    TEXT NOT NULL,
    project    TEXT NOT NULL,
    turn       TEXT NOT NULL,
    question   TEXT NOT NULL,
    kind       TEXT NOT NULL,
    text       TEXT NOT NULL,
    file       TEXT NOT NULL,
    no_hold    INTEGER NOT NULL,
    small      INTEGER NOT NULL,
    backlog    INTEGER NOT NULL,
    state      TEXT NOT NULL,
    detail     TEXT NOT NULL DEFAULT '',
    refusals   INTEGER NOT NULL DEFAULT 0,
    client_id  TEXT NOT NULL DEFAULT '',
    message_id TEXT NOT NULL DEFAULT '',
    -- The newest inbox row when the send started, which orders the two without trusting a clock.
    inbox_mark INTEGER,
    created_at INTEGER NOT NULL,
    started_at INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sends_by_key ON sends (key);
CREATE INDEX sends_by_state ON sends (state, channel, address);
CREATE INDEX sends_by_kind ON sends (address, kind, id);
CREATE INDEX sends_by_start ON sends (address, started_at);
CREATE INDEX sends_by_message ON sends (message_id) WHERE message_id != '';
