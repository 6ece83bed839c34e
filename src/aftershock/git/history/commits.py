"""Which files each commit edited, and who made it, as `.mailmap` has it. Files are followed through renames."""

import re
from collections.abc import Iterator

from aftershock.git.command import decode, encode, records
from aftershock.git.history.trouble import tells_of_a_fix
from aftershock.git.repository import Repository
from aftershock.model.answers.memory import Edit


def edits(repo: Repository, tip: str, most: int) -> list[Edit]:
    """The last commits up to `tip`, newest first. A merge is none: the commits that it brought in are."""
    listed = repo.log(("%H", "%aE", "%s"), "--no-merges", "--date-order", f"--max-count={most}", tip)
    commits = {id: (author, subject) for id, author, subject in listed}
    # The end of a shallow clone seems to add every file.
    options = ["--stdin", "-r", "-z", "-M", "--name-status", *([] if repo.shallow else ["--root"])]
    listing = repo.git.output("diff-tree", *options, stdin=encode("".join(f"{id}\n" for id in commits)))

    later_names: dict[str, str] = {}
    found = []
    for id, files in _by_commit(records(listing)):
        paths = [later_names.get(names[-1], names[-1]) for status, names in files if status != "R100"]
        later_names |= {names[0]: later_names.get(names[1], names[1]) for _, names in files if len(names) == 2}
        author, subject = commits[id]
        found.append(Edit(author.casefold(), tells_of_a_fix(subject), tuple(sorted(set(paths)))))
    return found


def _by_commit(fields: list[str]) -> Iterator[tuple[str, list[tuple[str, list[str]]]]]:
    at = 0
    while at < len(fields):
        id, files = fields[at], []
        at += 1
        while at < len(fields) and (status := fields[at])[0].isupper():  # an id is in lower case
            width = 2 if status[0] == "R" else 1
            files.append((status, fields[at + 1 : at + 1 + width]))
            at += 1 + width
        yield id, files


def mapped_author(repo: Repository, typed: str) -> str:
    """An address, or a name with one, as the name that `.mailmap` gives it. A login stays as it is."""
    contact = re.fullmatch(r"(?:([^<>\n\0]*)<([^<>\s\0]+)>|([^<>\s\0@]+@[^<>\s\0]+))", typed.strip())
    if not contact:
        return typed
    asked = f"{contact[1] or ''}<{contact[2] or contact[3]}>\n"
    name, _, address = decode(repo.git.output("check-mailmap", "--stdin", stdin=encode(asked))).rpartition("<")
    return name.strip() or address.strip().removesuffix(">")
