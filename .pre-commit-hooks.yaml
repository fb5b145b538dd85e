- id: webmcp-crawl
  name: webmcp-crawl
  description: Check the WebMCP tools that the source code defines.
  language: python
  # A tool's description may be written in another file than the one that changed, so all are read.
  entry: webmcp-crawl lint . --fail-on high
  args: [--min-severity, medium]
  pass_filenames: false
  files: \.([cm]?[jt]s|[jt]sx|x?html?|vue|svelte|astro)$|(^|/)webmcp-crawl\.toml$
