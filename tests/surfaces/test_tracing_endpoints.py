"""Which callers and subscribers in another repository a change to a route or a topic reaches, or breaks."""

import pytest
from tracing_help import affected, broken, contacts, edit, traced

from aftershock.system.surfaces.sources import from_checkout
from aftershock.system.tracing import trace

SERVICE = """
    from flask import Flask
    from kafka import KafkaProducer
    app = Flask(__name__)
    producer = KafkaProducer()

    def amount(): return "amount"

    @app.post("/v2/refunds/<id>")
    def refund(id): return amount()

    @app.get("/v2/balance")
    def balance(): return "balance"

    def announce(): producer.send("refund.made", "payload")
"""
CLIENT = """
    import os
    import requests
    from kafka import KafkaConsumer
    def give_back(id): requests.post(f"{os.environ['LEDGER']}/v2/refunds/{id}")
    def by_host(): requests.post("http://lib.internal/v2/refunds/1")
    def stranger(): requests.post("https://pay.example.com/v2/refunds/1")
    def look(): requests.get(f"{os.environ['LEDGER']}/v2/balance")
    def listen(): KafkaConsumer("refund.made")
"""


@pytest.fixture
def pair(make_repo):
    (service := make_repo("lib")).commit({"service.py": SERVICE})
    (client := make_repo("client")).commit({"client.py": CLIENT})
    return service, client


@pytest.mark.parametrize(
    ("text", "expected"),
    [("amount", {"give_back", "by_host", "stranger"}), ("balance", {"look"}), ("payload", {"listen"})],
)
def test_an_edit_behind_an_endpoint_reaches_its_consumers(pair, text, expected):
    edit(pair[0], "service.py", f'"{text}"', '"other"')
    found = traced(*pair)
    assert contacts(found).keys() == expected
    assert not found.broken


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("/v2/refunds", "/v2/returns", {"give_back", "by_host"}),
        ("app.post", "app.put", {"give_back", "by_host"}),
        ("app.post", "unknown.register", set()),
        ('"refund.made"', '"refund.made.v2"', {"listen"}),
        ("producer.send(", "unknown(", set()),
    ],
)
def test_a_consumer_of_what_is_certainly_withdrawn_is_broken(pair, old, new, expected):
    edit(pair[0], "service.py", old, new)
    found = traced(*pair)
    assert broken(found).keys() == expected
    assert found.contacts


@pytest.mark.parametrize(
    ("name", "url", "is_broken"),
    [
        ("lib", "http://lib:8000/v2/balance", True),
        ("lib", "http://localhost:8000/v2/balance", True),
        ("lib", "https://acme-lib.example.com/v2/balance", True),
        ("api", "http://api/v2/balance", True),
        ("lib", "http://identity:8000/v2/balance", False),
        ("lib", "http://identity.prod.svc/v2/balance", False),
        ("lib", "https://library.example.com/v2/balance", False),
        ("api", "https://api.example.com/v2/balance", False),
        ("lib", "{base}/balance", False),
    ],
)
def test_a_call_that_may_be_for_another_service_is_traced_and_not_broken(make_repo, name, url, is_broken):
    (service := make_repo("lib")).commit({"service.py": SERVICE})
    (client := make_repo("client")).commit({"client.py": f'import requests\ndef look(base): requests.get(f"{url}")'})
    edit(service, "service.py", "/v2/balance", "/v2/funds")
    found = trace([affected(service, name)], from_checkout("client", client.path))
    assert (list(contacts(found)), bool(found.broken)) == (["look"], is_broken)
