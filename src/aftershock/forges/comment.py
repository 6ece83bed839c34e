"""Keep one comment and one label on a merge request, whatever fails and however runs overlap.

Neither forge has a conditional write. So each write is preceded by a look at the merge request, a retry by another,
and a new comment is followed by a look for its duplicates.

The forge knows which head and target are current. Two runs on one head differ only in the target's tip, so a comment
ends with a stamp of the tip that it judged, once that is ahead of the branch.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Final, Literal

from aftershock.forges.address import Address
from aftershock.forges.merge_request import is_overtaken
from aftershock.forges.rest import FORGES, explained
from aftershock.forges.rest.forge import Comment, Forge, State
from aftershock.git import Repository
from aftershock.model.answers.publishing import MergeRequest, Published
from aftershock.model.answers.report import Report
from aftershock.render.report import markdown
from aftershock.support.web import WebError

MARKER: Final = "<!-- aftershock:report -->"
_LABEL_SCOPE: Final = "blast-radius::"
_STAMP: Final = re.compile(r"^<!-- aftershock:judged ([0-9a-f]+) against ([0-9a-f]+) -->\s*\Z", re.MULTILINE)


class _Outdated(Exception):
    """The merge request has another head or target by now, or a later report."""


class _AlreadyThere(Exception):
    """The write that seemed to fail took effect, or another run has made the comment."""


def post(report: Report, request: MergeRequest, address: Address, repo: Repository, *, dry_run: bool) -> Published:
    with address.client() as client:
        forge = FORGES[address.forge](client, address, request.number or 0, dry_run=dry_run)
        return _Posting(forge, report, request, repo).run()


class _Posting:
    def __init__(self, forge: Forge, report: Report, request: MergeRequest, repo: Repository) -> None:
        self._forge, self._report = forge, report
        self._source, self._target = request.source or report.head, request.target
        tip = request.target and request.base
        is_ahead = tip and repo.merge_base(tip, self._source) != tip
        self._stamp = f"\n<!-- aftershock:judged {self._source} against {tip} -->" if is_ahead else ""
        self._is_overtaken = cache(partial(is_overtaken, repo, request))
        self._state = State(head=self._source, target="", base=None, author=None, labels=(), url="")
        self._ours: list[Comment] = []
        self._problems: list[str] = []

    def run(self) -> Published:
        room = self._forge.MOST_CHARACTERS - len(MARKER) - 1 - len(self._stamp)
        body = f"{MARKER}\n{markdown.fitted(self._report, room)}{self._stamp}"
        comment: Literal["created", "updated", "unchanged", "outdated", "failed"] = "failed"
        label = ""
        try:
            if self._may_post() or self._forge.dry_run:
                with self._reported("The report was not posted."):
                    comment = self._comment(body)
                with self._reported("The label was not set."):
                    label = self._label(self._report.label)
        except _Outdated:
            comment = "outdated" if comment == "failed" else comment
        shown = self._state.url and self._ours and comment not in ("outdated", "failed")
        return Published(
            comment=comment,
            url=f"{self._state.url}{self._forge.ANCHOR}{self._ours[-1].id}" if shown else "",
            label=label,
            author=self._state.author,
            problems=tuple(self._problems),
            writes=tuple(self._forge.writes),
        )

    def _may_post(self) -> bool:
        if not self._forge.address.token:
            self._problems.append(f"Nothing was posted, since there is no token. {self._forge.PERMISSION}")
            return False
        with self._reported("Nothing was posted."):
            self._require_current()
            return True
        return False

    def _comment(self, body: str) -> Literal["created", "updated", "unchanged"]:
        if not self._ours:
            self._create(body)
            return "created"
        outcome = self._update(body)
        if self._ours[1:]:
            self._remove_duplicates()
        return outcome

    def _update(self, body: str) -> Literal["created", "updated", "unchanged"]:
        if _has_body(self._ours[-1], body):
            return "unchanged"
        try:
            self._forge.edit(self._ours[-1].id, body, self._require_current)
        except WebError as error:
            # It was deleted meanwhile, or the token may create comments but not edit them, as Duo's.
            if error.status not in (403, 404) or error.limited:
                raise
            self._require_current()
            self._create(body)
            return "created"
        return "updated"

    def _create(self, body: str) -> None:
        known = {comment.id for comment in self._ours}

        def unless_there() -> None:
            self._require_current()
            if any(comment.id not in known for comment in self._ours):
                raise _AlreadyThere

        try:
            self._forge.create(body, unless_there)
        except _AlreadyThere:
            if not _has_body(self._ours[-1], body):
                self._forge.edit(self._ours[-1].id, body, self._require_current)
        else:
            if not self._forge.dry_run:
                self._withdraw_if_overtaken(body, known)
        if not known and self._ours[1:]:
            self._remove_duplicates()

    def _withdraw_if_overtaken(self, body: str, known: set[int]) -> None:
        """A later run may have made its comment while ours was on the way."""
        with suppress(WebError):
            try:
                self._require_current()
            except _Outdated:
                new = [comment for comment in self._ours if comment.id not in known]
                if new[1:] and (own := next((comment for comment in new if _has_body(comment, body)), None)):
                    self._forge.delete(own.id)
                    raise

    def _remove_duplicates(self) -> None:
        """Two runs at once, or a write that landed after its retry, leave two. Every run keeps the newest."""
        with suppress(WebError):
            self._require_current()
            for duplicate in self._ours[:-1]:
                self._forge.delete(duplicate.id)

    def _label(self, label: str) -> str:
        others = [it for it in self._state.labels if it.lower().startswith(_LABEL_SCOPE) and it.lower() != label]
        if others or label not in map(str.lower, self._state.labels):
            if self._forge.writes and not self._forge.dry_run:  # which may have taken long
                self._require_current()
            self._forge.relabel(label, others, self._require_current)
        return label

    def _find_ours(self) -> None:
        marked = (comment for comment in self._forge.comments() if comment.body.startswith(MARKER))
        self._ours = sorted(set(filter(self._forge.is_ours, marked)), key=lambda comment: comment.id)

    def _require_current(self) -> None:
        self._find_ours()
        stamps = filter(None, (_STAMP.search(comment.body) for comment in self._ours))
        has_successor = any(stamp[1] == self._source and self._is_overtaken(stamp[2]) for stamp in stamps)
        state = self._state = self._forge.state()  # last, so that little time passes before the write
        is_retargeted = self._target and state.target and state.target != self._target
        if has_successor or is_retargeted or (state.head and state.head != self._source):
            raise _Outdated

    @contextmanager
    def _reported(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except WebError as error:
            self._problems.append(f"{consequence} {explained(error, self._forge.address)}")


def _has_body(comment: Comment, body: str) -> bool:
    return comment.body.replace("\r\n", "\n").strip() == body.strip()
