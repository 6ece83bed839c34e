"""The HTML page, used in a real browser."""

import pytest

import aftershock

SOURCE = "https://forge.example/shop/shop"


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report's page. Whatever a test does there must log no error and request nothing."""
    file, trouble, pages = tmp_path / "report.html", [], []

    def visit(report, fragment="", **settings):
        file.write_text(aftershock.dumps(report, format="html", source_url=SOURCE), encoding="utf-8")
        page = browser.new_page(offline=True, **settings)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        page.on("request", lambda it: it.url.startswith(file.as_uri()) or trouble.append(it.url))
        page.goto(file.as_uri() + fragment)
        pages.append(page)
        return page

    visit.trouble = trouble
    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def node(page, id):
    return page.locator(f'#picture [data-node][aria-label^="{id} ("]')


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def lit(page):
    return sorted(page.locator("#picture [data-node]:not(.dim) text.strong").all_text_contents())


def test_the_page_holds_the_same_svg(shop):
    assert aftershock.dumps(shop, format="svg") in aftershock.dumps(shop, format="html")


def test_a_click_shows_the_chain_and_the_tests(visit, shop):
    page = visit(shop)
    node(page, "cart.py::checkout").click()
    assert texts(page, "#panel .chain .name") == ["checkout", "Cart.total", "rate"]
    assert texts(page, "#panel .tests .name") == ["test_checkout"]
    assert lit(page) == ["Cart.total", "checkout", "rate"]
    assert page.locator("#picture .traced").count() == 2
    assert page.locator("#panel a.place").first.get_attribute("href") == f"{SOURCE}/blob/{shop.head}/cart.py#L6"

    page.locator("#panel a.name", has_text="rate").click()
    assert lit(page) == ["Cart.total", "rate", "refund"]
    node(page, "cart.py::refund").click()
    assert "Call refund in tests/test_cart.py" in page.inner_text("#panel")

    again = visit(shop, "#" + page.url.partition("#")[2])
    assert texts(again, "#panel-title .name") == ["refund"]
    again.click("#close")
    assert again.is_hidden("#panel")
    assert len(lit(again)) == 7


def test_the_keyboard_does_all_that_the_mouse_does(visit, shop):
    page = visit(shop)
    for key in ("/", "Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert "It uses tax.py::round_up, which was removed." in page.inner_text("#panel")
    page.keyboard.press("Escape")
    assert page.is_hidden("#panel")
    assert page.locator(":focus").get_attribute("aria-label") == "till.py::close (broken)"

    page.keyboard.type("/refund\n")
    assert texts(page, "#panel-title .name") == ["refund"]


def test_filter_and_search_narrow_the_picture_and_the_list(visit, shop):
    page = visit(shop)
    page.get_by_label("No test 1").check()
    assert lit(page) == texts(page, ".definition:visible > summary .name") == ["refund"]
    page.get_by_label("Radius 4").check()
    page.fill("#search", "CART.py t.tot")
    assert lit(page) == ["Cart.total"]
    page.fill("#search", "(")
    assert (lit(page), page.inner_text("#matches")) == ([], "No match")


def test_what_a_large_picture_folds_away_can_be_reached(visit, city):
    page = visit(city)
    page.locator("#picture [data-all]", has_text="other files").last.click()
    assert page.locator("#panel li").count() > 100
    page.locator("#panel li a").last.click()
    assert texts(page, "#panel .chain .name")[-1] == "root"

    page.fill("#search", "part33.py")
    page.click("#matches")
    assert page.inner_text("#panel-title") == "10 of 501 definitions"
    assert page.locator("#picture .box:not(.dim)").count() == 1


def test_it_reads_without_javascript_and_the_verdict_comes_first(visit, shop):
    page = visit(shop, java_script_enabled=False)
    assert page.inner_text("h1") == "FAIL To lift the FAIL, fix the broken uses."
    tops = [page.locator(part).bounding_box()["y"] for part in ("h1", "#exit-path", "#picture", "#definitions")]
    assert tops == sorted(tops)
    assert page.is_hidden("#tools")
    page.click('[data-id="cart.py::checkout"] summary')
    assert texts(page, ".facts .name:visible") == ["checkout", "Cart.total", "rate", "test_checkout"]


CONTRASTS = """() => {
    const light = color => color.match(/[\\d.]+/g).slice(0, 3).map(it => ((it / 255 + .055) / 1.055) ** 2.4)
        .reduce((sum, it, at) => sum + it * [.2126, .7152, .0722][at], .05);
    const contrast = (a, b) => Math.max(light(a) / light(b), light(b) / light(a));
    const behind = it => getComputedStyle(it).backgroundColor.startsWith("rgba") ? behind(it.parentElement)
        : getComputedStyle(it).backgroundColor;
    const all = selector => [...document.querySelectorAll(selector)], fill = it => getComputedStyle(it).fill;
    return [light(behind(document.body)), light(fill(all(".paper")[0])), Math.min(
        ...all("body :is(p, b, a, span, small, h2, h4)").map(it => contrast(getComputedStyle(it).color, behind(it))),
        ...all("[data-node] text").map(it => contrast(fill(it), fill(it.closest(".box").firstChild))),
        ...all(".reversed").map(it => contrast(fill(it), fill(it.previousElementSibling))),
    )];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_stands_out_in_light_and_dark(visit, shop, scheme):
    page, picture, least = visit(shop, color_scheme=scheme).evaluate(CONTRASTS)
    assert (page > 0.5) == (picture > 0.5) == (scheme == "light")
    assert least >= 4.5


def test_only_the_picture_scrolls_sideways_on_a_phone(visit, shop):
    page = visit(shop, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_odd_names_stay_text(visit, report_with_names):
    names = ["<img src=x onerror=alert(1)>", '"><script>alert(1)', "{{ 7 * 7 }}", "&lt;<!--", "' autofocus onfocus='a"]
    page = visit(report_with_names(names))
    for name in names:
        page.fill("#search", f"{name}.js::<module>")
        page.keyboard.press("Enter")
        assert texts(page, "#panel-title .place") == [f"{name}.js"]
    assert page.locator("img, script, [onfocus]").count() == 1


def test_the_policy_lets_no_other_script_or_style_in(visit, shop):
    page = visit(shop)
    for tag, text in (("script", "document.title = 'ran'"), ("style", "h1 { display: none }")):
        page.evaluate(
            "([tag, text]) => document.head.appendChild(document.createElement(tag)).append(text)", [tag, text]
        )
    assert page.title().startswith("FAIL")
    assert page.is_visible("h1")
    assert visit.trouble
    assert all("Content Security Policy" in message for message in visit.trouble)
    visit.trouble.clear()
