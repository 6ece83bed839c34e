"""The packages that `package.json` and pnpm's catalogs list, and what is known of those that act unseen."""

from functools import lru_cache
from typing import Final

import yaml

from aftershock.languages.common.project.files import Files
from aftershock.languages.common.project.packages import Ecosystem, Inventory, table
from aftershock.languages.javascript.project import lock_files
from aftershock.languages.javascript.project.layout import MANIFEST, Layout
from aftershock.model.paths import basename, dirname

_KINDS: Final = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def _manifest(layout: Layout, path: str) -> Inventory:
    found, manifest = Inventory(dirname(path)), layout.json(path)
    if not manifest:
        raise ValueError("it is no JSON object")
    for kind in _KINDS:
        for name, version in table(manifest.get(kind)).items():
            found.add(name, str(version), kind, [found.folder])
    found.settings = {key: value for key, value in manifest.items() if key not in _KINDS}
    scripts = [script for name, script in table(manifest.get("scripts")).items() if "test" in name]
    found.commands = str([scripts, *map(manifest.get, ("jest", "mocha", "babel"))])
    return found


def _catalogs(layout: Layout, path: str) -> Inventory:
    found = Inventory(dirname(path))
    try:
        found.settings = settings = table(yaml.load(layout.text(path), yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError("it is no YAML") from error
    for title, catalog in {"": settings.pop("catalog", None), **table(settings.pop("catalogs", None))}.items():
        for name, version in table(catalog).items():
            found.add(name, version if isinstance(version, str) else "", title)
    for folder in map(dirname, layout.named(MANIFEST)):
        found.link((folder, name) for name, it in layout.dependencies(folder).items() if str(it).startswith("catalog:"))
    return found


_READERS: Final = {
    MANIFEST: _manifest,
    "pnpm-workspace.yaml": _catalogs,
    "package-lock.json": lock_files.npm,
    "npm-shrinkwrap.json": lock_files.npm,
    "pnpm-lock.yaml": lock_files.pnpm,
    "yarn.lock": lock_files.yarn,
}


def _read(files: Files, path: str) -> Inventory | None:
    reader = _READERS.get(basename(path))
    return reader(_layout(files), path) if reader else None


@lru_cache(maxsize=2)
def _layout(files: Files) -> Layout:
    return Layout(files.ordered, files.read)


def _modules(name: str) -> list[str]:
    """`@types/babel__core` declares `@babel/core`."""
    typed = name.removeprefix("@types/")
    return [name.lower(), f"@{typed.replace('__', '/')}" if "__" in typed else typed]


ECOSYSTEM = Ecosystem(
    read=_read,
    modules=_modules,
    separator="/",
    tools=r"""(@types/)?(react(-dom|-native)? | jest(-.*)? | mocha | chai) | preact | solid-js | vue | svelte | astro
        | next | nuxt | @sveltejs/.* | @angular/(core|compiler) | zone\.js | @nestjs/(core|platform-.*) | core-js
        | typescript | tslib | ts-(node|jest) | tsx | @(babel|swc)/(core|runtime) | esbuild | vite | webpack
        | vitest | @vitest/.* | jsdom | happy-dom | cypress | @playwright/test | reflect-metadata""",
    stubs=r"@types/.*",
    shims=r"buffer | constants | domain | process | punycode | querystring | string_decoder | timers | tty | vm",
    loads={
        r"knex | typeorm | sequelize | drizzle-orm | @prisma/client": (
            r"pg | mysql2? | mariadb | (better-)?sqlite3 | mssql | tedious | oracledb | mongodb | prisma"
        ),
        r"@nestjs/common": r"class-(validator|transformer) | rxjs",
    },
    settings=r"(?!(.*/)?src/)(.*/)?([^/]*\.(config|conf)\.\w+ | \.(babel|mocha|swc)rc[^/]* | [jt]sconfig[^/]*\.json)",
    is_nested=True,
)
