-- The sites behind each figure of statistics.sql, the ones that most need a reader first.
WITH
    members AS (
        SELECT site, status AS list FROM sites
        UNION SELECT site, 'not-inspected' FROM sites WHERE status NOT IN ('ok', 'screened')
        UNION SELECT site, 'audited' FROM sites WHERE drawn AND (status = 'ok' OR caught)
        UNION SELECT site, 'missed' FROM sites WHERE drawn AND caught
        UNION SELECT site, 'caught' FROM sites WHERE caught
        UNION SELECT site, if(status = 'ok', 'tools', 'unconfirmed') FROM sites WHERE has_tools
        UNION SELECT site, 'unreached' FROM unreached_tools
        UNION SELECT site, 'kind:' || kind FROM site_tools
        UNION SELECT site, 'hint:' || hint FROM hints
        UNION SELECT site, 'trial:' || trial FROM trials
        UNION SELECT site, 'serious' FROM worst_findings WHERE severity IN ('high', 'critical')
        UNION SELECT site, unnest(['rule:' || rule, severity || ':' || rule]) FROM worst_findings
        UNION SELECT site, unnest(['platform', 'platform:' || platform]) FROM platform_sites
        UNION SELECT site, 'provider:' || provider FROM provided
        UNION SELECT site, 'delivered:' || provider FROM provided WHERE delivered
    ),
    lists AS (SELECT site, list_sort(list(list)) AS lists FROM members GROUP BY site),
    tool_counts AS (SELECT site, count(*) AS tools FROM site_tools GROUP BY site),
    worst AS (SELECT site, arg_max(severity, gravity(severity)) AS worst FROM worst_findings GROUP BY site)
SELECT site, status, coalesce(tools, 0), worst, lists
FROM lists LEFT JOIN sites USING (site) LEFT JOIN tool_counts USING (site) LEFT JOIN worst USING (site)
ORDER BY gravity(worst) DESC NULLS LAST, has_tools DESC, status = 'screened', status = 'ok', site;
