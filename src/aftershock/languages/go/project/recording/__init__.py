"""Footprints of `go test`, from Go's own coverage."""
