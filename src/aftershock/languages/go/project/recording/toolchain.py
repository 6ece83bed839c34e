"""What files and variables tell of the Go that would run: its version and its settings."""

import os
import re
import shutil
import sys
from pathlib import Path


def installed() -> str:
    """Such as "1.24.2"; "unknown" behind a version manager's shim, and "" if there is no Go."""
    if not (program := shutil.which("go")):
        return ""
    home = Path(os.environ.get("GOROOT") or Path(program).resolve().parent.parent)
    found = re.match(r"go(\S+)", text_of(home / "VERSION"))
    return found[1] if found else "unknown"


def fetched(module: Path) -> str:
    """The newer version that the module makes Go switch to, or ""."""
    wanted = re.findall(r"(?m)^(?:go[ \t]+|toolchain[ \t]+go)(\d\S*)", text_of(module / "go.mod"))
    newest = max(wanted, key=numbers, default="")
    return newest if numbers(newest) > numbers(installed()) and setting("GOTOOLCHAIN") != "local" else ""


def numbers(version: str) -> list[int]:
    return [int(it) for it in re.findall(r"\d+", version)]


def setting(name: str) -> str:
    """From the environment, or else from the file that `go env -w` writes."""
    usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("APPDATA", "")}.get(sys.platform)
    settings = os.path.expanduser(usual or os.environ.get("XDG_CONFIG_HOME") or "~/.config")
    written = re.search(rf"(?m)^{name}=(.*)", text_of(Path(os.environ.get("GOENV") or f"{settings}/go/env")))
    return os.environ.get(name) or (written[1].strip() if written else "")


def text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
