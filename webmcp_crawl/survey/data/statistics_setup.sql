-- What sites.sql keeps from one night to the next.

-- `site_of` runs in Python, so it is asked once for each host.
CREATE TEMP TABLE hosts (host VARCHAR, site VARCHAR);

CREATE MACRO authority_of(url) AS split_part(url, '/', 3);

-- A site stands for the best outcome among its pages.
CREATE MACRO standing(status) AS
list_position(['ok', 'partial', 'screened', 'blocked', 'failed', 'skipped'], status);

CREATE MACRO gravity(severity) AS list_position(['info', 'low', 'medium', 'high', 'critical'], severity);

CREATE MACRO tally(name, n) AS coalesce(json_group_object(name, n), '{}'::JSON);
