-- The files as they are stored. The variables, set by database.py, keep every path out of the SQL text.
CREATE SCHEMA stored;

CREATE MACRO stored.lines(file, fields) AS TABLE
SELECT
    coalesce(getvariable('only_night'), try_cast(parse_path(filename)[-2] AS DATE)) AS night,
    * EXCLUDE (filename)
FROM read_json(
    getvariable(file || '_files'), columns = fields, format = 'newline_delimited', filename = true,
    hive_partitioning = false, maximum_object_size = getvariable('longest_line')
);

CREATE VIEW stored.pages AS
SELECT *, cause IS NOT DISTINCT FROM 'screened' AS screened
FROM stored.lines('pages', {
    url: 'VARCHAR', final_url: 'VARCHAR', http_status: 'INTEGER', status: 'VARCHAR', reason: 'VARCHAR',
    cause: 'VARCHAR', visited_at: 'TIMESTAMP', duration_ms: 'BIGINT', seed: 'VARCHAR', depth: 'INTEGER',
    origin_trial: 'VARCHAR', failed_scripts: 'JSON', unread_code: 'VARCHAR[]',
    rendered: 'STRUCT(why VARCHAR, detail VARCHAR)',
    unreached: 'STRUCT(
        name VARCHAR, description VARCHAR, input_schema JSON, annotations JSON, origin VARCHAR, api VARCHAR,
        unresolved VARCHAR[], source STRUCT(url VARCHAR, line BIGINT), handler JSON
    )[]',
    frames: 'STRUCT(
        id VARCHAR, parent VARCHAR, url VARCHAR, origin VARCHAR, inspected BOOLEAN, allow VARCHAR,
        sandbox VARCHAR, permissions_policy VARCHAR, tools_allowed BOOLEAN
    )[]',
    tools: 'STRUCT(
        name VARCHAR, title VARCHAR, description VARCHAR, input_schema JSON, output_schema JSON,
        annotations JSON, frame VARCHAR, origin VARCHAR, api VARCHAR, provider VARCHAR, exposed_to VARCHAR[],
        annotation_texts JSON, active BOOLEAN, source STRUCT(url VARCHAR, line BIGINT), handler JSON,
        reached_by VARCHAR[]
    )[]',
    reach: 'STRUCT(tool VARCHAR, from_origin VARCHAR, to_origin VARCHAR, delivered BOOLEAN, requested BOOLEAN)[]'
})
WHERE url IS NOT NULL;

CREATE VIEW stored.findings AS
FROM stored.lines('findings', {
    page: 'VARCHAR', rule: 'VARCHAR', category: 'VARCHAR', severity: 'VARCHAR', confidence: 'VARCHAR',
    origin: 'VARCHAR', tool: 'VARCHAR', version: 'INTEGER', path: 'VARCHAR', message: 'VARCHAR',
    evidence: 'VARCHAR', fingerprint: 'VARCHAR', suppression: 'VARCHAR', seen: 'BOOLEAN'
})
WHERE rule IS NOT NULL;

CREATE VIEW stored.changes AS
FROM stored.lines('changes', {
    page: 'VARCHAR', type: 'VARCHAR', since: 'DATE', tool: 'VARCHAR', origin: 'VARCHAR', rule: 'VARCHAR',
    severity: 'VARCHAR', to_origin: 'VARCHAR', reason: 'VARCHAR', fields: 'JSON', cause: 'VARCHAR',
    first_seen: 'BOOLEAN', path: 'VARCHAR', evidence: 'VARCHAR', seen: 'BOOLEAN', message: 'VARCHAR'
})
WHERE type IS NOT NULL;

CREATE TABLE stored.nights (
    night DATE, state VARCHAR, started_at TIMESTAMP, finished_at TIMESTAMP, pages_left BIGINT,
    product_version VARCHAR, rules_version VARCHAR, browser_version VARCHAR, list_hash VARCHAR, judge VARCHAR,
    audit_share DOUBLE
);
