"""The files, tests and runners of JavaScript and TypeScript."""

from aftershock.languages.common.project.tooling import Memoisation, Runner, Signs, Tooling, Widening

TOOLING = Tooling(
    runs_whole_files=True,
    runners={
        "jest": Runner(nothing=("--version",)),
        "vitest": Runner(),
        "mocha": Runner(nothing=("--version",)),
        "node": Runner(nothing=("--version",), options_first=True),
        "playwright": Runner(),
        "cypress": Runner(),
    },
    not_collected="that the runners' scripts and configuration leave out",
    browser_runners=frozenset({"playwright", "cypress"}),
    browser_drivers=("puppeteer", "playwright", "selenium-webdriver", "webdriverio", "@wdio/", "testcafe"),
    memoisation=Memoisation(closures=(rb"(=>)", rb"(function) ?\(")),
    signs=Signs(
        selects_all=r"""[jt]sconfig[^/]*\.json | (.*/)?(\.nvmrc | \.node-version
          | ([\w-]+\.)?(jest|vitest)[.-]([\w.-]*\b(config|preset|projects)\b[\w.-]*\.[cm]?[jt]s | [\w.-]*\.json)
          | (jest|vitest|vite|babel|karma)\.(config|conf|workspace|setup)\.[^/]* | \.(mocharc|babelrc|swcrc)[^/]*)""",
        selects_none=r"(.*/)?( \.npmignore | \.(prettier|eslint)[^/]* )",
        serves_others="__mocks__/",
        manifest=r"package\.json",
        installed=r"node_modules | \.yarn",
        libraries="node_modules",
        built=r"\.min\.[cm]?js",
        auxiliary=r"(^|/)(gulp|grunt|Grunt)file\.[a-z]+$",
        named_by_folder="index",
        promise="Promise<",
    ),
    widenings=(
        Widening(
            r"""((?P<folder>.*)/)?
            ((package(-lock)?|npm-shrinkwrap)\.json | pnpm-(lock|workspace)\.yaml | (yarn|bun)\.lockb?)""",
            is_build=True,
        ),
    ),
    component_suffixes=(".jsx", ".tsx", ".vue", ".svelte", ".astro"),
    used_from=(".coffee",),
)
