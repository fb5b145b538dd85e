-- A scratch index: nothing in it has to survive a crash.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

-- Each finding's fingerprint, and for a suppressed one also its page, tool and family of rules.
CREATE TABLE known (
    fingerprint TEXT NOT NULL,
    suppressed INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, suppressed) ON CONFLICT IGNORE
) WITHOUT ROWID;

-- `address` is the URL as fingerprints spell it: without a loopback port.
CREATE TABLE pages (
    address TEXT NOT NULL,
    url TEXT NOT NULL,
    inspected INTEGER NOT NULL,
    record BLOB NOT NULL,
    UNIQUE (address, url, inspected) ON CONFLICT REPLACE
);

-- Each site of which a page was inspected, and the names of its tools, each with one page.
CREATE TABLE sites (site TEXT NOT NULL, code_searched INTEGER NOT NULL, UNIQUE (site, code_searched) ON CONFLICT IGNORE);
CREATE TABLE names (site TEXT NOT NULL, name TEXT NOT NULL, url TEXT NOT NULL, UNIQUE (site, name) ON CONFLICT IGNORE);
