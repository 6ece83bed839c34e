"""The contract of `GraphStore`. Another kind of store joins through `KINDS` in tests/servers/fixtures.py."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from msgspec.structs import replace

from aftershock.model.errors import AftershockError
from aftershock.review import stores
from aftershock.review.stores.interface import UNLIMITED, Batch, Collision, Conflict, Hop, Observation, Position, Unlink

from file_graphs import IMPORTERS, IMPORTS, edge, file, fill, imported_by_a


@pytest.fixture
def open_store(store_url):
    """Opens a named repository's part of one store."""
    with ExitStack() as stack:
        yield lambda name, write=True: stack.enter_context(closing(stores.connect(store_url, write=write))).graph(name)


@pytest.fixture
def store(open_store):
    return open_store("one")


def test_ids_are_hashes():
    assert file("src/a.py").id == "FILE:5560c569cb1f"
    assert (edge("src/a.py", "src/b.py").id[:12], len(edge("a", "b").id)) == ("6109638b3f65", 64)


def test_a_prefix_lists_a_part_and_the_parts_are_the_whole(store):
    store.write(Batch(ensure=[file(str(number)) for number in range(40)]))
    whole = store.all("FILE")
    assert [node for digit in "0123456789abcdef" for node in store.all("FILE", digit)] == whole
    assert store.all("FILE", whole[7].id.removeprefix("FILE:")) == [whole[7]]


def test_ensure_keeps_a_node_and_put_replaces_it(store):
    a = file("a")
    store.write(Batch(put=[replace(a, data='{"commits":1}')]))
    store.write(Batch(ensure=[a, a]))
    [stored] = store.all("FILE")
    assert (stored.data, stored.revision, store.all("RULE")) == ('{"commits":1}', 1, [])
    store.write(Batch(put=[replace(stored, data="{}")]))
    assert store.get([a.id, file("b").id]) == {a.id: replace(a, revision=2)}


@pytest.mark.parametrize(
    ("batch", "error"),
    [
        (Batch(put=[file("a")]), Conflict),
        (Batch(link=[edge("a", "missing")]), Conflict),
        (Batch(observe=[Observation(file("missing").id, "s", "k", "words")]), Conflict),
        (Batch(ensure=[replace(file("a"), key="other")]), Collision),
        (Batch(put=[replace(file("a"), key="other", revision=1)]), Collision),
        (Batch(ensure=[file("z"), replace(file("z"), key="other")]), Collision),
    ],
)
def test_a_refused_batch_changes_nothing(store, batch, error):
    fill(store, "ab")
    before = store.contents()
    with pytest.raises(error):
        store.write(replace(batch, ensure=[*map(file, "cdefg"), *batch.ensure]))
    assert store.contents() == before


def test_observations_are_normalised_and_kept_once(store):
    id = file("a").id
    said = [Observation(id, "s", "k", words, time) for time, words in enumerate([" a \n b", "a b", " ", "x" * 600])]
    for observation in said:
        store.write(Batch(ensure=[file("a")], observe=[observation]))
    assert [(it.content, it.created) for it in store.observations(id, 5)] == [("x" * 499 + "…", 3), ("a b", 0)]


def test_unlink_delete_and_prune(store):
    fill(store, "ab", "ac", "cd", "de")
    store.write(
        Batch(unlink=[Unlink(file("a").id, "IMPORTS")], link=[edge("a", "c", 2)], prune=[file(p).id for p in "bc"])
    )
    store.write(Batch(delete=[file("d").id]))
    assert ({node.key for node in store.all("FILE")}, store.contents().edges) == (set("ace"), [edge("a", "c", 2)])


def test_follow_gives_the_heaviest_of_all_and_count_counts(store):
    fill(store, *[(f"n{number}", "z", number) for number in range(40)])
    ids = [file(f"n{number}").id for number in range(40)]
    assert [edge.weight for edge, _ in store.follow(ids, [IMPORTS], 3)] == [39, 38, 37]
    assert [node.key for _, node in store.follow([file("z").id], [Hop("IMPORTS", "in", 38)], 9)] == ["n39", "n38"]
    assert store.count([*ids, file("z").id], [IMPORTERS, Hop("IMPORTS", "out", 39)]) == [
        {file("z").id: 40},
        {ids[39]: 1},
    ]


def test_repositories_do_not_mix(open_store):
    one, two = open_store("one"), open_store("two")
    fill(one, "ab")
    one.write(Batch(observe=[Observation(file("a").id, "s", "k", "words")]))
    before = one.contents()
    fill(two, "ac")
    a = file("a").id
    assert (imported_by_a(two), two.observations(a, 9), two.get([file("b").id])) == ("c", [], {})
    assert (two.count([a], [IMPORTS]), len(two.all("FILE")), len(two.contents().edges)) == ([{a: 1}], 2, 1)
    two.write(Batch(unlink=[Unlink(a, "IMPORTS")], delete=[a], prune=[file("b").id]))
    two.purge()
    assert one.contents() == before


