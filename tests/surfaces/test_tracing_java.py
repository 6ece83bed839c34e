"""What a change to a Java library or service reaches, or breaks, in another repository."""

import pytest
from tracing_help import broken, contacts, edit, traced

import aftershock
from aftershock.system.surfaces.sources import from_checkout

ACCOUNT = "src/main/java/com/acme/money/Account.java"
LIBRARY = {
    "pom.xml": "<project><artifactId>money</artifactId></project>",
    ACCOUNT: """
        package com.acme.money;
        public class Account {
            public static final int CAP = 7;
            public Account(String owner) { check("made"); }
            private void check(String why) { }
            public static int fee(int amount) { return 1; }
            public String deposit() { return "deposit"; }
            public Statement statement() { return new Statement(); }
            public String toString() { return "text"; }
            public static class Statement { public String render() { return "render"; } }
        }
    """,
}
SHOP = {
    "src/main/java/shop/Till.java": """
        package shop;
        import static com.acme.money.Account.fee;
        import static com.acme.money.Account.CAP;
        import com.acme.money.Account;
        class Till {
            Object open() { return new Account("me"); }
            int charge() { return fee(1); }
            int cap() { return Account.CAP; }
            int bare() { return CAP; }
            void pay(Account it) { it.deposit(); }
            void print(Account it) { it.statement().render(); }
            void show(Account it) { it.toString(); }
        }
    """,
    "src/main/java/shop/Joint.java": """
        package shop;
        import com.acme.money.*;
        class Joint extends Account { void top() { deposit(); } }
    """,
}


@pytest.fixture
def follow(make_repo):
    def follow(old, new):
        library, shop = make_repo("lib"), make_repo("shop")
        library.commit(LIBRARY)
        shop.commit(SHOP)
        edit(library, ACCOUNT, old, new)
        return traced(library, shop)

    return follow


@pytest.mark.parametrize(
    ("old", "new", "users"),
    [
        ('"deposit"', '"paid"', {"Till.pay", "Joint.top"}),
        ("return 1", "return 2", {"Till.charge"}),
        ("= 7", "= 8", {"Till.cap", "Till.bare"}),
        ('"render"', '"drawn"', {"Till.print"}),
        ('"made"', '"opened"', {"Till.open", "Joint"}),
    ],
)
def test_an_edit_reaches_only_its_users(follow, old, new, users):
    found = follow(old, new)
    assert ({name for name, sure in contacts(found).items() if sure != "possible"}, broken(found)) == (users, {})


@pytest.mark.parametrize(
    ("old", "new", "users"),
    [
        ("deposit()", "pay()", {"Till.pay"}),
        ("fee(int amount)", "fee(int amount, int year)", {"Till.charge"}),
        ("CAP", "MOST", {"Till.cap", "Till.bare"}),
        ("(String owner)", "()", {"Till.open"}),
        ("toString()", "text()", set()),
    ],
)
def test_what_is_gone_or_unfit_is_broken(follow, old, new, users):
    assert broken(follow(old, new)).keys() - {"Joint.top"} == users


ENDPOINTS = """
    package shop;
    import org.springframework.web.client.RestTemplate;
    class Topics { static final String PAID = "order.paid"; }
    @RestController @RequestMapping({"/v1/orders", "/v2/orders"}) class Orders {
        @PostMapping(path = "/{id:[0-9]*}/pay") void pay() { }
    }
    interface Api { @RequestMapping(value = "/carts/*/lines", method = {RequestMethod.GET, PUT}) void lines(); }
    @RestController class Carts implements Api { public void lines() { } }
    @Path("/stock") class Stock { @GET @Path("{sku}") void show() { } }
    @FeignClient(name = "fees", path = "/v2") interface Fees { @GetMapping("/fees/{id}") void one(); }
    class Client {
        @Value("${ledger.url}") String base;
        RestTemplate rest;
        WebClient web;
        KafkaTemplate<String, String> kafka;
        void refund(int id) { rest.postForObject(base + "/refunds/" + id, null, String.class); }
        void drop(int id) {
            String url = String.format("http://ledger/holds/%d", id);
            rest.exchange(url, HttpMethod.DELETE, null, String.class);
        }
        void rates() { web.get().uri("/rates/{id}", 1).retrieve(); }
        void tell() { kafka.send(Topics.PAID, "x"); }
        @KafkaListener(topics = {"stock.low", "${other.topic}"}) void hear() { }
    }
"""


def test_routes_clients_and_topics_are_found(repo):
    repo.commit({"src/main/java/shop/All.java": ENDPOINTS})
    endpoints = from_checkout("shop", repo.path).endpoints
    assert {(each.definition.partition("::")[2], each.role, str(each)) for each in endpoints} == {
        ("Orders.pay", "exposes", "POST /v1/orders/*/pay"),
        ("Orders.pay", "exposes", "POST /v2/orders/*/pay"),
        ("Carts.lines", "exposes", "GET,PUT /carts/*/lines"),
        ("Stock.show", "exposes", "GET /stock/*"),
        ("Fees.one", "consumes", "GET /v2/fees/*"),
        ("Client.refund", "consumes", "POST /**/refunds/*"),
        ("Client.drop", "consumes", "DELETE /holds/*"),
        ("Client.rates", "consumes", "GET /**/rates/*"),
        ("Client.tell", "exposes", "order.paid"),
        ("Client.hear", "consumes", "stock.low"),
    }


def test_a_withdrawn_route_breaks_the_test_that_requests_it(repo):
    pets = '@RestController class Pets { @GetMapping("/pets/{id}") void show() { } }'
    test = """import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
        class PetsTest { @Test void shows() { mvc.perform(get("/pets/1")); } }"""
    repo.commit({"src/main/java/Pets.java": pets, "src/test/java/PetsTest.java": test})
    repo.write({"src/main/java/Pets.java": pets.replace("/pets/", "/animals/")})
    report = aftershock.check(repo=repo.path, base="HEAD")
    assert [each.id.partition("::")[2] for each in report.broken] == ["PetsTest.shows"]
