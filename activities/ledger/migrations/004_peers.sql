-- A peer with no key is a WeCom chat.
CREATE TABLE peers (
    name          TEXT PRIMARY KEY,
    key           TEXT NOT NULL DEFAULT '',
    address       TEXT NOT NULL DEFAULT '',
    invite_secret TEXT NOT NULL DEFAULT '',
    project       TEXT NOT NULL DEFAULT '',
    files         TEXT NOT NULL DEFAULT '{}',
    heard_at      INTEGER NOT NULL DEFAULT 0,
    -- The message that went unanswered, from the alert until the recovery is reported.
    silent_about  TEXT NOT NULL DEFAULT '',
    back          INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE invites (name TEXT PRIMARY KEY, digest TEXT NOT NULL, expires INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE mail (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    peer      TEXT NOT NULL REFERENCES peers (name) ON DELETE CASCADE,
    outgoing  INTEGER NOT NULL,
    id        TEXT NOT NULL,
    reply_to  TEXT NOT NULL,
    no_reply  INTEGER NOT NULL,
    sent_at   INTEGER NOT NULL,
    stored_at INTEGER NOT NULL,
    key       TEXT NOT NULL,
    token     TEXT NOT NULL,
    -- Outgoing: not acknowledged. Incoming: not answered or, if it needs no answer, not read.
    pending   INTEGER NOT NULL,
    -- Outgoing: the silence timer runs for it.
    awaited   INTEGER NOT NULL,
    -- Incoming: it has yet to be appended to the peer's file.
    unwritten INTEGER NOT NULL,
    -- Incoming: the inbox message that a project is working on, and whether it was ever offered to one.
    message   TEXT NOT NULL DEFAULT '',
    offered   INTEGER NOT NULL DEFAULT 0,
    handed_at INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, peer, outgoing)
);
CREATE UNIQUE INDEX mail_by_key ON mail (key) WHERE key != '';
CREATE INDEX mail_by_peer ON mail (peer, outgoing, seq);
CREATE INDEX mail_pending ON mail (outgoing, peer, seq) WHERE pending;
CREATE INDEX mail_awaited ON mail (peer, seq) WHERE awaited;
CREATE INDEX mail_unwritten ON mail (seq) WHERE unwritten;
CREATE INDEX mail_in_project ON mail (peer, seq) WHERE message != '';
CREATE INDEX mail_handed ON mail (peer, handed_at) WHERE handed_at > 0;
CREATE INDEX mail_replies ON mail (reply_to) WHERE reply_to != '';

-- Apart from the mail, since SQLite rewrites a whole row to change one flag.
CREATE TABLE mail_texts (mail INTEGER PRIMARY KEY REFERENCES mail (seq) ON DELETE CASCADE, text BLOB NOT NULL);

-- Claude Code's sessions, each with the newest mail at the time that it began to listen.
CREATE TABLE mail_readers (session TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE mail_shown (
    mail    INTEGER NOT NULL REFERENCES mail (seq) ON DELETE CASCADE,
    session TEXT NOT NULL,
    PRIMARY KEY (mail, session)
) WITHOUT ROWID;
