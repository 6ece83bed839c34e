record_shard() { # the shard $1 of the whole suite, into the file $2. A run that records nothing leaves none.
  before=$(cksum 2>/dev/null <"$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints") || true
  status=0
  aftershock tests --all --shard "$1" --run || status=$?
  after=$(cksum 2>/dev/null <"$AFTERSHOCK_FOOTPRINTS_DIR/whole.footprints") || true
  [ -z "$after" ] || [ "$after" = "$before" ] || aftershock footprints export "$2"
  return "$status"
}
