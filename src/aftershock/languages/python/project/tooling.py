"""Python's files, tests and runners."""

from aftershock.languages.common.project.tooling import Memoisation, Placement, Runner, Signs, Tooling, Widening

LISTS = r"""(?!(.*/)?docs?/) ((?P<folder>.*?)/)??
    ([^/]*(requirements|constraints)[^/]* | requirements/[^/]*)\.(txt|in)"""
"""Of requirements, but for those of the documentation."""

TOOLING = Tooling(
    runners={
        "pytest": Runner(nothing=("--version",), takes_paths=True),
        "unittest": Runner(),
        "django": Runner(nothing=("--version",)),
    },
    used_from=(".pyx", ".pyw", ".wsgi", ".tac"),
    not_collected="that the runner's configuration does not collect",
    browser_drivers=("selenium", "playwright", "splinter", "pyppeteer"),
    placement=Placement(folder="tests", affixes=("test_", ""), needs_affix=True),
    signs=Signs(
        selects_all=r"(.*/)?(\.?pytest\.(ini|toml) | tox\.(ini|toml) | \.python-version)",
        selects_none=r"(.*/)?( (__pycache__|\.pytest_cache)/.* | \.coverage(\.[^/]*)? )",
        serves_others="(?i:conftest)[^/]*$",
        not_shipped=r"tox\.ini | pytest\.ini",
        manifest=r"pyproject\.toml | setup\.(py|cfg) | Pipfile | [^/]*requirements.*",
        installed="site-packages",
        libraries="(site|dist)-packages",
        built=r"-checkpoint\.ipynb",
        read_by_programs=r"(requirements|constraints)[^/]*\.txt$ | (^|/)requirements/",
        auxiliary=r"(^|/)(alembic|migrations)/env\.py$ | _pb2(_grpc)?\.py$ | (^|/)(nox|fab)file\.[a-z]+$",
        entry_script=r"(setup|manage)\.py",
        named_by_folder="__init__",
        header_start=r"(async\s+)?def\s",
    ),
    widenings=(
        Widening(LISTS, is_build=True),
        Widening(
            r"""setup\.py | ((?P<folder>.*)/)?
            (pyproject\.toml | setup\.cfg | Pipfile(\.lock)? | (uv|poetry|pdm)\.lock | pylock[^/]*\.toml)""",
            is_build=True,
        ),
    ),
    included_lists=(".txt", ".in"),
    memoisation=Memoisation(
        caches=(
            rb"\n[ \t]+(global|nonlocal) ",
            # A class's decorator may hand out one instance.
            rb"\n@(?![\w.]*(?:dataclass|attr|define|final|ordering|register|mark\.))[\w.]+.*\n(class) ",
            rb"if (?:not )?(\w+\.[\w.]+)(?: is none)?:(?:.*\n){0,6}?\s*\1 ?=[^=]",
            rb"if not hasattr\((\w+),.*:(?:.*\n){0,6}?\s*\1\.\w+ ?=[^=]",
        ),
        containers=(
            rb"if not ([\w.]+):(?:.*\n){0,6}?\s*\1\.(?:append|extend|update|add)\(",
            rb" not in ([\w.]+):\n(?:.*\n){0,8}?\s+\1\[.*\] ?=[^=]",
            rb"except keyerror:\n(?:.*\n){0,8}?.*?\s([\w.]+)\[.*\] ?=[^=]",
            rb"(?:if \w+ in|=) ([\w.]+)(?::|\.get\(.*)\n(?:.*\n){0,12}?.*?\s\1\[.*\] ?=[^=]",
        ),
        closures=(rb"(lambda)\b",),
        field=rb"self\.\w+",
        property=rb"@(?!.*class).*(property|reify)",
        initialiser="__init__",
        forks=("multiprocessing", "concurrent.futures.ProcessPool", "concurrent.futures.process", "os.fork", "joblib"),
        shared_name=r"(?i)(set_?up|tear_?down)_?(class|module|testdata)",
        shared_header=rb"""(?s)((?!def ).)*?(\bscope\s*=\s*(?!\s|["']function)|\*\*)""",
    ),
    comment="#",
    always_loaded="conftest.py",
    snapshot_owners=(".py",),
    package_file="__init__.py",
    program_file="__main__.py",
    special_suffixes=("__",),
    parameters_start="[",
)
