# Scans the live site each night, which also sees the tools that third-party scripts and frames add.
# Copy to .github/workflows/, and replace OWNER with the owner of your copy of webmcp-crawl.
name: WebMCP nightly

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      security-events: write
      # In a private repository, the upload is refused without this.
      actions: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: scan
        uses: OWNER/webmcp-crawl@main
        with:
          sitemap: https://www.example.com/sitemap.xml
          depth: 1
          fail-on: high
          # Its own category, so that it does not replace the alerts of the pull request workflow.
          category: webmcp-nightly
          args: |
            --ignore-robots
            --timeout=60

      - name: Keep the run, with report.html
        if: ${{ !cancelled() && steps.scan.outputs.run }}
        uses: actions/upload-artifact@v4
        with:
          name: webmcp-run
          path: ${{ steps.scan.outputs.run }}
