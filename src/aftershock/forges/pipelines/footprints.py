"""The team's part in a pipeline that records footprints: one file that says how to install their project."""

from pathlib import Path
from typing import Final

from aftershock.forges.pipelines import Plan
from aftershock.forges.pipelines.template import render

_PROJECT_FILES: Final = {
    "gitlab": ".gitlab/aftershock-project.yml",
    "github": ".github/actions/aftershock-project/action.yml",
}
_FOR_LAPTOPS: Final = "For `aftershock footprints pull` on laptops, give a `trusted` token of your `aftershock serve`"
_STEPS: Final = {
    "gitlab": (
        "Keep the default branch protected, and protect the tag of the same name for no one (Settings > Repository): "
        "GitLab finds the footprints by that name, so whoever could push such a tag could replace them.",
        f"{_FOR_LAPTOPS} as the variable AFTERSHOCK_FOOTPRINTS_TOKEN, masked and protected.",
    ),
    "github": (
        "Require the status check `aftershock-tests` too. To share the default branch's run among several jobs, put "
        "their number in the repository variable AFTERSHOCK_SHARDS.",
        f"{_FOR_LAPTOPS} as the secret AFTERSHOCK_FOOTPRINTS_TOKEN of the environment `aftershock-footprints`, and "
        "allow only the default branch there (Settings > Environments). Any branch could read a repository's secret.",
    ),
}
_HINT: Final = (
    "With --footprints, the default branch records what each test runs, merge requests run only the tests that they "
    "affect, and the gate judges by what those ran."
)


def is_wanted(root: Path, forge: str, asked: bool | None) -> bool:
    """By default as before, so that an upgrade with --force keeps them."""
    return (root / _PROJECT_FILES[forge]).exists() if asked is None else asked


def add_to(plan: Plan, root: Path, forge: str, asked: bool | None) -> None:
    if not is_wanted(root, forge, asked):
        plan.notes += [_HINT] if asked is None else []
        return
    path = _PROJECT_FILES[forge]
    if not (root / path).exists():
        plan.files[path] = render(f"{forge}-project.yml")
        plan.steps.insert(0, f"Say in {path} how to install your project. Until then, the jobs that run tests fail.")
    plan.steps += _STEPS[forge]
