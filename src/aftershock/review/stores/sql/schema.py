"""The tables of a store. Every later release must open what this one wrote.

So a released step is never edited: a change is a new step at the end. Steps are written in the SQL that SQLite,
PostgreSQL and D1 share, but for `{clustered}`, which a database may fill in to keep a table in its key's order.
"""

from typing import Final

_FIRST: Final = (
    """CREATE TABLE migrations (
    version INTEGER NOT NULL PRIMARY KEY  -- one row for each step that has been applied
)""",
    """CREATE TABLE nodes (
    repository TEXT NOT NULL,  -- several may share a store, and no query crosses from one to another
    id TEXT NOT NULL,          -- the type, a colon, and 12 hex digits of the SHA-256 of "type:key"
    type TEXT NOT NULL,        -- FILE, REVIEW, FINDING, RULE or AUTHOR
    key TEXT NOT NULL,         -- kept whole, so that two keys with one id are noticed
    data TEXT NOT NULL,        -- a JSON object
    revision BIGINT NOT NULL,  -- rises by one with each write, so that a writer notices another
    updated BIGINT NOT NULL,   -- milliseconds since 1970
    PRIMARY KEY (repository, id)
){clustered}""",
    """CREATE TABLE edges (
    repository TEXT NOT NULL,
    source TEXT NOT NULL,      -- an edge's id is the SHA-256 of these three, so it is not stored
    relation TEXT NOT NULL,    -- IMPORTS, FOUND_IN, VIOLATES, PRODUCED, TOUCHED or AUTHORED
    target TEXT NOT NULL,
    weight BIGINT NOT NULL,    -- a bounded walk follows the heaviest first
    PRIMARY KEY (repository, source, relation, target),
    FOREIGN KEY (repository, source) REFERENCES nodes (repository, id) ON DELETE CASCADE,
    FOREIGN KEY (repository, target) REFERENCES nodes (repository, id) ON DELETE CASCADE
){clustered}""",
    "CREATE INDEX edges_by_target ON edges (repository, target, relation, weight DESC)",
    """CREATE TABLE observations (
    repository TEXT NOT NULL,
    node TEXT NOT NULL,
    source TEXT NOT NULL,      -- who says so
    kind TEXT NOT NULL,
    content TEXT NOT NULL,     -- one line of at most 500 characters, never updated
    created BIGINT NOT NULL,   -- milliseconds since 1970
    PRIMARY KEY (repository, node, source, content),
    FOREIGN KEY (repository, node) REFERENCES nodes (repository, id) ON DELETE CASCADE
){clustered}""",
)

_SNAPSHOTS: Final = (
    """CREATE TABLE snapshots (
    repository TEXT NOT NULL,
    id TEXT NOT NULL,           -- a SHA-256, the same for two runs that gave the same result
    pr BIGINT NOT NULL,         -- 0 for none
    commit_id TEXT NOT NULL,    -- the commit that was checked, or that the uncommitted work lay on
    uncommitted TEXT NOT NULL,  -- empty, or what was checked in the commit's place, such as "working tree"
    evidence TEXT NOT NULL,     -- as in the report
    verdict TEXT NOT NULL,
    risk BIGINT NOT NULL,       -- in tenths
    result TEXT NOT NULL,       -- the artifact with the report, the hypotheses and the facts
    recording TEXT NOT NULL,    -- the artifact that is the evidence file
    created BIGINT NOT NULL,    -- of the latest such run, in milliseconds since 1970
    PRIMARY KEY (repository, id)
){clustered}""",
    "CREATE INDEX snapshots_by_age ON snapshots (repository, created, id)",
    "CREATE INDEX snapshots_by_pr ON snapshots (repository, pr, created)",
    "CREATE INDEX snapshots_by_commit ON snapshots (repository, commit_id)",
    "CREATE INDEX snapshots_by_evidence ON snapshots (repository, evidence)",
    "CREATE INDEX snapshots_by_result ON snapshots (repository, result)",
    "CREATE INDEX snapshots_by_recording ON snapshots (repository, recording)",
    """CREATE TABLE artifacts (
    repository TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    outside BIGINT NOT NULL,   -- 1 if it went to a folder or a bucket
    claims BIGINT NOT NULL,    -- how many who stored it have yet to store their snapshot
    claimed BIGINT NOT NULL,   -- when the last of them began
    removing BIGINT NOT NULL,  -- 0, or when its removal began
    PRIMARY KEY (repository, sha256)
){clustered}""",
    """CREATE TABLE chunks (
    repository TEXT NOT NULL,
    sha256 TEXT NOT NULL,      -- of an artifact that is kept in the database
    part BIGINT NOT NULL,      -- from 0 up
    data TEXT NOT NULL,        -- base64
    PRIMARY KEY (repository, sha256, part)
)""",
)

STEPS: Final[list[tuple[str, ...]]] = [_FIRST, _SNAPSHOTS]
"""The statements that lead to each version, from 1 up."""
