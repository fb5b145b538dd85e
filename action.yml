name: webmcp-crawl
description: Scan the WebMCP tools of a site or a build folder, and report to GitHub code scanning.
branding:
  icon: shield
  color: purple

inputs:
  serve:
    description: A build folder to serve on loopback and scan.
  urls:
    description: URLs to scan, separated by spaces or lines.
  list:
    description: A file that lists the sites to scan.
  sitemap:
    description: The URL of a sitemap whose pages to scan.
  depth:
    description: Follow same-site links this far. By default, none are followed.
  routes:
    description: Paths or hash routes to visit too, one a line. A path includes the site's base path.
  wait:
    description: Seconds to watch a page with a sign of WebMCP after its load. By default, 5.
  probe:
    description: Call the read-only tools, and judge what they do and return. Writes are held back.
    default: "false"
  explore:
    description: Also click and call in order to reach more tools. Writes are held back.
    default: "false"
  journey:
    description: A Python file whose journey(page) runs on the first page, such as a login. It is run as code.
  source-root:
    description: The checkout that alerts point into. Empty for none.
    default: .
  fail-on:
    description: Fail on a finding at or above this severity. `off` never fails on findings.
    default: high
  baseline:
    description: An earlier run folder. Only findings that it lacks fail the step.
  origin-alias:
    description: THIS=BASELINE pairs of origins, one a line, to compare a preview with production.
  min-severity:
    description: Leave out milder findings.
  min-confidence:
    description: Leave out less certain findings.
  require-complete:
    description: Fail, and upload nothing, unless every page was inspected.
    default: "true"
  require-reached:
    description: Fail, and upload nothing, unless every tool that the code defines was registered by some page.
    default: "false"
  omit-suppressed:
    description: Leave suppressed findings out of the upload, which closes their alerts.
    default: "true"
  config:
    description: A settings file that you trust, in place of the checkout's webmcp-crawl.toml.
  args:
    description: More arguments for `webmcp-crawl scan`, one a line, such as `--timeout=60`.
  category:
    description: Keeps this scan's alerts apart from those of other scans in the repository.
    default: webmcp-crawl
  upload:
    description: Upload the SARIF to code scanning. Needs `security-events` write and, if private, `actions` read.
    default: "true"
  model-from:
    description: A folder that holds the text model, for a runner that cannot download it.
  out:
    description: The run folder to write. By default, a new one in the runner's temporary folder.

outputs:
  run:
    description: The run folder.
    value: ${{ steps.scan.outputs.run }}
  sarif:
    description: The SARIF file; empty when the scan is not fit to upload.
    value: ${{ steps.scan.outputs.sarif }}
  exit-code:
    description: 0 passed, 1 the gate failed, 2 bad input or no browser, 3 incomplete.
    value: ${{ steps.scan.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install webmcp-crawl
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_MODEL_FROM: ${{ inputs.model-from }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - id: scan
      name: Scan
      shell: bash
      env:
        INPUT_SERVE: ${{ inputs.serve }}
        INPUT_URLS: ${{ inputs.urls }}
        INPUT_LIST: ${{ inputs.list }}
        INPUT_SITEMAP: ${{ inputs.sitemap }}
        INPUT_DEPTH: ${{ inputs.depth }}
        INPUT_ROUTES: ${{ inputs.routes }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_PROBE: ${{ inputs.probe }}
        INPUT_EXPLORE: ${{ inputs.explore }}
        INPUT_JOURNEY: ${{ inputs.journey }}
        INPUT_SOURCE_ROOT: ${{ inputs.source-root }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ORIGIN_ALIAS: ${{ inputs.origin-alias }}
        INPUT_MIN_SEVERITY: ${{ inputs.min-severity }}
        INPUT_MIN_CONFIDENCE: ${{ inputs.min-confidence }}
        INPUT_REQUIRE_COMPLETE: ${{ inputs.require-complete }}
        INPUT_REQUIRE_REACHED: ${{ inputs.require-reached }}
        INPUT_OMIT_SUPPRESSED: ${{ inputs.omit-suppressed }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CATEGORY: ${{ inputs.category }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_OUT: ${{ inputs.out }}
      run: |
        "$RUNNER_TEMP/webmcp-crawl-venv/bin/python" -I "$GITHUB_ACTION_PATH/action/scan.py"

    - name: Upload to code scanning
      if: steps.scan.outputs.upload == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.scan.outputs.sarif }}

    # Last, so that the alerts which explain a failure are uploaded before it.
    - name: Pass or fail
      shell: bash
      env:
        EXIT_CODE: ${{ steps.scan.outputs.exit-code }}
      run: exit "$EXIT_CODE"
