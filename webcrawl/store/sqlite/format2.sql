-- From format 1 to format 2. A new store is made by schema.sql, and then by this.

ALTER TABLE crawl ADD COLUMN clock_shift REAL NOT NULL DEFAULT 0;
ALTER TABLE crawl ADD COLUMN clock_reading TEXT NOT NULL DEFAULT '';

ALTER TABLE hosts ADD COLUMN waits_for TEXT NOT NULL DEFAULT ''; -- the name of its wait list
DROP INDEX hosts_in_line;
CREATE INDEX hosts_in_line ON hosts (priority, waits_for, due) WHERE due IS NOT NULL;

CREATE TABLE votes (
    site TEXT, sponsor TEXT, distance INTEGER NOT NULL, PRIMARY KEY (site, sponsor)
) WITHOUT ROWID;

ALTER TABLE urls ADD COLUMN flags INTEGER NOT NULL DEFAULT 0; -- see Flag, in model/records.py
UPDATE urls SET flags = (json_extract(facts, '$.listed') IS NOT NULL)
    + 2 * (json_extract(facts, '$.visits') IS NOT NULL AND kind != 'asset' AND reason != 'asset')
    + 4 * (json_extract(facts, '$.document') IS NOT NULL)
WHERE facts IS NOT NULL;
CREATE INDEX seeds ON urls (host) WHERE seed;
CREATE INDEX seeds_in_order ON urls (id) WHERE seed;

-- Leased URLs count as queued, so a refill changes nothing here.
CREATE TABLE host_counts (
    host INTEGER, state TEXT, reason TEXT, flags INTEGER, urls INTEGER NOT NULL,
    PRIMARY KEY (host, state, reason, flags)
) WITHOUT ROWID;
INSERT INTO host_counts
SELECT host, replace(state, 'leased', 'queued'), reason, flags, count(*) FROM urls NOT INDEXED
GROUP BY 1, 2, 3, 4;

CREATE TRIGGER count_url_of_host AFTER UPDATE OF state, reason, flags ON urls
WHEN old.reason != new.reason OR old.flags != new.flags
    OR replace(old.state, 'leased', 'queued') != replace(new.state, 'leased', 'queued')
BEGIN
    UPDATE host_counts SET urls = urls - 1
    WHERE host = old.host AND state = replace(old.state, 'leased', 'queued')
        AND reason = old.reason AND flags = old.flags;
    INSERT INTO host_counts
    VALUES (new.host, replace(new.state, 'leased', 'queued'), new.reason, new.flags, 1)
        ON CONFLICT (host, state, reason, flags) DO UPDATE SET urls = urls + 1;
END;

ALTER TABLE hosts ADD COLUMN failing TEXT; -- a reason
CREATE INDEX hosts_failing ON hosts (failing)
WHERE failing IS NOT NULL AND parked IS NULL AND queued + waiting > 0;
CREATE TABLE failing_counts (
    reason TEXT PRIMARY KEY,
    hosts INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    waiting INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER count_failing AFTER UPDATE OF failing, parked, queued, waiting ON hosts
WHEN old.failing IS NOT NULL OR new.failing IS NOT NULL
BEGIN
    UPDATE failing_counts
    SET hosts = hosts - 1, queued = queued - old.queued, waiting = waiting - old.waiting
    WHERE reason = old.failing AND old.parked IS NULL AND old.queued + old.waiting > 0;
    INSERT INTO failing_counts SELECT new.failing, 1, new.queued, new.waiting
    WHERE new.failing IS NOT NULL AND new.parked IS NULL AND new.queued + new.waiting > 0
        ON CONFLICT (reason) DO UPDATE
        SET hosts = hosts + 1, queued = queued + new.queued, waiting = waiting + new.waiting;
END;

CREATE TABLE blobs (name TEXT PRIMARY KEY, content TEXT NOT NULL);
