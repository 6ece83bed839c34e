set -euo pipefail
work=$RUNNER_TEMP/aftershock
export AFTERSHOCK_CACHE_DIR=$work/cache AFTERSHOCK_DATA_DIR=$work/memory
# A build of setup-python's finds its library by itself only on a hosted runner.
export LD_LIBRARY_PATH=${AFTERSHOCK_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=60 # a fetch that stalls is ended
rm -rf "$work/report" "$work/backup" "$work/head"
mkdir -p "$work/report" "$work/memory"
# A secret that does not exist arrives empty.
for name in ${!AWS_@}; do [ -n "${!name}" ] || unset "$name"; done

# With -I and outside the checkout, Python cannot take a file of the change for one of its own modules.
(
  cd "$work"
  extras=
  case ${AFTERSHOCK_STORE_URL:-} in postgres*) extras=postgres ;; esac
  case ${AFTERSHOCK_ARTIFACT_URL:-} in s3:*) extras="$extras s3" ;; esac
  [ -z "${OTEL_EXPORTER_OTLP_ENDPOINT:-}${OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:-}${OTEL_TRACES_EXPORTER:-}" ] ||
    extras="$extras otel"
  unset PYTHONPATH GITHUB_TOKEN AFTERSHOCK_STORE_URL AFTERSHOCK_STORE_TOKEN AWS_SECRET_ACCESS_KEY
  "$AFTERSHOCK_PYTHON" -I -m venv venv
  install() { venv/bin/python -I -m pip install --quiet --disable-pip-version-check "$1"; }
  install "${AFTERSHOCK_INSTALL_URL:-$GITHUB_ACTION_PATH}"
  # What the store and tracing need, for the copy that is installed by now. Without it, the gate still runs.
  for extra in $extras; do install "aftershock[$extra]" || true; done
)
aftershock() { "$work/venv/bin/python" -I -m aftershock "$@"; }
read -r -d '' -a options < <(echo "${AFTERSHOCK_ARGS:-}") || true
options+=(--also "html=$work/report/index.html" --also "json=$work/report/report.json")
options+=(--also "sarif=$work/report/report.sarif" --record "$work/report/change.evidence")

# What the store did not take last time.
[ -z "$(ls "$work/memory/unsent" 2>/dev/null)" ] || aftershock memory sync || true
[ -n "${AFTERSHOCK_STORE_URL:-}" ] || restore_memory "$work/backup" ||
  echo "::warning::The copy of aftershock's memory in refs/aftershock/memory cannot be read."

if [ "$GITHUB_EVENT_NAME" != push ]; then
  aftershock check --publish "${options[@]}"
  exit
fi

# A push has merged already, so its report fails nothing.
commit() { git rev-parse --quiet --verify "$1^{commit}"; }
before=$(git merge-base "$AFTERSHOCK_BEFORE" HEAD 2>/dev/null || commit HEAD^ || commit HEAD)
aftershock check --base "$before" --head HEAD "${options[@]}" --warn-exit-code 0 || [ $? -eq 1 ]

# A pull request's cache is hidden from all others, and a fork's has no token for a store.
# So its review is recorded again here, once it has merged.
since=$(commit "$(cat "$work/memory/recorded" 2>/dev/null)" || echo "$before")
first_merged='import json, sys
for pull in [pull for pull in json.load(sys.stdin) if pull["merged_at"]][:1]:
    print(pull["number"], (pull["user"] or {"login": "ghost"})["login"])'
last=
for sha in $(git rev-list --first-parent --reverse --max-count=100 "$since..HEAD"); do
  merged=$(curl --silent --show-error --fail --max-time 30 --header @<(echo "Authorization: Bearer $GITHUB_TOKEN") \
    "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/commits/$sha/pulls" |
    "$work/venv/bin/python" -I -c "$first_merged") || break
  if [ -n "$merged" ]; then
    [ "$merged" = "$last" ] || base=$sha^ # a rebase merges several commits
    aftershock memory record --base "$base" --head "$sha" --pr "${merged% *}" --author "${merged#* }" ||
      echo "::warning::Pull request ${merged% *} is not in aftershock's memory."
  fi
  last=$merged
  echo "$sha" >"$work/memory/recorded"
done

if [ "$GITHUB_REF" = "refs/heads/$AFTERSHOCK_BRANCH" ]; then
  # The last export stands, so even the rerun of an old push takes the branch as it is now.
  git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 fetch --quiet origin "$GITHUB_REF" && tip=$(commit FETCH_HEAD) || tip=HEAD
  # The surface that other repositories trace their changes into.
  [ -z "${AFTERSHOCK_STORE_URL:-}" ] || aftershock map export --store --rev "$tip" ||
    echo "::warning::aftershock's store lacks the latest surface of this repository."
  aftershock memory sync --rev "$tip" || true
  if export_memory "$work/backup"; then echo backup=true >>"$GITHUB_OUTPUT"; fi
fi
