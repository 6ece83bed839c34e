"""The SVG's geometry, read back from the image itself."""

import random
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

import aftershock
from aftershock.model.answers.report import Reached

SVG = "{http://www.w3.org/2000/svg}"


class Picture:
    def __init__(self, report):
        self.root = ElementTree.fromstring(aftershock.dumps(report, format="svg").encode())
        self.boxes = [it for it in self.root.iter(f"{SVG}g") if "data-box" in it.attrib]
        self.frames = [[int(box[0].get(key)) for key in ("x", "y", "width", "height")] for box in self.boxes]
        arrows = [it for it in self.root.iter(f"{SVG}g") if "data-from" in it.attrib]
        self.arrows = [(int(it.get("data-from")), int(it.get("data-to"))) for it in arrows]

    def words(self, within=None):
        return [it.text for it in (self.root if within is None else within).iter(f"{SVG}text")]

    def crossings(self):
        lines = [(self.frames[a], self.frames[b]) for a, b in self.arrows if self.frames[a][0] != self.frames[b][0]]
        return sum(a[0] == c[0] and (a[1] - c[1]) * (b[1] - d[1]) < 0 for (a, b), (c, d) in combinations(lines, 2))

    def assert_tidy(self):
        for (x, y, wide, tall), (x2, y2, wide2, tall2) in combinations(self.frames, 2):
            assert x + wide < x2 or x2 + wide2 < x or y + tall < y2 or y2 + tall2 < y
        whole = [0, 0, int(self.root.get("width")), int(self.root.get("height"))]
        for box, (x, y, wide, tall) in [*zip(self.boxes, self.frames, strict=True), (self.root, whole)]:
            for text in box.iter(f"{SVG}text"):
                assert x <= int(text.get("x")) <= x + wide - int(text.get("textLength"))
                assert y <= int(text.get("y")) <= y + tall
        assert all(self.frames[source][0] >= self.frames[target][0] for source, target in self.arrows)


def test_a_small_change_has_a_box_for_each_definition_with_its_marks_in_words(shop):
    picture = Picture(shop)
    picture.assert_tidy()
    assert sorted(picture.words(box) for box in picture.boxes) == [
        ["Cart.total", "cart.py:4"],
        ["checkout", "cart.py:6"],
        ["close", "till.py:3", "broken"],
        ["rate", "tax.py:1", "modified"],
        ["refund", "cart.py:8", "no test"],
        ["round_up", "tax.py:3", "removed"],
        ["tally", "till.py:5"],
    ]
    assert (len(picture.arrows), picture.crossings()) == (5, 0)


def test_500_definitions_fold_by_file_and_every_gap_is_named(city):
    picture = Picture(city)
    picture.assert_tidy()
    assert int(picture.root.get("height")) < 2200
    titles = [it.text for it in picture.root.iter(f"{SVG}title")]
    assert all(f"{gap.id} (no test)" in titles for gap in city.uncovered)
    more = [int(match[1]) for words in picture.words() if (match := re.fullmatch(r"and (\d+) more", words))]
    assert sum("::" in title for title in titles) + sum(more) == 501

    crossings = picture.crossings()
    for frame, box in zip(picture.frames, picture.boxes, strict=True):
        frame[1] = int(re.search(r"\d+", picture.words(box)[0] + "0")[0])
    assert crossings < picture.crossings() / 4, "little better than the order of their names"


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_has_no_crossing_however_it_is_named(shop, seed):
    dice = random.Random(seed)
    for _ in range(20):
        radius, ids = [], [it.id for it in shop.changed]
        for hops in (1, 2, 3):
            layer = [f"f{dice.randrange(99)}.py::at{hops}_{number}" for number in range(dice.randint(1, 15))]
            radius += (
                Reached(id, id.split("::")[0], 1, "function", hops, "exact", (id, dice.choice(ids))) for id in layer
            )
            ids = layer
        picture = Picture(replace(shop, radius=tuple(radius), possible=(), broken=(), uncovered=(), uses=()))
        picture.assert_tidy()
        assert (len(picture.arrows), picture.crossings()) == (len(radius), 0)


def test_odd_and_long_names_stay_text_within_their_boxes(report_with_names):
    picture = Picture(report_with_names(["<script>a", "]]>&amp;\"'", "a\x1b\uffff", "名前" * 30, "long" * 40]))
    picture.assert_tidy()
    assert {"<script>a.js:3", "]]>&amp;\"'.js:3", r"a\x1b\uffff.js:3"} <= set(picture.words())
    assert {it.tag.removeprefix(SVG) for it in picture.root.iter()} == {
        "svg",
        "style",
        "g",
        "rect",
        "path",
        "text",
        "title",
    }


def test_an_edited_import_shows_what_it_leads_to(repo):
    use = "from old import ring\ndef peal():\n    ring()\n"
    repo.commit({"old.py": "def ring():\n    return 1\n", "new.py": "def ring():\n    return 2\n", "tower.py": use})
    picture = Picture(aftershock.check(repo=repo.write({"tower.py": use.replace("old", "new")}).path, base="HEAD"))
    assert [[picture.words(picture.boxes[end])[0] for end in arrow] for arrow in picture.arrows] == [["peal", "ring"]]


@pytest.mark.parametrize("format", ["mermaid", "svg", "html", "sarif", "codequality"])
def test_the_bytes_do_not_depend_on_hash_order(repo, city, format):
    done = repo.run("check", "--base", "HEAD", "--format", format, env={"PYTHONHASHSEED": "7"})
    assert done.stdout == aftershock.dumps(city, format=format)


def test_no_change_is_a_picture_too(repo):
    repo.commit({"a.py": ""})
    picture = Picture(aftershock.check(repo=repo.path, base="HEAD"))
    picture.assert_tidy()
    assert "No definition outside tests has changed." in picture.words()
