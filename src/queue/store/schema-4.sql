-- See struct standing.
CREATE TABLE standings (uid INT, preemptible INT, last_turn INT, waiting_since INT);

-- At most one row: see struct turns.
CREATE TABLE reservation (job INT, since INT, promised INT);
