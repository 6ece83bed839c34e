"""Components: files of markup with scripts in it. Each dialect is a `Reader`, which gives both as JavaScript."""

from typing import Final

from aftershock.languages.javascript.syntax.markup.angular import Angular
from aftershock.languages.javascript.syntax.markup.braces import Astro, Mdx, Svelte
from aftershock.languages.javascript.syntax.markup.reader import Reader
from aftershock.languages.javascript.syntax.markup.vue import Vue

__all__ = ["READERS", "Angular", "Reader", "Svelte", "Vue"]

READERS: Final[dict[str, type[Reader]]] = {
    ".vue": Vue,
    ".svelte": Svelte,
    ".astro": Astro,
    ".mdx": Mdx,
    ".nghtml": Angular,
}
