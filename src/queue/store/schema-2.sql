-- Version 2 of the queue's database, from version 1.

-- More of a submission. As columns of `families` these would lie behind the spec, which a listing
-- would then have to read. `labels` has packed items. `dependency` is the text that its user gave.
CREATE TABLE details (family INTEGER PRIMARY KEY, begins INT, dependency TEXT, labels BLOB);

ALTER TABLE jobs ADD COLUMN cpu_us INT;
ALTER TABLE jobs ADD COLUMN resident INT;
ALTER TABLE jobs ADD COLUMN cancelled_by INT;

-- In this version a task waits for its array's throttle (4) only if it waits for nothing of its
-- own: a hold (1) or a dependency (2, 8).
UPDATE jobs SET blocks = blocks & ~4 WHERE blocks & 4 AND (blocks & 11 OR ended IS NOT NULL);
-- The places that such tasks had go to the next ones, which nothing else would wake.
UPDATE jobs SET blocks = blocks & ~4 WHERE blocks & 4 AND id IN (
    SELECT id FROM (
        SELECT jobs.id, throttle,
            row_number() OVER (PARTITION BY family ORDER BY blocks & 4, jobs.id) AS place
        FROM jobs JOIN families ON families.id = family
        WHERE throttle AND ended IS NULL AND (state = 'RUNNING' OR NOT blocks & 11)
    ) WHERE place <= throttle
);

CREATE INDEX unsuccessful ON jobs (uid, max(coalesce(exit_code, 1), 1))
    WHERE ended IS NOT NULL AND state != 'COMPLETED';
CREATE INDEX attached ON families (id) WHERE attached;
CREATE INDEX set_aside ON jobs (id) WHERE blocks & 96;

-- What changes of a submission. It is apart because a row of `families` may have megabytes.
-- `free_places` is NULL without a throttle, and `ended` is NULL while a job is left.
CREATE TABLE progress (
    family INTEGER PRIMARY KEY, last INT, uid INT, name TEXT, free_places INT, ended INT
);
INSERT INTO progress SELECT
    id, id + size - 1, (SELECT uid FROM jobs WHERE jobs.id = families.id), name,
    CASE WHEN throttle THEN max(0, throttle - (
        SELECT count(*) FROM jobs WHERE family = families.id AND ended IS NULL
        AND (state = 'RUNNING' OR NOT blocks & 15)
    )) END,
    (SELECT CASE WHEN count(ended) = count(*) THEN max(ended) END
     FROM jobs WHERE family = families.id)
FROM families;
CREATE INDEX namesakes ON progress (uid, name) WHERE ended IS NULL;
CREATE INDEX open ON progress (family) WHERE ended IS NULL;
CREATE INDEX finished ON progress (ended) WHERE ended IS NOT NULL;

-- See struct need. `target` and `task` are as the user gave them, and stand for the jobs from
-- `first` to `last` of `target_family`.
ALTER TABLE needs RENAME TO old_needs;
CREATE TABLE needs (
    id INTEGER PRIMARY KEY, family INT, job INT DEFAULT 0, any_of INT DEFAULT 0,
    kind TEXT, target INT, task INT, delay INT DEFAULT 0,
    target_family INT, first INT, last INT, verdict INT DEFAULT 0
);
INSERT INTO needs (family, kind, target, task, target_family, first, last)
    SELECT old.family, kind, target, old.task, jobs.family, jobs.id,
        CASE WHEN old.task = -1 AND jobs.id = jobs.family THEN progress.last ELSE jobs.id END
    FROM old_needs AS old
    JOIN jobs ON jobs.id = CASE WHEN old.task = -1 THEN target ELSE
        (SELECT id FROM jobs WHERE family = target AND task = old.task) END
    JOIN progress ON progress.family = jobs.family;
DROP TABLE old_needs;
CREATE INDEX needs_of ON needs (family, job, verdict);
CREATE INDEX needs_on ON needs (first, last) WHERE verdict = 0;

-- The times that submissions wait for: their own `begins`, or with `need` the end of its delay.
CREATE TABLE alarms (family INT, need INT, time INT, dormant INT, PRIMARY KEY (family, need));
CREATE INDEX next_alarm ON alarms (time) WHERE NOT dormant;

-- See struct piece. `tasks` is a list with commas.
CREATE TABLE backlog (
    id INTEGER PRIMARY KEY, family INT, work INT, first INT, last INT, argument INT, tasks TEXT
);
CREATE INDEX backlog_of ON backlog (family);

-- See step_logs.h.
CREATE TABLE step_logs (job INTEGER PRIMARY KEY, log BLOB);
CREATE TRIGGER forget_steps AFTER DELETE ON jobs BEGIN
    DELETE FROM step_logs WHERE job = old.id;
END;
