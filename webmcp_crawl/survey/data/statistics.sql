-- The figures of one night, as one JSON object.
WITH
    kinds AS (SELECT kind, count(DISTINCT site) AS sites FROM site_tools GROUP BY kind),
    rules AS (
        SELECT rule, tally(severity, n) AS sites
        FROM (SELECT rule, severity, count(*) AS n FROM worst_findings GROUP BY ALL)
        GROUP BY rule
    ),
    platforms AS (
        SELECT
            platform AS id,
            count(*) AS sites,
            len(tool_set) AS tool_count,
            [tool.name FOR tool IN tool_set[:5]] AS tools,
            min(site, 2) AS examples
        FROM platform_sites
        GROUP BY platform, tool_set
    ),
    providers AS (
        SELECT
            provider AS id,
            count(DISTINCT site) AS sites,
            count(DISTINCT site) FILTER (delivered) AS delivered,
            count(DISTINCT tool) AS tool_count,
            min(DISTINCT tool, 4) AS tools
        FROM provided
        GROUP BY provider
    )
SELECT to_json({
    statuses: (SELECT tally(status, n) FROM (SELECT status, count(*) AS n FROM sites GROUP BY ALL)),
    adopters: (SELECT count(*) FROM sites WHERE has_tools AND status = 'ok'),
    unconfirmed_adopters: (SELECT count(*) FROM sites WHERE has_tools AND status <> 'ok'),
    tools: (SELECT count(*) FROM site_tools),
    tools_embedded: (SELECT count(third_party) FROM site_tools),
    tools_unreached: (SELECT count(*) FROM unreached_tools),
    audited: (SELECT count(*) FROM sites WHERE drawn AND (status = 'ok' OR caught)),
    missed: (SELECT count(*) FROM sites WHERE drawn AND caught),
    caught: (SELECT count(*) FROM sites WHERE caught),
    caught_sites: (SELECT coalesce(min(site, 50), []) FROM sites WHERE caught),
    sites_by_kind: (SELECT tally(kind, sites) FROM kinds),
    tools_by_hint: (SELECT tally(hint, n) FROM (SELECT hint, count(*) AS n FROM hints GROUP BY ALL)),
    sites_by_trial: (SELECT tally(trial, n) FROM (SELECT trial, count(*) AS n FROM trials GROUP BY ALL)),
    serious_sites: (SELECT count(DISTINCT site) FROM worst_findings WHERE severity IN ('high', 'critical')),
    rules: (SELECT coalesce(list(rules ORDER BY rule), []) FROM rules),
    platform_sites: (SELECT coalesce(sum(sites), 0)::BIGINT FROM platforms),
    platforms: (
        SELECT coalesce(list(top ORDER BY sites DESC, id), [])
        FROM (FROM platforms ORDER BY sites DESC, id LIMIT 10) AS top
    ),
    providers: (
        SELECT coalesce(list(top ORDER BY sites DESC, id), [])
        FROM (FROM providers ORDER BY sites DESC, id LIMIT 10) AS top
    )
});
