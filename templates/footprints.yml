# Made from src/aftershock/forges/pipelines/templates/; see docs/guides/pipelines.md.
spec:
  inputs:
    install_url:
      description: Where pip finds aftershock, as git+URL@COMMIT.
    stage:
      description: Any stage of your pipeline. The jobs wait for no other.
      default: test
    image:
      description: An image with git and Python 3.11 or later.
      default: python:3.13
    condition:
      description: The `if` of the gate's rule.
      default: $CI_MERGE_REQUEST_IID
    pages:
      description: Put the default branch's latest report on Pages, in place of any site that is there.
      type: boolean
      default: false
---
.aftershock:
  stage: "$[[ inputs.stage ]]"
  image: "$[[ inputs.image ]]"
  needs: []
  inherit:
    default: [tags]
  variables:
    AFTERSHOCK_INSTALL_URL: "$[[ inputs.install_url ]]"
    AFTERSHOCK_CACHE_DIR: .git/aftershock/cache  # the one place in the project that no change can commit to
    AFTERSHOCK_DATA_DIR: .aftershock/memory
    GIT_DEPTH: "0"
    GIT_STRATEGY: fetch
    GIT_SUBMODULE_STRATEGY: none
  before_script:
    # What the change has committed in our folder is neither read nor saved for the next job.
    - |
      export GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=60  # a fetch that stalls is ended
      if [ -d .aftershock ] && [ ! -L .aftershock ]; then ours=.aftershock/memory; else ours=.aftershock; fi
      git rm -r --quiet --force --ignore-unmatch -- ":(icase)$ours" 2>/dev/null || rm -rf "$ours"
      rm -rf .aftershock/report
    # With -I and outside the checkout, Python cannot take a file of the change for one of its own modules.
    # The job token is offered to this GitLab alone, in case aftershock is a private project on it.
    - |
      venv=$(mktemp -d)
      (
        cd "$venv" || exit
        extras=
        case ${AFTERSHOCK_STORE_URL:-} in postgres*) extras=postgres ;; esac
        case ${AFTERSHOCK_ARTIFACT_URL:-} in s3:*) extras="$extras s3" ;; esac
        [ -z "${OTEL_EXPORTER_OTLP_ENDPOINT:-}${OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:-}${OTEL_TRACES_EXPORTER:-}" ] ||
          extras="$extras otel"
        unset PYTHONPATH GITLAB_TOKEN AFTERSHOCK_STORE_URL AFTERSHOCK_STORE_TOKEN AWS_SECRET_ACCESS_KEY
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="credential.$CI_SERVER_URL.helper"
        export GIT_CONFIG_VALUE_0='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
        python3 -I -m venv .
        install() { bin/python -I -m pip install --quiet --no-cache-dir --disable-pip-version-check "$1"; }
        install "$AFTERSHOCK_INSTALL_URL" || exit
        # What the store and tracing need, for the copy that is installed by now. Without it, the gate still runs.
        for extra in $extras; do install "aftershock[$extra]" || true; done
      ) || exit 2  # no code of pip's may pass for a WARN
      aftershock() { "$venv/bin/python" -I -m aftershock "$@"; }
    # Footprints come only from earlier jobs' artifacts: not from the change, nor from what is left on a runner.
    - |
      export AFTERSHOCK_FOOTPRINTS_DIR="$venv/footprints"
      mkdir "$AFTERSHOCK_FOOTPRINTS_DIR"
      git rm -r --quiet --force --ignore-unmatch -- ":(icase).aftershock/footprints" 2>/dev/null || rm -rf .aftershock/footprints
      [ ! -d .aftershock/footprints ] ||
        find .aftershock/footprints -maxdepth 1 -type f -exec mv {} "$AFTERSHOCK_FOOTPRINTS_DIR" \;
      rm -rf .aftershock/footprints

