-- What the night in the variable `night` saw of each site. statistics.sql and site_lists.sql read these.
-- The pages are read once; the rest works on small tables.

CREATE OR REPLACE TEMP TABLE visits AS
SELECT
    authority_of(coalesce(seed, url)) AS listed_host,
    authority_of(url) AS host,
    authority_of(coalesce(final_url, url)) AS final_host,
    if(screened, 'screened', status) AS status,
    rendered.why IS NOT DISTINCT FROM 'audit' AS audit,
    origin_trial, reach,
    [tool.name FOR tool IN unreached] AS unreached,
    [
        {
            name: tool.name,
            origin: tool.origin,
            kind: CASE WHEN tool.provider = 'native' THEN tool.api ELSE tool.provider END,
            hints: [hint FOR hint IN json_keys(tool.annotations) IF (tool.annotations ->> hint) = 'true'],
            parameters: list_sort(json_keys(tool.input_schema, '$.properties'))
        }
        FOR tool IN tools
    ] AS tools
FROM stored.pages
WHERE night = getvariable('night');

CREATE OR REPLACE TEMP TABLE flagged AS
SELECT DISTINCT authority_of(page) AS host, rule, severity
FROM stored.findings
WHERE night = getvariable('night') AND suppression IS NULL AND rule <> 'not-inspected';

INSERT INTO hosts
SELECT host, site_of('//' || host) AS site
FROM (
    SELECT unnest([listed_host, host]) AS host FROM visits
    UNION SELECT final_host FROM visits WHERE len(tools) > 0
    UNION SELECT authority_of(unnest([tool.origin FOR tool IN tools])) FROM visits
)
ANTI JOIN hosts USING (host)
WHERE host IS NOT NULL;

CREATE OR REPLACE TEMP TABLE visits_with_tools AS
SELECT listed.site, final.site AS final_site, visits.*
FROM visits
JOIN hosts AS listed ON listed.host = listed_host
LEFT JOIN hosts AS final ON final.host = final_host
WHERE len(tools) > 0;

-- A site is `drawn` if nothing but the audit had it opened. reports/audit.py counts in the same way.
CREATE OR REPLACE TEMP TABLE sites AS
SELECT
    site,
    arg_min(status, standing(status)) AS status,
    coalesce(bool_or(len(tools) > 0), false) AS has_tools,
    coalesce(bool_or(audit AND (len(tools) > 0 OR len(unreached) > 0)), false) AS caught,
    coalesce(bool_and(audit) FILTER (status IN ('ok', 'partial')), false) AS drawn
FROM visits JOIN hosts ON hosts.host = listed_host
GROUP BY site;

-- The tools of inspected sites. Versions of one tool, and one tool on several pages or hosts, are one row.
CREATE OR REPLACE TEMP TABLE site_tools AS
SELECT
    seen.site, tool.name,
    CASE WHEN owner.site NOT IN ('', seen.site, final_site) THEN owner.site END AS third_party,
    min(tool.kind) AS kind,
    list_distinct(flatten(list(tool.hints))) AS hints,
    max(tool.parameters) AS parameters,
    bool_or(origin_trial = 'valid') AS valid_token,
    bool_or(origin_trial = 'expired') AS expired_token
FROM (SELECT site, final_site, origin_trial, unnest(tools) AS tool FROM visits_with_tools) AS seen
JOIN sites ON sites.site = seen.site AND sites.status = 'ok'
LEFT JOIN hosts AS owner ON owner.host = authority_of(tool.origin)
GROUP BY seen.site, tool.name, third_party;

-- The tools that a site's code defines, and that none of its pages registered.
CREATE OR REPLACE TEMP TABLE unreached_tools AS
SELECT site, unnest(unreached) AS name FROM visits JOIN hosts ON hosts.host = listed_host WHERE len(unreached) > 0
EXCEPT SELECT site, unnest([tool.name FOR tool IN tools]) FROM visits_with_tools;

CREATE OR REPLACE TEMP VIEW trials AS
SELECT
    site,
    CASE
        WHEN bool_or(valid_token AND kind IN ('imperative', 'declarative')) THEN 'visible'
        WHEN bool_or(valid_token) THEN 'unused'
        WHEN bool_or(expired_token) THEN 'expired'
        ELSE 'missing'
    END AS trial
FROM site_tools
GROUP BY site;

CREATE OR REPLACE TEMP VIEW hints AS
SELECT site, unnest(CASE WHEN len(hints) > 0 THEN hints ELSE ['none'] END) AS hint FROM site_tools;

CREATE OR REPLACE TEMP TABLE worst_findings AS
SELECT rule, site, arg_max(severity, gravity(severity)) AS severity
FROM flagged JOIN hosts USING (host)
GROUP BY rule, site;

-- Descriptions often hold the shop's name, so a platform is known by its tools' names and parameters.
CREATE OR REPLACE TEMP TABLE platform_sites AS
SELECT site, tool_set, md5(tool_set::VARCHAR) AS platform
FROM (
    SELECT site, list_sort(list({name: name, parameters: parameters})) AS tool_set
    FROM site_tools
    WHERE third_party IS NULL
    GROUP BY site
)
QUALIFY count(*) OVER (PARTITION BY tool_set) > 1;

CREATE OR REPLACE TEMP VIEW provided AS
SELECT provider.site AS provider, seen.site, path.tool, path.delivered
FROM (SELECT site, final_site, unnest(reach) AS path FROM visits_with_tools) AS seen
JOIN hosts AS provider ON provider.host = authority_of(path.from_origin)
WHERE provider.site NOT IN ('', seen.site, final_site) AND path.to_origin <> path.from_origin;
