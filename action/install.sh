#!/usr/bin/env bash
# Installs this copy of webmcp-crawl, its text model, and a browser if the runner's own has no WebMCP.
set -euo pipefail

model=()
if [[ -n "${INPUT_MODEL_FROM:-}" ]]; then
  model=("--model-from=$(realpath -m -- "$INPUT_MODEL_FROM")")
fi
# Away from the checkout, whose files Python could otherwise import.
cd "$RUNNER_TEMP"
venv="$RUNNER_TEMP/webmcp-crawl-venv"

if [[ ! -x "$venv/bin/webmcp-crawl" ]]; then
  "$PYTHON" -I -m venv "$venv"
  "$venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
fi
# Ubuntu denies programs the user namespaces that Chromium's sandbox is made of. A GitHub-hosted runner is
# discarded after the job, so the rule is lifted there. A self-hosted runner is its owner's to set up.
if [[ "${RUNNER_ENVIRONMENT:-}" == github-hosted ]]; then
  sudo -n sysctl -q -e -w kernel.apparmor_restrict_unprivileged_userns=0 ||
    echo "::warning::User namespaces could not be allowed, so Chromium may run without its sandbox."
fi
"$venv/bin/webmcp-crawl" setup "${model[@]}"
# `setup` keeps a browser that it finds, and the runner's own may be too old.
if ! "$venv/bin/webmcp-crawl" doctor; then
  "$venv/bin/playwright" install --with-deps --only-shell chromium
fi
