CREATE TABLE schedules (
    id        TEXT PRIMARY KEY,
    project   TEXT NOT NULL,
    name      TEXT NOT NULL COLLATE NOCASE,
    text      TEXT NOT NULL,
    timetable TEXT NOT NULL,
    paused    INTEGER NOT NULL,
    due       INTEGER NOT NULL,
    last_at   INTEGER NOT NULL,
    last_run  TEXT NOT NULL,
    skipped   TEXT NOT NULL,
    UNIQUE (project, name)
);

-- The Temporal Schedules that may exist, so that none is left behind.
CREATE TABLE ticks (
    id      TEXT PRIMARY KEY,
    server  TEXT NOT NULL,
    made_at INTEGER NOT NULL
) WITHOUT ROWID;
