"""The routes that Go code serves and calls."""

import pytest
from go_shop import check, edited, names

import aftershock
from aftershock.gate.evidence.codec import read

HANDLERS = """
    package web

    const version = "/v1"

    type API struct{}

    func (*API) list()     {}
    func (API) ServeHTTP() {}
    func show()            {}
    func logged(h any) any { return h }
"""


@pytest.mark.parametrize(
    ("imported", "code", "routes"),
    [
        (
            "net/http",
            """func routes(a *API) {
                mux, inner := http.NewServeMux(), http.NewServeMux()
                mux.HandleFunc("GET example.com"+version+"/orders/{id}", show)
                mux.Handle("/files/", a)
                inner.Handle("POST /orders/{$}", logged(http.HandlerFunc(a.list)))
                mux.Handle("/admin/", http.StripPrefix("/admin", inner))
                http.HandleFunc("/logs/{rest...}", func() {})
            }""",
            [
                "/files/** API.ServeHTTP",
                "/logs/** routes",
                "GET /v1/orders/* show",
                "POST /admin/orders API.list",
                "POST /admin/orders logged",
            ],
        ),
        (
            "github.com/gin-gonic/gin",
            """func routes(a *API) {
                r := gin.Default()
                api := r.Group(version).Use(logged)
                api.GET("/orders/:id", logged, show)
                more(api.Group("/admin"), a)
            }
            func more(g *gin.RouterGroup, a *API) { g.Handle("POST", "/orders", a.list) }
            func unseen(g gin.IRouter) { g.Any("/ping", show) }""",
            ["/**/ping show", "GET /v1/orders/* show", "POST /v1/admin/orders API.list"],
        ),
        (
            "github.com/go-chi/chi/v5",
            """func routes() {
                r := chi.NewRouter()
                r.Route(version, func(r chi.Router) {
                    r.With(logged).Get("/orders/{id}", show)
                    r.Mount("/admin", admin(nil))
                    r.Route("/items", items)
                })
            }
            func items(r chi.Router) { r.Delete("/{id}", show) }
            func admin(a *API) chi.Router {
                r := chi.NewRouter()
                r.Post("/orders", a.list)
                return r
            }""",
            ["DELETE /v1/items/* show", "GET /v1/orders/* show", "POST /v1/admin/orders API.list"],
        ),
        (
            "github.com/labstack/echo/v4",
            """func routes(e *echo.Echo) { e.Group(version).GET("/orders/:id", show, logged) }""",
            ["GET /v1/orders/* show"],
        ),
        (
            "github.com/gorilla/mux",
            """func routes(a *API) {
                api := mux.NewRouter().PathPrefix(version).Subrouter()
                api.HandleFunc("/orders/{id:[0-9]+}", show).Methods("GET", "PUT")
                api.Methods("POST").Path("/orders").HandlerFunc(a.list)
            }""",
            ["GET,PUT /v1/orders/* show", "POST /v1/orders API.list"],
        ),
    ],
    ids=["http", "gin", "chi", "echo", "gorilla"],
)
def test_routes(repo, tmp_path, imported, code, routes):
    repo.commit({"handlers.go": HANDLERS})
    repo.write({"routes.go": f'package web\nimport "{imported}"\n{code}\n'})
    repo.run("check", "--base", "HEAD", "--record", str(tmp_path / "run.evidence"))
    with (tmp_path / "run.evidence").open("rb") as stream:
        endpoints = read(stream).inputs.graph.endpoints
    assert sorted(f"{each} {each.definition.partition('::')[2]}" for each in endpoints) == routes


SITE = {
    "server/server.go": """
        package server

        import "net/http"

        func Routes() *http.ServeMux {
            mux := http.NewServeMux()
            mux.HandleFunc("GET /orders/{id}", show)
            return mux
        }

        func show(w http.ResponseWriter, r *http.Request) { w.WriteHeader(200) }
    """,
    "server/server_test.go": """
        package server

        import (
            "net/http"
            "net/http/httptest"
            "testing"
        )

        func TestRouted(t *testing.T) { Routes().ServeHTTP(nil, httptest.NewRequest(http.MethodGet, "/orders/1", nil)) }

        func TestDirect(t *testing.T) { show(nil, httptest.NewRequest("GET", "/orders/1", nil)) }
    """,
    "client/client.go": """
        package client

        import (
            "fmt"
            "net/http"
        )

        func Order(id int) { http.Get(fmt.Sprintf("http://shop:8080/orders/%d?full=1", id)) }

        func Foreign(id string) { http.DefaultClient.Get("https://api.example.org/orders/" + id) }
    """,
    "page.js": "export function load(id) { return fetch(`/orders/${id}`) }\n",
}


def test_a_handler_reaches_its_clients_in_any_language(repo):
    report = check(repo, edited("server/server.go", "200", "204", SITE), SITE)
    assert names(report.radius) == ["Order", "Routes", "load"]
    edges = aftershock.export_graph(repo=repo.path).edges
    assert any(edge.source.endswith("TestRouted") and edge.target.endswith("::show") for edge in edges)


def test_a_withdrawn_route_breaks_those_who_request_it(repo):
    report = check(repo, edited("server/server.go", "/orders/", "/sales/", SITE), SITE)
    assert names(report.broken) == ["Order", "TestRouted", "load"]


@pytest.mark.parametrize(
    ("body", "gaps"),
    [
        ('Routes().ServeHTTP(nil, httptest.NewRequest("GET", "/orders/1", nil))', ["drop"]),
        ('http.Get(httptest.NewServer(Routes()).URL + "/orders/1")', ["drop"]),
        ('Routes().ServeHTTP(nil, httptest.NewRequest("DELETE", "/orders/1", nil))', []),
        ('Routes().ServeHTTP(nil, httptest.NewRequest("GET", t.Name(), nil))', []),
        ('Routes().ServeHTTP(nil, httptest.NewRequest("GET", "/"+t.Name(), nil))', []),
        ("Routes().ServeHTTP(nil, made())", []),
        ("client.New(httptest.NewServer(Routes()).URL)", []),
    ],
)
def test_a_handler_is_a_gap_if_the_tests_requests_are_all_known_and_none_is_for_it(repo, body, gaps):
    test = (
        f'package server\nimport ("net/http"; "net/http/httptest"; "testing")\nfunc TestIt(t *testing.T) {{ {body} }}'
    )
    head = edited("server/server.go", "return mux", 'mux.HandleFunc("DELETE /orders/{id}", drop)\nreturn mux', SITE)
    head["server/server.go"] += "func drop(w http.ResponseWriter, r *http.Request) { w.WriteHeader(204) }\n"
    report = check(repo, head, {"server/server.go": SITE["server/server.go"], "server/server_test.go": test})
    assert (names(report.uncovered), names(report.tests)) == (gaps, ["TestIt"])