def test_a_batch_and_a_question_may_be_larger_than_a_statement(store):
    fill(store, *[(f"n{number}", "z", number) for number in range(1100)])
    ids = [file(f"n{number}").id for number in range(1100)]
    assert (len(store.get(ids)), len(store.count(ids, [IMPORTS])[0])) == (1100, 1100)
    assert [edge.weight for edge, _ in store.follow(ids, [IMPORTS], 3)] == [1099, 1098, 1097]
    store.write(Batch(unlink=[Unlink(id, "IMPORTS") for id in ids], prune=ids))
    assert [node.key for node in store.all("FILE")] == ["z"]


def test_text_stays_text_and_is_sorted_by_its_bytes(store):
    words = ["a", "B", "_c", "é", "Z z", "10", "9", "1e3", "?", "$1", "%s", "'); --", "\\", "😀", "\uffff", "null"]
    id = file("a").id
    store.write(Batch(ensure=[*map(file, words)], observe=[Observation(id, "s", "k", word, 2**53) for word in words]))
    assert {node.key for node in store.all("FILE")} == set(words)
    expected = [Observation(id, "s", "k", word, 2**53) for word in sorted(words, key=str.encode)]
    assert store.observations(id, 99) == store.contents().observations == expected


def test_the_longest_key_fits_and_a_longer_name_is_refused(open_store):
    chance = random.Random(1)
    noise = "".join(chr(chance.randrange(0x10000, 0xE0000)) for _ in range(3000))  # so that nothing compresses it
    store, node = open_store("n" * 255), file(noise)
    store.write(Batch(ensure=[node], observe=[Observation(node.id, noise[:64], "k", noise)]))
    assert store.observations(node.id, 9) == [Observation(node.id, noise[:64], "k", noise[:499] + "…")]
    with pytest.raises(AftershockError, match="255"):
        open_store("n" * 256).all("FILE")


@pytest.mark.parametrize("limit", [1, 3, 8])
def test_pages_hold_everything_once(store, limit):
    fill(store, "ab", "ac", "bc", "cd", "da", "db", "dc", "de")
    store.write(Batch(observe=[Observation(file("a").id, source, "k", word) for source in "sT" for word in "aB"]))
    pages = [store.page(Position(), limit)]
    while pages[-1].next:
        pages.append(store.page(pages[-1].next, limit))
    assert len(pages) == -(-8 // limit)
    for part, size in (("nodes", 5), ("edges", 8), ("observations", 4)):
        found = [item for page in pages for item in getattr(page, part)]
        assert (found, len(found)) == (getattr(store.contents(), part), size)


def test_a_reader_finds_a_new_store_empty(open_store):
    assert open_store("one", write=False).contents().nodes == []
    fill(open_store("one"), "ab")
    assert imported_by_a(open_store("one", write=False)) == "b"


def test_writers_that_start_together_on_a_new_store_lose_nothing(open_store):
    def work(number):
        store = open_store("one")

        def plan(batch):
            node = store.get([file("a").id]).get(file("a").id, replace(file("a"), data='{"commits":0}'))
            batch.put.append(replace(node, data=f'{{"commits":{int(node.data[11:-1]) + 1}}}'))
            batch.ensure += [file(f"n{number}"), file("z")]
            batch.link.append(edge(f"n{number}", "z"))

        for _ in range(3):
            store.transact(plan)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    store = open_store("one")
    assert (store.get([file("a").id])[file("a").id].data, len(store.contents().edges)) == ('{"commits":18}', 6)


def test_a_write_that_fails_in_a_turn_undoes_no_other(store):
    def work(held):
        fill(held, "ab")
        with pytest.raises(Conflict):
            held.write(Batch(put=[file("c")], link=[edge("a", "missing")]))
        fill(held, "ad")
        return sorted(imported_by_a(held))

    assert store.exclusively(work) == sorted(imported_by_a(store)) == ["b", "d"]
    assert store.get([file("c").id]) == {}


def test_a_turn_reads_what_the_store_itself_would(store, tmp_path):
    chance, names = random.Random(1), "abcdef"

    def some(most=2):
        return chance.sample(names, chance.randint(0, most))

    def work(held):
        for step in range(40):
            stored = plain.get([file(name).id for name in names])
            pairs = [(chance.choice(names), name, chance.randrange(3)) for name in some()]
            batch = Batch(
                ensure=[file(name) for pair in pairs for name in pair[:2]],
                put=[replace(stored.get(file(name).id, file(name)), updated=step) for name in some(1)],
                unlink=[Unlink(file(name).id, "IMPORTS") for name in some(1)],
                link=[edge(*pair) for pair in pairs],
                delete=[file(name).id for name in some(step % 7 == 0)],
                prune=[file(name).id for name in some()],
            )
            ids, prefix = [file(name).id for name in some(4)], chance.choice(["", file("a").id[5]])
            hops = [Hop("IMPORTS", chance.choice(["in", "out"]), chance.randrange(3)) for _ in range(2)]
            answers = []
            for it in (held, plain):
                it.write(batch)
                answers.append((it.follow(ids, hops, UNLIMITED), it.get(ids), step % 5 or it.all("FILE", prefix)))
            assert answers[0] == answers[1]

    with closing(stores.connect(str(tmp_path / "plain.db"), write=True)) as connection:
        plain = connection.graph("two")
        store.exclusively(work)
        assert store.contents() == plain.contents()
