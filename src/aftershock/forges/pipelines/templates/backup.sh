push_memory() { # from the folder $1, unless another run has pushed a copy meanwhile
  blob=$(git hash-object -w --stdin <"$1/memory.jsonl") &&
    tree=$(printf '100644 blob %s\tmemory.jsonl\n' "$blob" | git mktree) &&
    copy=$(git -c user.name=aftershock -c user.email=aftershock@localhost commit-tree -m "Keep memory" "$tree") &&
    git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 push --quiet --no-verify --force-with-lease="refs/aftershock/memory:$(cat "$1/replaces")" \
      origin "$copy:refs/aftershock/memory"
}
