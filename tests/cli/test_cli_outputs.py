"""Several formats in one run, and how output files are written."""

import errno
import os
from pathlib import Path

import pytest

import aftershock
from aftershock.support.files import save


@pytest.fixture
def bell(repo):
    repo.commit({"bell.py": "def ring():\n    return 1\n"})
    return repo.write({"bell.py": "def ring():\n    return 2\n"})


def test_each_file_is_what_its_own_run_prints_and_has_no_colour(bell):
    alone = {format: bell.run("check", "--format", format).stdout for format in ("text", "json", "markdown")}
    options = ["--also", "text=out/a=b.txt", "--also", "json=r.json", "--format", "markdown", "-o", "r.md"]
    done = bell.run("check", *options, "-C", bell.path, cwd=bell.path.parent, env={"FORCE_COLOR": "1"})

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [(bell.path / name).read_text("utf-8") for name in ("out/a=b.txt", "r.json", "r.md")] == [*alone.values()]
    assert sorted(os.listdir(bell.path)) == [".git", "bell.py", "out", "r.json", "r.md"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--also json", "FORMAT=FILE"),
        ("--also xml=r.xml", "markdown"),
        ("--also json=-", "FORMAT=FILE"),
        ("--also json=bell.py/r", "Choose another --also"),
        ("--output bell.py/deep/r", "Choose another --output"),
        ("--record .", "Choose another --record"),
        ("--record -", "Give --record a file"),
        ("--also json=r --output ./r", "named twice"),
        ("--also json=r --record r", "named twice"),
        ("--config r --output r", "named twice"),
        ("--format json -o a --format text -o b", "--also FORMAT=FILE"),
    ],
)
def test_a_bad_output_is_found_before_any_work(bell, options, words):
    done = bell.run("check", *options.split())
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert words in line
    assert sorted(os.listdir(bell.path)) == [".git", "bell.py"]
    assert not (bell.path / ".git/aftershock").exists()


def test_a_replay_does_not_overwrite_its_evidence(bell):
    bell.run("check", "--record", "e")
    assert "named twice" in bell.run("replay", "e", "-o", "e").stderr
    assert bell.run("replay", "e").returncode == 0


@pytest.mark.parametrize(
    "words",
    [
        "tests --coverage",
        "tests --diff",
        "context --system-map",
        "impact ring --config",
        "graph stats --config",
        "map show",
    ],
)
def test_no_command_overwrites_a_file_that_it_reads(bell, words):
    bell.write({"given": "# kept\n"})
    done = bell.run(*words.split(), "given", "-o", "./given")
    assert (done.returncode, "named twice" in done.stderr) == (2, True)
    assert (bell.path / "given").read_text() == "# kept\n"


def test_a_draft_may_be_forced_over_the_map_that_it_read(bell):
    bell.write({"given": "# lost\nrepos:\n  repo: {}\n"})
    assert bell.run("map", "suggest", ".", "--system-map", "given", "-o", "given", "--force").returncode == 0
    assert "# lost" not in (bell.path / "given").read_text()


def test_a_link_and_the_permissions_of_its_file_are_kept(bell, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    bell.run("check", "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text().startswith("WARN")
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_stream_is_written_in_place(bell):
    assert bell.run("check", "-o", "/dev/stdout").stdout == bell.run("check").stdout != ""


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EBUSY])
def test_a_failed_write_leaves_the_old_file_and_a_mounted_one_is_written_in_place(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    (file := tmp_path / "report").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    if number == errno.ENOSPC:
        with pytest.raises(aftershock.AftershockError, match="No space"):
            save(file, b"new", "--output")
    else:
        save(file, b"new", "--output")
    assert file.read_bytes() == (b"old" if number == errno.ENOSPC else b"new")
    assert os.listdir(tmp_path) == ["report"]


@pytest.mark.parametrize("command", [("check",), ("memory", "export")])
def test_an_output_is_replaced_and_not_written_over(bell, tmp_path, command):
    (file := tmp_path / "out").write_text("old")
    with file.open() as reader:
        assert bell.run(*command, "-o", file).returncode == 0
        assert (reader.read(), file.read_text() == "old") == ("old", False)
