-- See struct standing.
CREATE TABLE standings (
    uid INT, preemptible INT, last_turn INT, waiting_since INT, PRIMARY KEY (uid, preemptible)
) WITHOUT ROWID;

-- One row while others have given way to the reserved job.
CREATE TABLE promise (job INT, blocked_since INT);

-- See struct job.
ALTER TABLE jobs ADD COLUMN passed INT;
ALTER TABLE jobs ADD COLUMN passed_until INT;
