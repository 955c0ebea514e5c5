-- Version 1 of the queue's database. This file never changes: a later version is another file,
-- which starts from this one. Times are in the unit of clock_calendar.

-- One row for each submission. It has the id of its first job.
CREATE TABLE families (
    id INTEGER PRIMARY KEY, token TEXT UNIQUE, submitted INT, user TEXT,
    name TEXT, partition TEXT, account TEXT, comment TEXT, time_limit INT,
    throttle INT, size INT, first INT, last INT,
    attached INT, cancel_if_doomed INT, requeue INT,
    work_dir TEXT, output TEXT, error TEXT, spec BLOB
);

-- `blocks` has the bits of enum wait_reason. `wish` is 'cancel' or 'requeue' for a running job
-- that is being told to end.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, family INT, task INT, uid INT,
    cpus INT, memory INT, gpus INT, scratch INT, span INT,
    state TEXT, blocks INT, restarts INT DEFAULT 0,
    boot TEXT, cores TEXT, devices TEXT, wish TEXT, warned INT,
    started INT, ended INT, exit_code INT, signal INT, peak_memory INT, note TEXT
);
CREATE INDEX ready ON jobs (uid, id) WHERE state = 'PENDING' AND blocks = 0;
CREATE INDEX running ON jobs (id) WHERE state = 'RUNNING';
CREATE INDEX unfinished ON jobs (family, id) WHERE ended IS NULL;
CREATE INDEX unfinished_of ON jobs (uid) WHERE ended IS NULL;
CREATE INDEX throttled ON jobs (family, id) WHERE ended IS NULL AND blocks & 4;
CREATE INDEX tasks ON jobs (family, task);

-- The dependencies that are not settled yet.
CREATE TABLE needs (family INT, kind TEXT, target INT, task INT);
CREATE INDEX needs_of ON needs (family);
CREATE INDEX needs_on ON needs (target, task);

-- The last job that there was when a user last waited for all of theirs.
CREATE TABLE waits (uid INTEGER PRIMARY KEY, last INT);

-- One row while the queue is paused.
CREATE TABLE drain (reason TEXT);
