"""After any edits and under any policy, a replay is the check, byte for byte. `WARM_SEEDS` chooses the histories."""

import pytest
from test_warm_equals_cold import SEEDS, History

import aftershock
from aftershock import git, render
from aftershock.api.workspace import opened
from aftershock.gate.evidence.codec import read


def random_policy(random):
    edges = random.sample(["calls", "references", "extends", "imports"], random.randint(1, 4))
    return f"hops = {random.randint(0, 6)}\nedges = {edges}\nfail_near_gaps = {random.randint(1, 5)}\n"


def in_every_format(report):
    return [aftershock.dumps(report, format=format) for format in render.formats(aftershock.Report)]


@pytest.mark.heavy
@pytest.mark.parametrize("seed", SEEDS)
def test_a_replay_equals_the_check_after_each_edit(repo, seed, tmp_path):
    history, file, config = History(repo, seed), tmp_path / "evidence", tmp_path / "policy.toml"
    reached = 0
    for _ in range(8):
        story = history.step()
        options = {"repo": repo.path, "base": history.random.choice(["HEAD", "main", "side"])}
        report = aftershock.check(**options, record=file, hops=history.random.randint(0, 3))
        assert in_every_format(aftershock.replay(file)) == in_every_format(report), story

        config.write_text(random_policy(history.random))
        other = aftershock.check(**options, config=config)
        assert aftershock.replay(file, config=config) == other, story
        reached += len(other.radius)

        with opened(repo.path, None, True, None) as workspace, file.open("rb") as stream:
            ends = git.compare(workspace.repo, base=options["base"], head=None, staged=False, patch=None)
            inputs = read(stream).inputs
            assert inputs.graph.files == workspace.compare(ends.base, ends.head, inputs.policy)[0].files, story
    assert reached
