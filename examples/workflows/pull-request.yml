# Scans the build of each pull request, and fails it for findings that main does not have.
# Copy to .github/workflows/, and replace OWNER with the owner of your copy of webmcp-crawl.
name: WebMCP

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      security-events: write
      # In a private repository, the upload is refused without this.
      actions: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Build the site
        run: npm ci && npm run build

      - id: baseline
        name: Fetch the latest scan of main
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/main-scan
          key: webmcp-${{ github.event.pull_request.base.sha }}
          restore-keys: webmcp-

      - name: Scan the pull request
        if: github.event_name == 'pull_request'
        uses: OWNER/webmcp-crawl@main
        with:
          serve: dist
          depth: 2
          fail-on: high
          # Until main has been scanned there is no baseline, and every finding counts.
          baseline: ${{ steps.baseline.outputs.cache-matched-key && format('{0}/main-scan', runner.temp) || '' }}

      - name: Scan main
        if: github.event_name == 'push'
        uses: OWNER/webmcp-crawl@main
        with:
          serve: dist
          depth: 2
          fail-on: "off"
          out: ${{ runner.temp }}/main-scan

      - name: Keep it as the baseline
        if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/main-scan
          key: webmcp-${{ github.sha }}
