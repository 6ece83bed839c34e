# Made from src/aftershock/forges/pipelines/templates/; see docs/guides/pipelines.md.
name: aftershock with footprints

on:
  workflow_call:
    inputs:
      install-url:
        description: Where pip finds aftershock, as git+URL@COMMIT.
        type: string
        required: true
      args:
        description: More options of `aftershock check`, split at white space.
        type: string
        default: ""
    secrets:
      AFTERSHOCK_STORE_URL: {required: false}
      AFTERSHOCK_STORE_TOKEN: {required: false}
      AFTERSHOCK_FOOTPRINTS_TOKEN: {required: false}
      AFTERSHOCK_ARTIFACT_URL: {required: false}
      AFTERSHOCK_AWS_ENDPOINT_URL: {required: false}
      AFTERSHOCK_AWS_REGION: {required: false}
      AFTERSHOCK_AWS_ACCESS_KEY_ID: {required: false}
      AFTERSHOCK_AWS_SECRET_ACCESS_KEY: {required: false}

permissions: {}

jobs:
  aftershock:
    if: ${{ !cancelled() && github.event.pull_request.state != 'closed' }}  # a failed test holds back no report
    needs: tests
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read
      contents: read
      issues: write  # to create the labels
      pull-requests: write
      security-events: write
    outputs:
      backup: ${{ steps.gate.outputs.backup }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - name: Take the footprints
        uses: actions/download-artifact@v8
        with:
          pattern: aftershock-footprints-*
          merge-multiple: true
          path: ${{ runner.temp }}/aftershock/footprints
      - id: python
        uses: actions/setup-python@v7
        with:
          python-version: "3.13"
          update-environment: false
      - name: Restore the cache
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/aftershock/cache
          key: aftershock-cache-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: aftershock-cache-
      - name: Restore the memory
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/aftershock/memory
          key: aftershock-memory-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: aftershock-memory-
      - id: gate
        name: Check the change
        shell: bash
        env:
          AFTERSHOCK_PYTHON: ${{ steps.python.outputs.python-path }}
          AFTERSHOCK_BEFORE: ${{ github.event.before }}
          AFTERSHOCK_BRANCH: "${{ github.event.repository.default_branch }}"
          AFTERSHOCK_INSTALL_URL: "${{ inputs.install-url }}"
          AFTERSHOCK_ARGS: ${{ inputs.args }}
          AFTERSHOCK_FOOTPRINTS_DIR: ${{ runner.temp }}/aftershock/footprints
          GITHUB_TOKEN: ${{ github.token }}
          # A shared store, if you have one.
          AFTERSHOCK_STORE_URL: ${{ secrets.AFTERSHOCK_STORE_URL || vars.AFTERSHOCK_STORE_URL }}
          AFTERSHOCK_STORE_TOKEN: ${{ secrets.AFTERSHOCK_STORE_TOKEN }}
          # A bucket for its artifacts. Behind `aftershock serve`, only the server needs these.
          AFTERSHOCK_ARTIFACT_URL: ${{ secrets.AFTERSHOCK_ARTIFACT_URL || vars.AFTERSHOCK_ARTIFACT_URL }}
          AWS_ENDPOINT_URL: ${{ secrets.AFTERSHOCK_AWS_ENDPOINT_URL || vars.AFTERSHOCK_AWS_ENDPOINT_URL }}
          AWS_REGION: ${{ secrets.AFTERSHOCK_AWS_REGION || vars.AFTERSHOCK_AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AFTERSHOCK_AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AFTERSHOCK_AWS_SECRET_ACCESS_KEY }}
        run: |
          # A forge drops its caches. So without a store, memory has a copy under a ref that no clone fetches by itself.
          restore_memory() { # and note in the folder $1 which copy that was
            git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 fetch --quiet --no-tags --prune origin '+refs/aftershock/*:refs/aftershock/*' || return
            if copy=$(git rev-parse --quiet --verify refs/aftershock/memory); then
              git cat-file blob "$copy:memory.jsonl" | aftershock memory import || return
            fi
            mkdir -p "$1" && echo "$copy" >"$1/replaces"
          }
          export_memory() { # without authors, since whoever can clone can read it, and git erases nothing
            [ -e "$1/replaces" ] && aftershock memory export --no-authors --output "$1/memory.jsonl"
          }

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
      - name: Save the cache
        if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/aftershock/cache
          key: aftershock-cache-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Save the memory
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/aftershock/memory
          key: aftershock-memory-${{ github.run_id }}-${{ github.run_attempt }}
      - if: steps.gate.outputs.backup
        uses: actions/upload-artifact@v7
        with:
          name: aftershock-memory
          path: ${{ runner.temp }}/aftershock/backup
          retention-days: 1
          overwrite: true
      - name: Keep the report and the evidence
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: aftershock
          path: ${{ runner.temp }}/aftershock/report
          overwrite: true
      # upload-sarif sends the commit that is checked out at `checkout_path`, whatever `sha` says.
      - id: head
        name: Name the commit that the findings are in
        if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.gate.outputs.verdict }}
        continue-on-error: true
        shell: bash
        env:
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: git worktree add --quiet --force --detach --no-checkout "$RUNNER_TEMP/aftershock/head" "$HEAD_SHA"
      - name: Send the findings to code scanning
        if: ${{ !cancelled() && steps.head.outcome == 'success' }}
        continue-on-error: true  # a private repository needs a licence for it
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/aftershock/report/report.sarif
          checkout_path: ${{ runner.temp }}/aftershock/head
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}

  # The default branch's footprints, fetched once, so that all jobs and shards go by the same ones.
  # A pull request can read that branch's cache, and cannot write it.
  fetch:
    if: github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      shards: ${{ steps.shards.outputs.list }}
    steps:
      - uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/aftershock/footprints/whole.footprints
          key: aftershock-footprints-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: aftershock-footprints-
      - uses: actions/upload-artifact@v7
        with:
          name: aftershock-footprints-before
          path: ${{ runner.temp }}/aftershock/footprints/whole.footprints
          if-no-files-found: ignore
          retention-days: 7
          overwrite: true
      - id: shards
        env:
          SHARDS: ${{ github.event_name == 'push' && vars.AFTERSHOCK_SHARDS || '1' }}
        run: echo "list=[$(seq -s , "$SHARDS")]" >>"$GITHUB_OUTPUT"

  # The tests that a change can affect, or after a push the whole suite. It runs the change's code, and has no secret.
  tests:
    name: aftershock-tests${{ github.event_name == 'push' && format(' {0}', matrix.shard) || '' }}
    needs: fetch
    if: ${{ !cancelled() && github.event.pull_request.state != 'closed' }}  # a skipped check would count as passed
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.fetch.outputs.shards || '[1]') }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/aftershock-project
      - id: python
        uses: actions/setup-python@v7
        with:
          python-version: "3.13"
          update-environment: false
      - uses: actions/download-artifact@v8
        with:
          pattern: aftershock-footprints-before
          merge-multiple: true
          path: ${{ runner.temp }}/aftershock/footprints
      - id: tests
        name: Run the tests
        shell: bash
        env:
          AFTERSHOCK_PYTHON: ${{ steps.python.outputs.python-path }}
          AFTERSHOCK_INSTALL_URL: "${{ inputs.install-url }}"
          AFTERSHOCK_BASE: ${{ github.event.merge_group.base_sha }}
          AFTERSHOCK_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          set -euo pipefail
          work=$RUNNER_TEMP/aftershock
          export AFTERSHOCK_FOOTPRINTS_DIR=$work/footprints
          export LD_LIBRARY_PATH=${AFTERSHOCK_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
          mkdir -p "$AFTERSHOCK_FOOTPRINTS_DIR"
          (
            cd "$work"
            unset PYTHONPATH AFTERSHOCK_STORE_URL AFTERSHOCK_FOOTPRINTS_TOKEN
            "$AFTERSHOCK_PYTHON" -I -m venv venv
            venv/bin/python -I -m pip install --quiet --disable-pip-version-check "$AFTERSHOCK_INSTALL_URL"
          )
          aftershock() { "$work/venv/bin/python" -I -m aftershock "$@"; }
          record_shard() { # the shard $1 of the whole suite, into the file $2. A run that records nothing leaves none.
            before=$(cksum 2>/dev/null <"$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints") || true
            status=0
            aftershock tests --all --shard "$1" --run || status=$?
            after=$(cksum 2>/dev/null <"$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints") || true
            [ -z "$after" ] || [ "$after" = "$before" ] || aftershock footprints export "$2"
            return "$status"
          }
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            record_shard "$AFTERSHOCK_SHARD" "$work/footprints/shard-${AFTERSHOCK_SHARD%/*}.footprints"
          else
            aftershock tests --base "${AFTERSHOCK_BASE:-HEAD^}" --run  # a pull request's HEAD is a trial merge
          fi
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: aftershock-footprints-run-${{ matrix.shard }}
          path: |
            ${{ runner.temp }}/aftershock/footprints/recent.footprints
            ${{ runner.temp }}/aftershock/footprints/shard-*.footprints
          if-no-files-found: ignore
          retention-days: 7
          overwrite: true

  # What pull requests read. With the environment's secret AFTERSHOCK_FOOTPRINTS_TOKEN, it goes to the store too.
  footprints:
    if: ${{ !cancelled() && github.event_name == 'push' }}
    needs: tests
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: aftershock-footprints
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
      - id: python
        uses: actions/setup-python@v7
        with:
          python-version: "3.13"
          update-environment: false
      - uses: actions/download-artifact@v8
        with:
          pattern: aftershock-footprints-*
          merge-multiple: true
          path: ${{ runner.temp }}/aftershock/footprints
      - id: merge
        name: Merge the shards
        shell: bash
        env:
          AFTERSHOCK_PYTHON: ${{ steps.python.outputs.python-path }}
          AFTERSHOCK_INSTALL_URL: "${{ inputs.install-url }}"
          AFTERSHOCK_STORE_URL: ${{ secrets.AFTERSHOCK_STORE_URL || vars.AFTERSHOCK_STORE_URL }}
          AFTERSHOCK_FOOTPRINTS_TOKEN: ${{ secrets.AFTERSHOCK_FOOTPRINTS_TOKEN }}
        run: |
          set -euo pipefail
          work=$RUNNER_TEMP/aftershock
          export AFTERSHOCK_FOOTPRINTS_DIR=$work/footprints
          export LD_LIBRARY_PATH=${AFTERSHOCK_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
          mkdir -p "$AFTERSHOCK_FOOTPRINTS_DIR"
          (
            cd "$work"
            unset PYTHONPATH AFTERSHOCK_STORE_URL AFTERSHOCK_FOOTPRINTS_TOKEN
            "$AFTERSHOCK_PYTHON" -I -m venv venv
            venv/bin/python -I -m pip install --quiet --disable-pip-version-check "$AFTERSHOCK_INSTALL_URL"
          )
          aftershock() { "$work/venv/bin/python" -I -m aftershock "$@"; }
          merge_shards() { # with no shard, the footprints before them stand
            set -- "$AFTERSHOCK_FOOTPRINTS_DIR"/shard-*.footprints
            [ ! -e "$1" ] || aftershock footprints import "$@" || return
            rm -f "$@"
            aftershock footprints show || return
            [ -z "${AFTERSHOCK_FOOTPRINTS_TOKEN:-}" ] ||
              AFTERSHOCK_STORE_TOKEN=$AFTERSHOCK_FOOTPRINTS_TOKEN aftershock footprints push ||
              echo "::warning::The store lacks the latest footprints."
          }
          merge_shards
      - uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/aftershock/footprints/whole.footprints
          key: aftershock-footprints-${{ github.run_id }}-${{ github.run_attempt }}

  # The one job that may push. It runs only git, and only after a push to the default branch.
  memory:
    if: (!cancelled()) && needs.aftershock.result == 'success' && needs.aftershock.outputs.backup
    needs: aftershock
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: aftershock-memory
          path: ${{ runner.temp }}/aftershock/backup
      - id: backup
        name: Keep a copy of the memory
        shell: bash
        env:
          GIT_HTTP_LOW_SPEED_LIMIT: "1"
          GIT_HTTP_LOW_SPEED_TIME: "60"
        run: |
          push_memory() { # from the folder $1, unless another run has pushed a copy meanwhile
            blob=$(git hash-object -w --stdin <"$1/memory.jsonl") &&
              tree=$(printf '100644 blob %s\tmemory.jsonl\n' "$blob" | git mktree) &&
              copy=$(git -c user.name=aftershock -c user.email=aftershock@localhost commit-tree -m "Keep memory" "$tree") &&
              git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 push --quiet --no-verify --force-with-lease="refs/aftershock/memory:$(cat "$1/replaces")" \
                origin "$copy:refs/aftershock/memory"
          }
          push_memory "$RUNNER_TEMP/aftershock/backup" ||
            echo "::warning::aftershock's memory was not copied to refs/aftershock/memory. That takes 'contents: write'."
