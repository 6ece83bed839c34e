"""Whatever happens to the cache or to a run, the answer is right, and so is the next one."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from cached_shop import CHECK, Shop, stored

import aftershock

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, capabilities and resource limits")


@pytest.fixture
def shop(repo, caplog):
    return Shop(repo, caplog)


def run_after(shop, preparation, **options):
    """The command line, in a process that first runs some Python."""
    program = (
        f"import os, resource, signal, sys\n{preparation}\nfrom aftershock.interfaces.cli import main\nsys.exit(main())"
    )
    command = [sys.executable, "-B", "-c", program, *CHECK]
    return subprocess.run(command, cwd=shop.repo.path, capture_output=True, text=True, **options)


def assert_right_with_one_note(shop, done, words):
    assert done.stdout == shop.expected()
    (note,) = done.stderr.splitlines()
    assert note.startswith("aftershock: note: ")
    assert words in note


# Damage


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut in the header": lambda content: content[:5],
    "cut in half": lambda content: content[: len(content) // 2],
    "last byte lost": lambda content: content[:-1],
    "zeroed by a power cut": lambda content: bytes(len(content)),
    "other content": lambda content: b"<html>502 Bad Gateway</html>",
    "a bit in the header": lambda content: flipped(content, 0),
    "a bit in the head": lambda content: flipped(content, 20),
    "a bit in the body": lambda content: flipped(content, len(content) - 9),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt_with_one_notice(shop, damage):
    shop.check()
    aftershock.export_graph(repo=shop.repo.path)
    for file in stored(shop.cache):
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert shop.check().notices == ["Part of the cache could not be read, and is being rebuilt."]
    assert shop.check().is_warm


@pytest.mark.parametrize("suffix", [".facts", ".linked"])
def test_a_name_changed_inside_a_file_is_not_believed(shop, suffix):
    shop.check()
    for file in stored(shop.cache, suffix):
        file.write_bytes(file.read_bytes().replace(b"rate", b"rake"))
    assert len(shop.check().notices) == 1
    assert shop.check().is_warm


@pytest.mark.parametrize("suffix", [".facts", ".linked"])
def test_missing_files_are_made_again(shop, suffix):
    shop.check()
    for file in stored(shop.cache, suffix):
        file.unlink()
    assert shop.check().notices == []
    assert shop.check().is_warm


@pytest.mark.parametrize("pattern", ["python/__init__.py", "*/*/library.txt"])
def test_another_version_of_the_analysis_is_never_read(shop, tmp_path, pattern):
    other = shutil.copytree(Path(aftershock.__file__).parent, tmp_path / "other/aftershock")
    with min((other / "languages").glob(pattern)).open("a") as file:
        file.write("# changed\n")
    on_path = {"PYTHONPATH": str(other.parent)}
    assert shop.repo.run(*CHECK, env=on_path).stderr == ""
    first = shop.check()
    assert first.notices == ["The cache is from another version of aftershock, and is being rebuilt."]
    assert first.parsed == shop.FILES + 1
    assert shop.check().is_warm
    assert shop.repo.run(*CHECK, env=on_path).stderr == "", "two versions in daily use leave each other's files"


# Folders that cannot be written


def without_root_privileges():
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


@linux_only
@pytest.mark.parametrize("is_filled", [False, True])
def test_a_read_only_folder_gives_the_answer_and_one_note(shop, is_filled):
    shop.cache.mkdir(parents=True)
    if is_filled:
        shop.check()
    shop.edit()
    before = stored(shop.cache)
    folders = [shop.cache, *shop.cache.iterdir()]
    for folder in folders:
        folder.chmod(0o555)
    try:
        probe = subprocess.run(["touch", shop.cache / "probe"], preexec_fn=without_root_privileges, capture_output=True)
        if probe.returncode == 0:
            pytest.skip("this user can write anywhere")
        done = run_after(shop, "", preexec_fn=without_root_privileges)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert_right_with_one_note(shop, done, "cannot be written (Permission denied)")
    assert stored(shop.cache) == before
    assert shop.check().notices == []


@linux_only
@pytest.mark.parametrize("room", [0, 700])
def test_a_folder_that_fills_up_gives_the_answer_and_one_note(shop, room):
    done = run_after(shop, f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))")
    assert_right_with_one_note(shop, done, "cannot be written")
    assert stored(shop.cache) == []
    assert shop.check().notices == []


@pytest.mark.parametrize("name", ["file", "file/below", "dangling"])
def test_a_cache_folder_that_is_no_folder_gives_the_answer_and_one_note(shop, tmp_path, monkeypatch, name):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "dangling").symlink_to(tmp_path / "unmounted/cache")
    monkeypatch.setenv("AFTERSHOCK_CACHE_DIR", str(tmp_path / name))
    (notice,) = shop.check().notices
    assert "cannot be written" in notice
    assert (tmp_path / "file").read_text() == "mine"


# Runs that are stopped


def at_rename(number, name):
    return f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
renames = []
def hook(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(".partial"):
        renames.append(arguments)
        if len(renames) == {number}:
            signal.raise_signal(signal.{name})
sys.addaudithook(hook)
"""


@linux_only
@pytest.mark.parametrize("number", [1, 2])
def test_kill_9_before_a_file_is_in_place_leaves_the_next_run_right(shop, number):
    assert run_after(shop, at_rename(number, "SIGKILL")).returncode == -signal.SIGKILL
    assert shop.check().notices == []
    assert shop.check().is_warm


