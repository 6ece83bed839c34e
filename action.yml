# Made from src/aftershock/forges/pipelines/templates/; see docs/guides/pipelines.md.
name: aftershock
description: Tells a pull request what it can break, and fails if it may not merge.

inputs:
  token:
    description: The token that comments and sets the label.
    default: ${{ github.token }}
  args:
    description: More options of `aftershock check`, split at white space.
    default: ""
  sarif:
    description: Whether to send the findings to code scanning.
    default: "true"
  install-url:
    description: Where pip finds aftershock, if not in this action's own copy.
    default: ""
  store-url:
    description: The shared store for memory and snapshots, as in AFTERSHOCK_STORE_URL.
    default: ""
  store-token:
    description: Its token, as in AFTERSHOCK_STORE_TOKEN.
    default: ""

outputs:
  verdict:
    description: PASS, WARN or FAIL.
    value: ${{ steps.gate.outputs.verdict }}
  label:
    description: The label that goes with the verdict.
    value: ${{ steps.gate.outputs.label }}
  risk:
    description: The risk score, from 0 to 10.
    value: ${{ steps.gate.outputs.risk }}
  evidence:
    description: The SHA-256 of the evidence.
    value: ${{ steps.gate.outputs.evidence }}
  comment-url:
    description: The comment's address, if it was posted.
    value: ${{ steps.gate.outputs.comment-url }}

runs:
  using: composite
  steps:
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
        AFTERSHOCK_BRANCH: ${{ github.event.repository.default_branch }}
        AFTERSHOCK_INSTALL_URL: ${{ inputs.install-url }}
        AFTERSHOCK_ARGS: ${{ inputs.args }}
        AFTERSHOCK_STORE_URL: ${{ inputs.store-url || env.AFTERSHOCK_STORE_URL }}
        AFTERSHOCK_STORE_TOKEN: ${{ inputs.store-token || env.AFTERSHOCK_STORE_TOKEN }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        . "$GITHUB_ACTION_PATH/src/aftershock/forges/pipelines/templates/memory.sh"
        . "$GITHUB_ACTION_PATH/src/aftershock/forges/pipelines/templates/github.sh"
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
    - id: backup
      name: Keep a copy of the memory
      if: steps.gate.outputs.backup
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
      if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.gate.outputs.verdict && inputs.sarif == 'true' }}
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
