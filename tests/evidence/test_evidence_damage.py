"""A file that cannot be trusted is refused, with the reason."""

import gzip

import pytest
from evidence_files import close, close_with_digests, opened, refusal, wrap

import aftershock
from aftershock.gate.evidence import envelope
from aftershock.support import compression


def complaint(file, content=None):
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(aftershock.AftershockError) as caught:
        aftershock.replay(file)
    return str(caught.value).removeprefix(repr(str(file)))


def test_each_kind_is_exit_2_and_says_which(shop, record):
    _, file = record()
    whole = file.read_bytes()
    for content, words in [
        (whole[:-9], "is truncated"),
        (whole + b"\n", "has been altered"),
        (whole.replace(b'"version":1', b'"version":2'), "is too new"),
        (b'{"schema": 1}\n', "is not evidence"),
    ]:
        file.write_bytes(content)
        assert words in refusal(shop.run("replay", file))
    assert "No such file" in refusal(shop.run("replay", "absent"))


def test_a_cut_at_any_byte_is_called_truncated(record):
    _, file = record()
    whole = file.read_bytes()
    assert [end for end in range(len(whole)) if "is truncated" not in complaint(file, whole[:end])] == []


def test_a_change_to_any_byte_is_called_altered(record):
    _, file = record()
    whole = file.read_bytes()
    for place, byte in enumerate(whole):
        assert "been altered" in complaint(file, whole[:place] + bytes([byte ^ 1]) + whole[place + 1 :]), place


@pytest.mark.parametrize("part", ["inputs", "graph", "last file"])
def test_an_edit_under_a_new_checksum_does_not_match_its_digest(record, part):
    _, file = record()
    outcome, inputs, files = opened(file)
    if part == "inputs":
        inputs["change"]["broken"] = []
    elif part == "graph":
        files[1]["role"] = "test"
    else:
        files.pop()
    close(file, outcome, inputs, files)
    assert "digest" in complaint(file)


@pytest.mark.parametrize(
    ("table", "column", "value"),
    [("edges", "target", 999), ("edges", "target", -1), ("edges", "kind", "eats"), ("definitions", "parent", 0)],
)
def test_a_graph_that_makes_no_sense_is_refused(record, table, column, value):
    _, file = record()
    outcome, inputs, files = opened(file)
    files[1][table][column][0] = value
    close_with_digests(file, outcome, inputs, files)
    assert "has been altered" in complaint(file)


def test_a_graph_that_lacks_a_file_is_refused(record):
    _, file = record()
    outcome, inputs, files = opened(file)
    close_with_digests(file, outcome, inputs, [entry for entry in files if entry["path"] != "shop/tax.py"])
    assert "do not fit together" in complaint(file)


@pytest.mark.parametrize("news", ["section", "policy key"])
def test_what_only_a_later_release_understands_is_too_new(record, news):
    _, file = record()
    outcome, inputs, files = opened(file)
    if news == "section":
        inputs |= {"requires": ["systems"], "systems": {}}
    else:
        inputs["policy"]["rules"]["later"] = 1
    close_with_digests(file, outcome, inputs | {"engine": "99.0.0"}, files)
    assert "is too new: aftershock 99.0.0" in complaint(file)


def test_a_file_that_unpacks_to_far_too_much_is_not_unpacked(tmp_path):
    wrap(tmp_path / "large", gzip.compress(bytes(2**25 + 1), 1))
    assert "unpacks to more than" in complaint(tmp_path / "large")


def test_our_own_file_is_never_taken_for_such_a_one(record, monkeypatch):
    monkeypatch.setattr(envelope, "_GZIP", envelope._GZIP._replace(always_allowed=0))
    monkeypatch.setattr(compression, "_MOST_RATIO", 2)
    report, file = record()
    assert aftershock.replay(file) == report


@pytest.mark.parametrize(
    "packed", [b"plain", *map(gzip.compress, [b"", b"\xff\n", b'{"a":' + b"[" * 100_000])], ids=range(4)
)
def test_other_content_under_a_right_checksum_is_refused(tmp_path, packed):
    wrap(tmp_path / "other", packed)
    assert "has been altered" in complaint(tmp_path / "other")
