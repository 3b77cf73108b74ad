-- A contact's id names one binding, and so one account and one chat table.
CREATE TABLE contacts (
    id      TEXT PRIMARY KEY,
    remark  TEXT NOT NULL,
    mode    TEXT NOT NULL,
    mode_at INTEGER NOT NULL,
    halts   INTEGER NOT NULL,
    cursor  TEXT NOT NULL,
    stopped TEXT NOT NULL DEFAULT '',
    paused  TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE lines (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    contact    TEXT NOT NULL,
    shard      TEXT NOT NULL,
    local_id   INTEGER NOT NULL,
    server_id  INTEGER NOT NULL,
    fate       TEXT NOT NULL,
    reply      INTEGER NOT NULL DEFAULT 0,
    text       TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    found_at   INTEGER NOT NULL,
    UNIQUE (contact, shard, local_id)
);
CREATE UNIQUE INDEX lines_by_server_id ON lines (contact, server_id) WHERE server_id != 0;
CREATE INDEX lines_by_fate ON lines (fate, contact);
CREATE INDEX lines_by_reply ON lines (reply) WHERE reply != 0;

CREATE TABLE replies (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    contact      TEXT NOT NULL,
    remark       TEXT NOT NULL,
    halts        INTEGER NOT NULL,
    state        TEXT NOT NULL,
    outcome      TEXT NOT NULL DEFAULT '',
    detail       TEXT NOT NULL DEFAULT '',
    text         TEXT NOT NULL DEFAULT '',
    lack         TEXT NOT NULL DEFAULT '',
    topic        TEXT NOT NULL DEFAULT '',
    approved     INTEGER NOT NULL DEFAULT 0,
    answered     INTEGER NOT NULL DEFAULT 0,
    deadline     INTEGER NOT NULL DEFAULT 0,
    written_at   INTEGER NOT NULL,
    found_at     INTEGER NOT NULL,
    drafted_at   INTEGER NOT NULL DEFAULT 0,
    attempted_at INTEGER NOT NULL DEFAULT 0,
    returned_at  INTEGER NOT NULL DEFAULT 0,
    confirmed_at INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX replies_open ON replies (contact) WHERE state != 'ended';
CREATE INDEX replies_by_attempt ON replies (contact, attempted_at);