@linux_only
def test_death_in_the_middle_of_a_write_leaves_the_next_run_right(shop):
    limits = "resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700)); resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    done = run_after(shop, f"signal.signal(signal.SIGXFSZ, signal.SIG_DFL); {limits}")
    assert done.returncode == -signal.SIGXFSZ
    (half,) = stored(shop.cache)
    assert half.stat().st_size == 700
    assert shop.check().notices == []
    os.utime(half, (0, 0))
    shop.edit().check()
    assert not half.exists()


@linux_only
def test_ctrl_c_during_a_write_exits_quietly_and_leaves_no_litter(shop):
    done = run_after(shop, at_rename(2, "SIGINT"))
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")
    assert stored(shop.cache, ".partial") == []
    assert shop.check().notices == []


@pytest.fixture
def large(shop):
    """Enough to parse that workers are started."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("workers need two cores")
    padding = f"# {'x' * 100}\n" * 100
    files = {f"bulk/m{n}.py": f"from shop.tax import rate\n{padding}def f{n}():\n    rate()\n" for n in range(300)}
    shop.repo.commit(files)
    return shop.edit()


def workers_of(parent):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = int((process / "stat").read_bytes().rpartition(b")")[2].split()[1]) == parent
            if is_child and (process / "exe").resolve(strict=True) == Path(sys.executable).resolve():
                found.append(int(process.name))
    return found


def run_with_workers(shop, act):
    """Run a check, and call `act` with it and its workers as soon as it has some."""
    command = [sys.executable, "-m", "aftershock", *CHECK]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(command, cwd=shop.repo.path, **options) as process, ThreadPoolExecutor() as pool:
        output = pool.submit(process.communicate)
        # Seen twice, because git too is a copy of Python for an instant as it starts.
        seen = set()
        while not (workers := seen & (seen := set(workers_of(process.pid)))):
            if output.done():
                pytest.skip("no workers were started: this container allows one core")
            time.sleep(0.02)
        act(process, workers)
        return subprocess.CompletedProcess(command, process.wait(), *output.result()), workers


@pytest.mark.heavy
@linux_only
def test_the_work_of_killed_workers_is_done_again(large):
    def kill(_, workers):
        for worker in workers:
            os.kill(worker, signal.SIGKILL)

    done, _ = run_with_workers(large, kill)
    assert (done.stdout, done.stderr) == (large.expected(), "")
    assert large.check().is_warm


@pytest.mark.heavy
@linux_only
def test_ctrl_c_while_parsing_stops_the_workers_too(large):
    done, workers = run_with_workers(large, lambda process, _: os.killpg(process.pid, signal.SIGINT))
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")
    assert [worker for worker in workers if Path(f"/proc/{worker}/exe").exists()] == []
    assert large.check().notices == []


@linux_only
@pytest.mark.parametrize("after", [0, 0.005], ids=["at once", "at work"])
def test_the_work_of_killed_copies_of_the_linker_is_done_again(shop, tmp_path, after):
    test = "from shop.cart import Cart\n\ndef test_total():\n    Cart().total()\n"
    shop.repo.commit({f"tests/test_{number}.py": test for number in range(120)})
    death = f"signal.setitimer(signal.ITIMER_VIRTUAL, {after})" if after else "signal.raise_signal(signal.SIGKILL)"
    mark = f"os.makedirs({str(tmp_path / 'forked')!r}, exist_ok=True)"
    done = run_after(shop.edit(), f"os.register_at_fork(after_in_child=lambda: {death}, before=lambda: {mark})")
    assert (done.stdout, done.stderr) == (shop.expected(), "")
    if not (tmp_path / "forked").exists():
        pytest.skip("the linker made no copies: they need two cores")


def test_a_copy_of_the_linker_needs_no_file_that_only_the_original_can_read(shop, monkeypatch):
    """Or it would end at once, and the original would do all the work, in silence."""
    shared = []

    def as_a_copy(work, paths, processes):
        shared.extend(paths)
        with monkeypatch.context() as patch:
            patch.setattr(os, "getpid", lambda: -1)
            return {path: work(path) for path in paths}

    tests = {
        "tests/test_N.py": "def test_total():\n    assert True\n",
        "web/N.test.js": "test('total', () => {});\n",
        "pN/p_test.go": 'package p\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {}\n',
        "src/test/java/TN.java": "class TN { @Test void total() {} }\n",
    }
    files = {path.replace("N", str(n)): text.replace("N", str(n)) for path, text in tests.items() for n in range(20)}
    shop.repo.commit(files | {"go.mod": "module shop\n", "pom.xml": "<project/>", "package.json": "{}"})
    monkeypatch.setattr("aftershock.index.forks.spread", as_a_copy)
    aftershock.graph_stats(repo=shop.repo.path, cache=False)
    assert files.keys() <= {*shared}


def test_facts_that_are_evicted_during_a_run_are_parsed_again(shop):
    """Facts are not held once they are stored, so the copies of the linker find none, and must not ask git."""
    test = "from shop.cart import Cart\n\ndef test_N():\n    Cart().total()\n"
    shop.repo.commit({f"tests/test_{number}.py": test.replace("N", str(number)) for number in range(120)})
    evict = f"[file.unlink() for file in __import__('pathlib').Path({str(shop.cache)!r}).rglob('*.facts')]"
    done = run_after(shop.edit(), f"os.register_at_fork(before=lambda: {evict})")
    assert (done.stdout, done.stderr) == (shop.expected(), "")


def test_eight_runs_at_once_agree(shop):
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: shop.repo.run(*CHECK), range(8)))
    assert {(done.stdout, done.stderr) for done in runs} == {(shop.expected(), "")}
    assert len(stored(shop.cache, ".linked")) == 1
    assert stored(shop.cache, ".partial") == []
    assert shop.check().notices == []
