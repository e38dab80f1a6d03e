-- From format 1 to format 2. A new store is made by schema.sql, and then by this.

ALTER TABLE crawl ADD COLUMN clock_shift REAL NOT NULL DEFAULT 0;
ALTER TABLE crawl ADD COLUMN clock_reading TEXT NOT NULL DEFAULT '';

ALTER TABLE hosts ADD COLUMN waits_for TEXT NOT NULL DEFAULT ''; -- the name of its wait list
DROP INDEX hosts_in_line;
CREATE INDEX hosts_in_line ON hosts (priority, waits_for, due) WHERE due IS NOT NULL;

CREATE TABLE votes (
    site TEXT, sponsor TEXT, distance INTEGER NOT NULL, PRIMARY KEY (site, sponsor)
) WITHOUT ROWID;