aftershock:
  extends: .aftershock
  rules:
    # With a store (the CI/CD variables AFTERSHOCK_STORE_URL and AFTERSHOCK_STORE_TOKEN), no branch waits for another,
    # and the memory cache holds only the writes that the store did not take.
    - if: "($[[ inputs.condition ]]) && $AFTERSHOCK_STORE_URL"
      variables:
        AFTERSHOCK_LANE: -$CI_COMMIT_REF_SLUG
      when: always
    - if: "$[[ inputs.condition ]]"
      when: always  # a failed test holds back no report
  needs: [aftershock-fetch, aftershock-tests]
  variables:
    AFTERSHOCK_LANE: ""
  # One at a time, or a job would save its copy of the memory over another's.
  resource_group: aftershock$AFTERSHOCK_LANE
  cache:
    - key: aftershock-cache
      paths: [.git/aftershock/cache]
      when: always
    - key: aftershock-memory$AFTERSHOCK_LANE
      paths: [.aftershock/memory]
      when: always
      unprotect: true
  script:
    - |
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
      push_memory() { # from the folder $1, unless another run has pushed a copy meanwhile
        blob=$(git hash-object -w --stdin <"$1/memory.jsonl") &&
          tree=$(printf '100644 blob %s\tmemory.jsonl\n' "$blob" | git mktree) &&
          copy=$(git -c user.name=aftershock -c user.email=aftershock@localhost commit-tree -m "Keep memory" "$tree") &&
          git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 push --quiet --no-verify --force-with-lease="refs/aftershock/memory:$(cat "$1/replaces")" \
            origin "$copy:refs/aftershock/memory"
      }
    - |
      # A branch pipeline names its merge request. With none yet, it is gated against the default branch.
      number=$(echo "${CI_OPEN_MERGE_REQUESTS:-}" | tr , '\n' | grep -F "$CI_PROJECT_PATH!" | head -n 1 | cut -d '!' -f 2) || true
      set -- --publish
      [ -n "${CI_MERGE_REQUEST_IID:-}" ] || [ -z "$number" ] || set -- --publish --mr "$number"
      # What the store did not take last time.
      [ -z "$(ls "$AFTERSHOCK_DATA_DIR/unsent" 2>/dev/null)" ] || aftershock memory sync || true
      [ -n "${AFTERSHOCK_STORE_URL:-}" ] || restore_memory "$venv/backup" ||
        echo "aftershock: warning: The copy of memory in refs/aftershock/memory cannot be read."
      status=0
      aftershock check "$@" --warn-exit-code 3 \
        --also html=.aftershock/report/index.html \
        --also json=.aftershock/report/report.json \
        --also codequality=.aftershock/report/code-quality.json \
        --record .aftershock/report/change.evidence || status=$?
      if export_memory "$venv/backup"; then
        (
          [ -z "${GITLAB_TOKEN:-}" ] || export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$CI_SERVER_URL/.extraHeader" \
            GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'oauth2:%s' "$GITLAB_TOKEN" | base64 | tr -d '\n')"
          push_memory "$venv/backup"
        ) || echo "aftershock: warning: Memory was not copied to refs/aftershock/memory. GITLAB_TOKEN must be able to push."
      fi
      rm -rf "$venv"
      exit "$status"
  allow_failure:
    exit_codes: [3]  # WARN
  artifacts:
    when: always
    expose_as: Blast radius
    paths: [.aftershock/report/]
    reports:
      codequality: .aftershock/report/code-quality.json

# The default branch's footprints, fetched once, so that all jobs and shards go by the same ones. No cache can carry
# them, since a merge request can write any cache that it can read.
aftershock-fetch:
  extends: .aftershock
  rules:
    - if: "$[[ inputs.condition ]]"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      # Of the stores, only a server tells a merge request's token from the default branch's.
      case ${AFTERSHOCK_STORE_URL:-} in http://* | https://*) aftershock footprints pull || true ;; esac
      if [ ! -e "$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints" ]; then
        set -- --data-urlencode "job_token=$CI_JOB_TOKEN"
        [ -z "${GITLAB_TOKEN:-}" ] || set -- --header "Authorization: Bearer $GITLAB_TOKEN"  # not sent on to a CDN
        [ -z "${CI_SERVER_TLS_CA_FILE:-}" ] || set -- "$@" --cacert "$CI_SERVER_TLS_CA_FILE"
        branch=$(python3 -I -c 'import sys, urllib.parse as it; print(it.quote(sys.argv[1], safe=""))' "$CI_DEFAULT_BRANCH")
        jobs=$CI_API_V4_URL/projects/${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}/jobs
        curl --silent --show-error --fail --location --retry 2 --max-time 300 --get "$@" --data job=aftershock-footprints \
          --output "$venv/latest" "$jobs/artifacts/$branch/raw/.aftershock/footprints/whole.footprints" &&
          aftershock footprints import "$venv/latest" ||
          echo "aftershock: note: The default branch's footprints cannot be had, so the graph decides."
      fi
      [ ! -e "$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints" ] || aftershock footprints export .aftershock/footprints/whole.footprints
      rm -rf "$venv"
  allow_failure: true
  artifacts:
    paths: [.aftershock/footprints/whole.footprints]
    expire_in: 1 week

