"""Looking after a clone's footprints, and sharing those of the whole suite by files or through the store."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aftershock import git
from aftershock.api.examination import revision_of
from aftershock.api.workspace import Progress, StrPath, opened
from aftershock.forges.events import event_of_ci
from aftershock.model.answers.footprints import FootprintsFile, FootprintsInfo
from aftershock.model.answers.memory import Outage
from aftershock.model.bits import numbers_in
from aftershock.model.errors import AftershockError
from aftershock.review import stores
from aftershock.review.snapshots.slots import FOOTPRINTS
from aftershock.review.stores.interface import Conflict, Store
from aftershock.review.stores.settings import configured_url
from aftershock.support.files import read_named, save
from aftershock.support.notices import notify
from aftershock.testing.footprints import codec, sharing
from aftershock.testing.footprints.codec import Stored
from aftershock.testing.footprints.folder import NAMES, Folder, Layer
from aftershock.testing.footprints.reading import Installed, Reading


def show_footprints(
    *,
    rev: str | None = None,
    repo: StrPath = ".",
    config: StrPath | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> FootprintsInfo:
    """What footprints there are, and how many are still good for the working tree, or for `rev`."""
    from aftershock.testing.footprints.session import installed_in

    with opened(repo, config, cache, progress) as workspace:
        folder, files = Folder(workspace.repo), []
        tree, rules = workspace.revision(rev)
        if not (layers := folder.layers()):
            return FootprintsInfo(folder=str(folder.path), files=(), unrecorded=None)
        now = revision_of(workspace, workspace.graph(tree, rules), tree, rules)
        known, recorded = {test.id for test in now.graph.tests}, set[str]()
        for layer in layers:
            with folder.guarded(layer.name):
                reading, size = Reading(layer.stored, now, rules), folder.file(layer.name).stat().st_size
                files.append(_summary(layer, size, reading, known, installed_in(workspace.repo.root)))
                recorded.update(reading.ids)
        unrecorded = len(known - recorded) if files else None
        return FootprintsInfo(folder=str(folder.path), files=tuple(files), unrecorded=unrecorded)


def export_footprints(file: StrPath, /, *, repo: StrPath = ".") -> int:
    """Write the footprints of the whole suite, or of this clone's shard, to a file. Returns how many tests it has."""
    with opened(repo, None, False, None) as workspace:
        content, stored = _whole(Folder(workspace.repo))
    save(Path(file), content, "file")
    return _count(stored)


def import_footprints(*files: StrPath, repo: StrPath = ".") -> int:
    """Replace the clone's footprints by an exported file's, or by the shards of one run. Returns how many tests.

    They may be of any revision, since each use finds what has changed. If one file is refused, nothing is changed.
    """
    if not files:
        raise AftershockError("There is no file to import. Name one, or each shard's.")
    with opened(repo, None, False, None) as workspace:
        shards = {}
        for file in map(Path, files):
            content = read_named(file, "the footprints", "Check the name.")
            shards[repr(str(file))], _ = sharing.checked(content, repr(str(file)))
        return _adopt(Folder(workspace.repo), sharing.merged(shards))


def clear_footprints(*, repo: StrPath = ".") -> int:
    """Delete the clone's footprints, and those that were set aside. Returns the bytes freed."""
    with opened(repo, None, False, None) as workspace:
        files, freed = [*map(Folder(workspace.repo).file, NAMES)], 0
        for file in (*files, *(it.with_suffix(".damaged") for it in files)):
            if file.is_file():
                freed += file.stat().st_size
                file.unlink(missing_ok=True)
        return freed


def push_footprints(*, repo: StrPath = ".") -> int:
    """Make the footprints of the whole suite those of the store. Returns how many tests they have."""
    # This only catches a mistake. What stops a merge request is its token.
    if (event := event_of_ci()) and (event.number or event.queued):
        raise AftershockError("A merge request's footprints must not judge others. Push from the default branch's job.")
    with opened(repo, None, False, None) as workspace:
        content, stored = _whole(Folder(workspace.repo))
        try:
            with _store(workspace.repo, write=True) as store:
                FOOTPRINTS.put(store, content)
        except Conflict as error:
            raise AftershockError("A prune came between, so the footprints were not stored. Push again.") from error
        return _count(stored)


def pull_footprints(*, repo: StrPath = ".") -> int | None:
    """Replace the clone's footprints by the store's. Returns how many tests they have.

    If the store is down or has none, that is a note, the answer is None, and the clone keeps its own.
    """
    with opened(repo, None, False, None) as workspace:
        try:
            with _store(workspace.repo, write=False) as store:
                content = FOOTPRINTS.get(store)
        except Outage as error:
            notify(f"No footprints were pulled. {error}")
            return None
        if content is None:
            notify(
                f"The store has no footprints of {store.repository!r}. `aftershock footprints push` puts some there."
            )
            return None
        return _adopt(Folder(workspace.repo), sharing.checked(content, "the store")[0])


def _summary(layer: Layer, size: int, reading: Reading, known: set[str], installed: Installed) -> FootprintsFile:
    stored, stale = layer.stored, {*numbers_in(reading.stale(installed))}
    states = Counter(
        "gone" if id not in known else "stale" if test.state == "whole" and place in stale else test.state
        for place, (id, test) in enumerate(zip(reading.ids, stored.tests, strict=True))
        if id
    )
    return FootprintsFile(
        name=layer.name,
        digest=layer.digest,
        commit=stored.commit,
        size=size,
        runners=tuple(sorted({it.runner for it in stored.settings})),
        seconds=sum(it.milliseconds for it in stored.tests if it.id) / 1000,
        tests=states.total(),
        good=states["whole"],
        stale=states["stale"],
        failed=states["failed"],
        partial=states["partial"],
        skipped=states["skipped"],
        gone=states["gone"],
    )


def _whole(folder: Folder) -> tuple[bytes, Stored]:
    if not (file := folder.file("whole")).exists():
        raise AftershockError("There are no footprints of the whole suite. Run `aftershock tests --all --run` first.")
    content = file.read_bytes()
    return content, sharing.checked(content, repr(str(file)))[0]


def _adopt(folder: Folder, stored: Stored) -> int:
    """If the clone has just these already, it keeps what it has recorded since."""
    file = folder.file("whole")
    if not file.is_file() or file.read_bytes() != codec.encode(stored):
        folder.save("whole", stored)
    return _count(stored)


def _count(stored: Stored) -> int:
    return sum(bool(test.id) for test in stored.tests)


@contextmanager
def _store(repo: git.Repository, *, write: bool) -> Iterator[Store]:
    if not configured_url():
        raise AftershockError("No shared store is named. Set AFTERSHOCK_STORE_URL, or use `export` and `import`.")
    with stores.locate(repo).open("footprints", write=write) as store:
        yield store
