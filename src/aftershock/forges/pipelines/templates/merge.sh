merge_shards() { # with no shard, the footprints before them stand
  set -- "$AFTERSHOCK_FOOTPRINTS_DIR"/shard-*.footprints
  [ ! -e "$1" ] || aftershock footprints import "$@" || return
  rm -f "$@"
  aftershock footprints show || return
  [ -z "${AFTERSHOCK_FOOTPRINTS_TOKEN:-}" ] ||
    AFTERSHOCK_STORE_TOKEN=$AFTERSHOCK_FOOTPRINTS_TOKEN aftershock footprints push ||
    echo "<< warning >>The store lacks the latest footprints."
}
