-- Version 2 of the queue's database, from version 1.

-- `labels` has packed items. `dependency` is the text that its user gave.
ALTER TABLE families ADD COLUMN labels BLOB;
ALTER TABLE families ADD COLUMN dependency TEXT;
ALTER TABLE families ADD COLUMN begins INT;

ALTER TABLE jobs ADD COLUMN cpu_us INT;
ALTER TABLE jobs ADD COLUMN resident INT;
ALTER TABLE jobs ADD COLUMN cancelled_by INT;
