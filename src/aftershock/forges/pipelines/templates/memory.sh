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
