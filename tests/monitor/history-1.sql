-- A history as version 1 wrote it. Never edit this: every later version must open it.
CREATE TABLE alarms (
    machine TEXT NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL, reason TEXT NOT NULL,
    source TEXT NOT NULL, raised REAL NOT NULL, cleared REAL, acknowledged REAL, notified REAL,
    user_label TEXT, id TEXT PRIMARY KEY
);
CREATE INDEX alarms_by_machine ON alarms (machine, raised);
CREATE TABLE signals (alarm TEXT NOT NULL, about TEXT NOT NULL, samples BLOB NOT NULL);
CREATE INDEX signals_by_alarm ON signals (alarm);
CREATE TABLE trend (
    step INTEGER, slot INTEGER, machine TEXT, mark TEXT,
    windows INTEGER NOT NULL, novelty REAL, level REAL,
    PRIMARY KEY (step, slot, machine, mark)
) WITHOUT ROWID;
CREATE TABLE files (
    machine TEXT, name BLOB, stamp TEXT NOT NULL, digest TEXT NOT NULL, pieces INTEGER,
    time REAL NOT NULL, PRIMARY KEY (machine, name)
) WITHOUT ROWID;
CREATE TABLE votes (machine TEXT PRIMARY KEY, votes TEXT NOT NULL) WITHOUT ROWID;
PRAGMA application_id = 1145324366;
PRAGMA user_version = 1;
INSERT INTO alarms VALUES ('Pump', 'fault', 'clogged', 'Seen.', 'a.wav', 900, NULL, 910, NULL, 'filter', '0a');
INSERT INTO signals VALUES ('0a', '{"rpm": NaN, "orders": [NaN, NaN, NaN, NaN], "run": 1, "healthy": false,
    "sample_rate": 6400.0, "channels": ["#1"], "units": ["g"], "length": 2}', X'0000803F00000040');
INSERT INTO trend VALUES (600, 1, 'Pump', 'fault:clogged', 6, 0.5, 0.25);
INSERT INTO files VALUES ('Pump', CAST('a.wav' AS BLOB), '1 2', 'ab', NULL, 900);
INSERT INTO votes VALUES ('Pump', '[["clogged", null, null], ["clogged", null, null]]');
