"""The folders that hold sample code, which stands beside a product and is no part of it.

The name of a folder is only a hint, so each caller asks for the kinds that it can afford to be wrong about.
"""

import re
from enum import StrEnum
from functools import lru_cache


class Sample(StrEnum):
    """Each with the names of its folders, which may also stand between underscores."""

    EXAMPLES = "examples"
    DEMOS = "example|samples?|demos?"  # may also be the product, or the application that its tests use
    BENCHMARKS = "benchmarks"
    BENCHMARK = "benchmark"  # may also be a part of the product
    DOCS = "docs?"
    FIXTURES = "fixtures|testdata|templates?"
    SNIPPETS = "fixture|test_data|tests?/data|snippets?"  # may also hold tests that are run
    VENDORED = "vendor(ed)?"


PROGRAMS = (Sample.EXAMPLES, Sample.DEMOS, Sample.BENCHMARKS, Sample.BENCHMARK)
"""The kinds that are programs of their own, which use the product."""


@lru_cache(maxsize=4096)
def is_sample(path: str, *kinds: Sample) -> bool:
    """Whether a path lies below a folder of one of these kinds."""
    return bool(re.search(rf"(^|/)_*({'|'.join(kinds)})_*/", path))
