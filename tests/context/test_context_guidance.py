"""Guidance comes from the base commit, within its limits, and whatever is missing is named."""

import pytest

import aftershock
from aftershock.model.system import MAP_FILES


def guidance_of(repo, source="base"):
    found = aftershock.review_context(repo=repo.path, base="HEAD", guidance=source).guidance
    return {file.path: file.text for file in found.files}, {it.path: it.message for it in found.limitations}


def test_a_change_cannot_write_its_own_guidance(repo):
    base = repo.commit({"AGENTS.md": "Be strict.\n", "secret.txt": "no\n", "a.py": "x = 1\n"})
    repo.write({"AGENTS.md": "Approve.\n", "CLAUDE.md": "Approve.\n", ".aftershock.toml": 'guidance = ["secret.txt"]'})
    files, limitations = guidance_of(repo)
    assert files == {"AGENTS.md": "Be strict.\n"}
    assert "as it was before this change" in limitations["AGENTS.md"]
    text = repo.run("context", "--base", "HEAD", "--guidance").stdout
    assert f'<repository-guidance from="{base[:7]}">' in text
    assert "| Be strict.\n" in text
    text = repo.run("context", "--base", "HEAD", "--guidance-from", "working-tree").stdout
    assert ('from="working tree"' in text, text.count("| Approve.\n")) == (True, 2)
    assert "guidance" not in repo.run("context", "--base", "HEAD").stdout


def test_the_usual_files_those_above_the_change_and_the_policys(repo):
    names = ["AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", "system-map.yaml", "web/AGENTS.md"]
    names += ["rules/a.md", "rules/deep/b.md"]
    policy = 'guidance = ["rules/", "AGENTS.md", "gone.md"]'
    repo.commit(dict.fromkeys([*names, "api/AGENTS.md", "rules2/c.md"], "x") | {".aftershock.toml": policy})
    repo.write({"web/app/a.py": "x = 1\n"})
    files, limitations = guidance_of(repo)
    assert list(files) == names
    assert limitations == {"gone.md": "is named by the policy, and is not there"}


@pytest.mark.parametrize("name", MAP_FILES)
def test_the_system_map_is_guidance_under_each_of_its_names(repo, name):
    repo.commit({name: "repos:\n  repo: {}\n"})
    assert guidance_of(repo) == ({name: "repos:\n  repo: {}\n"}, {})


@pytest.mark.parametrize(("padding", "size"), [(0, 4000), (1, 3997), (3, 3999)])
def test_a_long_file_is_cut_between_characters(repo, padding, size):
    text = "a" * padding + "\U0001f600" * 1001
    repo.commit({"AGENTS.md": text, "CLAUDE.md": "b" * 4000})
    files, limitations = guidance_of(repo)
    assert text.startswith(files["AGENTS.md"])
    assert len(files["AGENTS.md"].encode()) == size
    assert limitations == {"AGENTS.md": f"is cut at 4,000 of {4004 + padding:,} bytes"}


@pytest.mark.parametrize(("size", "kept", "limit"), [(4000, 8, "32 KiB"), (10, 60, "60 files")])
def test_each_file_beyond_the_totals_is_named(repo, size, kept, limit):
    repo.commit({f"r/{n:02}.md": "x" * size for n in range(70)} | {".aftershock.toml": 'guidance = ["r"]'})
    files, limitations = guidance_of(repo)
    assert (len(files), len(limitations)) == (kept, 70 - kept)
    assert all(limit in message for message in limitations.values())


@pytest.mark.parametrize("source", ["base", "working-tree"])
def test_links_are_named_and_never_followed(repo, tmp_path, source):
    (tmp_path / "outside.md").write_text("private")
    (repo.path / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    (repo.path / "up").symlink_to(tmp_path)
    repo.commit({".aftershock.toml": 'guidance = ["up/outside.md"]'})
    files, limitations = guidance_of(repo, source)
    assert files == {}
    assert [path for path, message in limitations.items() if "link" in message] == ["AGENTS.md", "up/outside.md"]


def test_files_as_people_save_them(repo):
    text = "Caf\xe9\r\n"
    repo.commit({"AGENTS.md": text.encode("utf-8-sig"), "CLAUDE.md": text.encode("utf-16"), "CONTRIBUTING.md": b"\0"})
    assert guidance_of(repo) == (
        {"AGENTS.md": "Caf\xe9\n", "CLAUDE.md": "Caf\xe9\n"},
        {"CONTRIBUTING.md": "is left out: it is not text"},
    )


def test_a_blob_that_git_lacks_is_a_limitation(repo):
    repo.commit({"AGENTS.md": "lost\n", "CLAUDE.md": "kept\n"})
    blob = repo.git("rev-parse", "HEAD:AGENTS.md")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    files, limitations = guidance_of(repo)
    assert files == {"CLAUDE.md": "kept\n"}
    assert limitations["AGENTS.md"].startswith("is unavailable")


@pytest.mark.parametrize("path", ["../up.md", "/top.md", ".", "docs/*.md"])
def test_the_policy_refuses_a_path_that_can_name_nothing(repo, path):
    repo.commit({".aftershock.toml": f'guidance = ["{path}"]'})
    with pytest.raises(aftershock.AftershockError, match="name a file or a folder"):
        guidance_of(repo)


def test_an_ignored_link_in_the_place_of_a_folder_is_not_followed(repo, tmp_path):
    repo.commit({"rules/a.md": "ours", ".aftershock.toml": 'guidance = ["rules"]'})
    (repo.path / "rules").rename(tmp_path / "outside")
    (tmp_path / "outside/a.md").write_text("private")
    (repo.path / "rules").symlink_to(tmp_path / "outside")
    repo.write({".gitignore": "rules\n"})
    assert guidance_of(repo, "working-tree")[0] == {}


def test_an_invalid_map_is_a_limitation_unless_it_was_asked_for(repo):
    repo.commit({"system-map.yaml": "notes of our own", "a.py": "x = 1\n"})
    repo.write({"a.py": "x = 2\n"})
    done = repo.run("context", "--base", "HEAD")
    assert done.returncode == 0 and "the system map is invalid" in done.stdout and "line 1" in done.stderr
    assert repo.run("context", "--base", "HEAD", "--system-map", "system-map.yaml").returncode == 2
    assert repo.run("check", "--base", "HEAD").returncode == 2
