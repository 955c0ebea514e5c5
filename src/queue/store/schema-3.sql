-- Version 3 of the queue's database, from version 2.

-- See struct job. `families.time_limit` stays what was asked for at first.
ALTER TABLE jobs ADD COLUMN time_limit INT;
ALTER TABLE jobs ADD COLUMN resized INT;
ALTER TABLE jobs ADD COLUMN gpu_type TEXT;
ALTER TABLE jobs ADD COLUMN keeps_others_out INT;
ALTER TABLE jobs ADD COLUMN mail INT;
ALTER TABLE jobs ADD COLUMN front INT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN nice INT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN preemptible INT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN gpu_paths TEXT;
ALTER TABLE jobs ADD COLUMN mailed INT;
ALTER TABLE jobs ADD COLUMN charged INT;
ALTER TABLE jobs ADD COLUMN preempted INT;
ALTER TABLE jobs ADD COLUMN suspended INT;
ALTER TABLE jobs ADD COLUMN suspended_for INT;
UPDATE jobs SET time_limit = (SELECT time_limit FROM families WHERE families.id = family);

DROP INDEX ready;
CREATE INDEX ready ON jobs (uid, preemptible, front, nice, id)
    WHERE state = 'PENDING' AND blocks = 0;

-- Whether its user has had mail that it has begun.
ALTER TABLE progress ADD COLUMN announced INT;

-- Mail that is to be sent, as packed items.
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, items BLOB);

-- One row while a downtime is planned.
CREATE TABLE downtime (begins INT, ends INT, name TEXT);

-- See struct past_use.
CREATE TABLE past_use (uid INTEGER PRIMARY KEY, time INT, cpus REAL, memory REAL, gpus REAL);

-- What each user's jobs have had in each quarter of an hour, as amounts times milliseconds, and how
-- many runs began in it. It starts with the jobs that have ended.
CREATE TABLE usage (
    time INT, uid INT, runs INT, cpus REAL, memory REAL, gpus REAL, PRIMARY KEY (time, uid)
) WITHOUT ROWID;
WITH RECURSIVE parts (time, uid, runs, cpus, memory, gpus, started, ended) AS (
    SELECT started - started % 900000, uid, 1, cpus, memory, gpus, started, ended FROM jobs
    WHERE started AND ended >= started AND ended - started < 366 * 86400000
    UNION ALL
    SELECT time + 900000, uid, 0, cpus, memory, gpus, started, ended FROM parts
    WHERE time + 900000 < ended
), lengths AS (SELECT *, 1.0 * (min(time + 900000, ended) - max(time, started)) AS length FROM parts)
INSERT INTO usage
    SELECT time, uid, sum(runs), total(cpus * length), total(memory * length), total(gpus * length)
    FROM lengths GROUP BY time, uid;
