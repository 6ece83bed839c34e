"""The files that put the gate into a forge's CI. They are planned first, and then written all or none."""

from dataclasses import dataclass, field
from pathlib import Path

from aftershock.model.errors import AftershockError
from aftershock.support.files import ensure_writable, save


@dataclass
class Plan:
    files: dict[str, str] = field(default_factory=dict)
    """Files that are wholly ours, by their path from the root."""
    edits: dict[str, str] = field(default_factory=dict)
    """The new text of the team's own files, which keeps all that they said."""
    notes: list[str] = field(default_factory=list)
    """What was decided for the team, and why."""
    steps: list[str] = field(default_factory=list)
    """What only the team can do."""

    def write(self, root: Path, force: bool) -> dict[str, str]:
        """What became of each file. If one is in the way, none is written."""
        contents = {path: text.encode() for path, text in (self.files | self.edits).items()}
        states = {}
        for path, content in contents.items():
            file = root / path
            if not file.resolve().is_relative_to(root):
                raise AftershockError(f"{path} is a link that leads out of the repository. Remove the link.")
            if not file.exists():
                states[path] = "created"
            elif not file.is_file():
                raise AftershockError(f"{path} is not a file, so nothing was written. Move it away.")
            elif file.read_bytes().replace(b"\r\n", b"\n") == content.replace(b"\r\n", b"\n"):
                states[path] = "unchanged"
            elif path in self.edits:
                states[path] = "extended"
            elif force:
                states[path] = "replaced"
            else:
                raise AftershockError(f"{path} exists and differs, so nothing was written. Pass --force to replace it.")
        due = [path for path in contents if states[path] != "unchanged"]
        for path in due:
            ensure_writable(root / path, "repository")
        for path in due:
            save(root / path, contents[path], "repository")
        return states
