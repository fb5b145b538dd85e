# A nightly survey that screens, in four shards. Copy to .github/workflows/ of a repository that holds
# sites.csv and opt-outs.txt, and replace OWNER with the owner of your copy of webmcp-crawl.
name: WebMCP survey

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: webmcp-survey

env:
  PACKAGE: git+https://github.com/OWNER/webmcp-crawl

jobs:
  crawl:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$PACKAGE" && playwright install-deps chromium && webmcp-crawl setup
      # The earlier nights say which sites ever had tools. Those are always opened.
      - uses: actions/cache/restore@v4
        with:
          path: store
          key: webmcp-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: webmcp-store-
      # What this shard's screen read last night, so that it asks only for what has changed.
      - uses: actions/cache@v4
        with:
          path: store/.cache/screen-*
          key: webmcp-screen-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: webmcp-screen-${{ matrix.shard }}-
      - name: Allow the user namespaces that Chromium's sandbox needs
        run: sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Scan one shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >-
          webmcp-crawl scan --list sites.csv --shard "$SHARD" --out shard --screen --store store
          --time-budget 5h --exclude opt-outs.txt --contact "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          retention-days: 2

  survey:
    needs: crawl
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$PACKAGE" && webmcp-crawl setup
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      # A cache can be evicted. For a survey that must last, sync the store with a bucket here instead.
      - uses: actions/cache@v4
        with:
          path: store
          key: webmcp-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: webmcp-store-
      - name: Join the shards into tonight, and compare it with earlier nights
        # Exit 3 is an incomplete night. It is kept, and the dashboard marks it as unfinished.
        run: |
          night=$(date -u +%F)
          webmcp-crawl merge shards/* --out tonight --allow-incomplete || test $? = 3
          mkdir -p store && rm -rf "store/$night" && mv tonight "store/$night"
          webmcp-crawl survey --store store --rejudge --date "$night" || test $? = 3
      - uses: actions/upload-artifact@v4
        with:
          name: dashboard
          path: |
            store/index.html
            store/*/report.html
