-- Format 1. format2.sql adds the rest.

CREATE TABLE crawl (id TEXT NOT NULL, revision INTEGER NOT NULL);
CREATE TABLE shared_values (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID; -- scope prefixes
CREATE TABLE spent (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE tallies (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID; -- stats

CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    expires REAL NOT NULL,
    report TEXT NOT NULL,
    reserved TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE files (
    name TEXT PRIMARY KEY,
    writer TEXT NOT NULL,
    length INTEGER NOT NULL,
    records INTEGER NOT NULL,
    sealed INTEGER NOT NULL,
    machine TEXT NOT NULL,
    uploaded TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX files_by_writer ON files (writer);

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    site TEXT NOT NULL,
    next_at REAL NOT NULL DEFAULT 0,
    parked TEXT,
    wakes INTEGER NOT NULL DEFAULT 0,
    facts TEXT,
    interrupted_at REAL NOT NULL DEFAULT 0,
    queued INTEGER NOT NULL DEFAULT 0,
    waiting INTEGER NOT NULL DEFAULT 0,
    holder TEXT,
    inlinks INTEGER NOT NULL DEFAULT 0,
    wanted INTEGER NOT NULL DEFAULT 0,
    priority INTEGER, -- of the host's best URL
    due REAL -- NULL while the host is leased, or has nothing to do
);
CREATE INDEX hosts_by_site ON hosts (site);
CREATE INDEX hosts_in_line ON hosts (priority, due) WHERE due IS NOT NULL; -- the ready queues
CREATE INDEX hosts_held ON hosts (holder, wanted) WHERE holder IS NOT NULL;
CREATE INDEX hosts_parked ON hosts (parked) WHERE parked IS NOT NULL;
CREATE TABLE host_rules (host INTEGER PRIMARY KEY, rules TEXT NOT NULL);

-- Rows are only appended, so `id` is the order of discovery.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    host INTEGER NOT NULL,
    key INTEGER NOT NULL,
    url TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    priority INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    kind TEXT NOT NULL,
    seed INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    due REAL,
    parent_host INTEGER,
    parent_key INTEGER,
    facts TEXT
);
CREATE UNIQUE INDEX seen ON urls (host, key);
-- The front queues, split by host, so that a refill never scans another host's backlog.
CREATE INDEX front_queues ON urls (host, priority) WHERE state = 'queued';
CREATE INDEX urls_leased ON urls (host) WHERE state = 'leased';
CREATE INDEX urls_due ON urls (host, due) WHERE due IS NOT NULL;

CREATE TABLE cards (id INTEGER PRIMARY KEY, card TEXT NOT NULL); -- content entries
CREATE TABLE fingerprints (fingerprint INTEGER PRIMARY KEY, card INTEGER NOT NULL);
CREATE TABLE claims (fingerprint INTEGER PRIMARY KEY, worker TEXT NOT NULL);

-- Triggers count changes. New URLs are counted once per commit, which is cheaper.
CREATE TABLE url_counts (
    state TEXT, reason TEXT, urls INTEGER NOT NULL, PRIMARY KEY (state, reason)
) WITHOUT ROWID;
CREATE TABLE parked_counts (
    reason TEXT PRIMARY KEY,
    hosts INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    waiting INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER count_url AFTER UPDATE OF state, reason ON urls
WHEN old.state != new.state OR old.reason != new.reason
BEGIN
    UPDATE url_counts SET urls = urls - 1 WHERE state = old.state AND reason = old.reason;
    INSERT INTO url_counts VALUES (new.state, new.reason, 1)
        ON CONFLICT (state, reason) DO UPDATE SET urls = urls + 1;
    UPDATE hosts SET
        queued = queued + (new.state IN ('queued', 'leased')) - (old.state IN ('queued', 'leased')),
        waiting = waiting + (new.state = 'waiting') - (old.state = 'waiting')
    WHERE id = new.host
        AND NOT (old.state IN ('queued', 'leased') AND new.state IN ('queued', 'leased'));
END;

CREATE TRIGGER count_parked AFTER UPDATE OF parked, queued, waiting ON hosts
WHEN old.parked IS NOT NULL OR new.parked IS NOT NULL
BEGIN
    UPDATE parked_counts
    SET hosts = hosts - 1, queued = queued - old.queued, waiting = waiting - old.waiting
    WHERE reason = old.parked;
    INSERT INTO parked_counts SELECT new.parked, 1, new.queued, new.waiting
    WHERE new.parked IS NOT NULL
        ON CONFLICT (reason) DO UPDATE
        SET hosts = hosts + 1, queued = queued + new.queued, waiting = waiting + new.waiting;
END;
