-- A scratch table: nothing in it has to survive a crash.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

CREATE TABLE groups (
    key TEXT PRIMARY KEY,
    weight INTEGER NOT NULL,
    -- The finding that speaks for the group, and its page.
    finding BLOB NOT NULL,
    page TEXT NOT NULL,
    pages INTEGER NOT NULL DEFAULT 1,
    last_page TEXT NOT NULL
);

-- The tools and fields of each group that is one decision for a site.
CREATE TABLE places (
    key TEXT NOT NULL,
    place TEXT NOT NULL,
    finding BLOB NOT NULL,
    page TEXT NOT NULL,
    message TEXT NOT NULL,
    fix TEXT NOT NULL,
    UNIQUE (key, place)
);

CREATE VIEW arrivals (key, weight, finding, page, place, message, fix) AS SELECT 0, 0, 0, 0, 0, 0, 0;

-- The heaviest finding speaks for its group; among equals, the one on the first URL, because the order of
-- a crawl is not repeatable. A page's findings arrive together, so a change of page is one page more.
CREATE TRIGGER arrive INSTEAD OF INSERT ON arrivals
BEGIN
    INSERT INTO groups (key, weight, finding, page, last_page)
    VALUES (new.key, new.weight, new.finding, new.page, new.page)
    ON CONFLICT (key) DO UPDATE SET
        finding = iif((excluded.weight, page) > (weight, excluded.page), excluded.finding, finding),
        page = iif((excluded.weight, page) > (weight, excluded.page), excluded.page, page),
        weight = max(weight, excluded.weight),
        pages = pages + (last_page != excluded.page),
        last_page = excluded.page;
    INSERT INTO places
    SELECT new.key, new.place, new.finding, new.page, new.message, new.fix WHERE new.place IS NOT NULL
    ON CONFLICT (key, place) DO UPDATE SET finding = excluded.finding, page = excluded.page
    WHERE excluded.page < page;
END;

CREATE VIEW worst_first AS SELECT key, finding, pages FROM groups ORDER BY weight DESC, pages DESC, page, key;