# The tests that the change can affect. This job runs the change's code, so the gate takes just one file from it.
aftershock-tests:
  extends: [.aftershock, .aftershock-project]
  rules:
    - if: "$[[ inputs.condition ]]"
  needs: [aftershock-fetch]
  script:
    - !reference [.aftershock, before_script]
    - |
      unset GITLAB_TOKEN AFTERSHOCK_STORE_URL AFTERSHOCK_STORE_TOKEN AFTERSHOCK_FOOTPRINTS_TOKEN
      git fetch --quiet origin "refs/heads/${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
      status=0
      aftershock tests --base "$(git rev-parse FETCH_HEAD)" --run || status=$?
      mkdir -p .aftershock/footprints
      cp "$AFTERSHOCK_FOOTPRINTS_DIR/recent.footprints" .aftershock/footprints 2>/dev/null || true
      rm -rf "$venv"
      exit "$status"
  artifacts:
    when: always
    paths: [.aftershock/footprints/recent.footprints]
    expire_in: 1 week

# The whole suite, on the default branch. Each of its pipelines records, since GitLab offers only the latest's artifacts.
aftershock-record:
  extends: [.aftershock, .aftershock-project]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  needs: [aftershock-fetch]
  script:
    - !reference [.aftershock, before_script]
    - |
      record_shard() { # the shard $1 of the whole suite, into the file $2. A run that records nothing leaves none.
        before=$(cksum 2>/dev/null <"$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints") || true
        status=0
        aftershock tests --all --shard "$1" --run || status=$?
        after=$(cksum 2>/dev/null <"$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints") || true
        [ -z "$after" ] || [ "$after" = "$before" ] || aftershock footprints export "$2"
        return "$status"
      }
    - |
      unset GITLAB_TOKEN AFTERSHOCK_STORE_URL AFTERSHOCK_STORE_TOKEN AFTERSHOCK_FOOTPRINTS_TOKEN
      record_shard "${CI_NODE_INDEX:-1}/${CI_NODE_TOTAL:-1}" ".aftershock/footprints/shard-${CI_NODE_INDEX:-1}.footprints" || true
      rm -rf "$venv"
      exit "$status"
  artifacts:
    when: always
    paths: [.aftershock/footprints/shard-*.footprints]
    expire_in: 1 day

# What merge requests read. With the protected variable AFTERSHOCK_FOOTPRINTS_TOKEN, it goes to the store too.
aftershock-footprints:
  extends: .aftershock
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  needs: [aftershock-fetch, aftershock-record]
  script:
    - |
      merge_shards() { # with no shard, the footprints before them stand
        set -- "$AFTERSHOCK_FOOTPRINTS_DIR"/shard-*.footprints
        [ ! -e "$1" ] || aftershock footprints import "$@" || return
        rm -f "$@"
        aftershock footprints show || return
        [ -z "${AFTERSHOCK_FOOTPRINTS_TOKEN:-}" ] ||
          AFTERSHOCK_STORE_TOKEN=$AFTERSHOCK_FOOTPRINTS_TOKEN aftershock footprints push ||
          echo "aftershock: warning: The store lacks the latest footprints."
      }
    - |
      merge_shards
      aftershock footprints export .aftershock/footprints/whole.footprints
      rm -rf "$venv"
  allow_failure: true
  artifacts:
    paths: [.aftershock/footprints/whole.footprints]
    expire_in: 30 days

# With a store: the surface that other repositories trace their changes into, and memory's files and imports.
aftershock-store:
  extends: .aftershock
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $AFTERSHOCK_STORE_URL
  resource_group: aftershock-store
  cache:
    key: aftershock-cache
    paths: [.git/aftershock/cache]
  script:
    # The last export stands, so even an old pipeline's job takes the branch as it is now.
    - |
      git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 fetch --quiet origin "refs/heads/$CI_DEFAULT_BRANCH" && tip=$(git rev-parse FETCH_HEAD) || tip=HEAD
      status=0
      aftershock map export --store --rev "$tip" || status=$?
      aftershock memory sync --rev "$tip" || status=$?
      rm -rf "$venv"
      exit "$status"
  allow_failure: true

# The report of the latest push to the default branch.
aftershock-pages:
  extends: .aftershock
  rules:
    - if: '"$[[ inputs.pages ]]" != "true"'
      when: never
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: aftershock-cache
    paths: [.git/aftershock/cache]
  script:
    - |
      base=$(git merge-base "$CI_COMMIT_BEFORE_SHA" HEAD 2>/dev/null || git rev-parse --quiet --verify HEAD^ || echo HEAD)
      aftershock check --base "$base" --head HEAD --also html=.aftershock/report/index.html || [ $? -eq 1 ]
      rm -rf "$venv"
  allow_failure: true
  pages:
    publish: .aftershock/report
  artifacts:
    paths: [.aftershock/report]
