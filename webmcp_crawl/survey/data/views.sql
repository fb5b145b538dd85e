-- The documented views. Their names and columns are public: add to them, never rename.
-- `site_of` is the product's own function, registered by database.py.

CREATE VIEW nights AS FROM stored.nights;

CREATE MACRO stored.distinct_tools(tools) AS
coalesce(len(list_distinct([{origin: tool.origin, name: tool.name} FOR tool IN tools])), 0);

-- A screened page has no counts, because nobody looked.
CREATE VIEW pages AS
SELECT
    night, url, site_of(url) AS site, final_url, http_status, status, reason, cause, visited_at, duration_ms,
    seed, coalesce(depth, 0) AS depth, origin_trial,
    if(screened, NULL, stored.distinct_tools(tools)) AS tool_count,
    failed_scripts,
    if(screened, NULL, stored.distinct_tools(unreached)) AS unreached_count,
    coalesce(unread_code, []) AS unread_code,
    screened, rendered.why AS rendered, rendered.detail AS rendered_detail
FROM stored.pages;

CREATE VIEW tools AS
SELECT
    night, page, site_of(page) AS site, version, tool.name, tool.title, tool.description, tool.input_schema,
    coalesce((tool.annotations ->> 'readOnlyHint') = 'true', false) AS read_only,
    coalesce((tool.annotations ->> 'untrustedContentHint') = 'true', false) AS untrusted_content,
    coalesce((tool.annotations ->> 'consequentialHint') = 'true', false) AS consequential,
    coalesce((tool.annotations ->> 'autosubmit') = 'true', false) AS autosubmit,
    tool.annotations, tool.frame, tool.origin, tool.api, tool.provider, tool.exposed_to,
    tool.source.url AS source_url, tool.source.line AS source_line, tool.active, tool.output_schema,
    tool.annotation_texts, tool.handler, tool.reached_by
FROM (SELECT night, url AS page, unnest(tools) AS tool, unnest(range(len(tools))) AS version FROM stored.pages);

CREATE VIEW unreached AS
SELECT
    night, page, site_of(page) AS site, tool.name, tool.description, tool.input_schema, tool.annotations,
    tool.origin, tool.api, tool.unresolved, tool.source.url AS source_url, tool.source.line AS source_line,
    EXISTS (
        FROM tools
        WHERE tools.night = found.night AND tools.name = tool.name AND site_of(tools.origin) = site_of(tool.origin)
    ) AS seen_on_site,
    tool.handler
FROM (SELECT night, url AS page, unnest(unreached) AS tool FROM stored.pages) AS found;

CREATE VIEW frames AS
SELECT night, page, site_of(page) AS site, frame.*
FROM (SELECT night, url AS page, unnest(frames) AS frame FROM stored.pages);

CREATE VIEW reach AS
SELECT night, page, site_of(page) AS site, path.*
FROM (SELECT night, url AS page, unnest(reach) AS path FROM stored.pages);

CREATE VIEW findings AS
SELECT night, page, site_of(page) AS site, * EXCLUDE (night, page) REPLACE (coalesce(seen, true) AS seen)
FROM stored.findings;

CREATE VIEW changes AS
SELECT
    night, page, site_of(page) AS site,
    * EXCLUDE (night, page) REPLACE (coalesce(first_seen, false) AS first_seen, coalesce(seen, true) AS seen)
FROM stored.changes;
