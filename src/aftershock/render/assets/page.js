"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const picture = byId("picture"), panel = byId("panel"), search = byId("search");
  if (!picture) return;

  const definitions = all(".definition");
  const boxes = all("[data-box]", picture), arrows = all(".arrow", picture);
  const targets = all("[data-node], [data-all]", picture);
  const targetOf = new Map(targets.filter((it) => it.dataset.node).map((it) => ["d" + it.dataset.node, it]));
  const MOST_LISTED = 300;
  let matches = definitions, chain = [], opener = null;

  // Dim all but the chosen chain, or else all but the matches.
  function paint() {
    const lit = chain.length ? chain : matches;
    const ids = new Set(lit.map((it) => it.id)), litBoxes = new Set(lit.map((it) => it.dataset.box));
    const steps = new Set(chain.slice(1).map((it, at) => `${chain[at].dataset.box} ${it.dataset.box}`));
    if (chain.length === 1) { // the end of every chain, so show what uses it
      for (const { dataset } of arrows.filter((it) => it.dataset.to === chain[0].dataset.box)) {
        steps.add(`${dataset.from} ${dataset.to}`);
      }
      for (const it of definitions.filter((it) => chainOf(it)[1] === chain[0])) {
        ids.add(it.id);
        litBoxes.add(it.dataset.box);
      }
    }
    for (const box of boxes) box.classList.toggle("dim", !litBoxes.has(box.dataset.box));
    for (const [id, target] of targetOf) {
      target.classList.toggle("dim", !ids.has(id));
      target.classList.toggle("chosen", id === chain[0]?.id);
    }
    for (const arrow of arrows) {
      const { from, to } = arrow.dataset, joinsLit = litBoxes.has(from) && litBoxes.has(to);
      const traced = joinsLit && steps.has(`${from} ${to}`);
      arrow.classList.toggle("traced", traced);
      arrow.classList.toggle("dim", chain.length ? !traced : !joinsLit);
    }
  }

  function chainOf(definition) {
    return all(".chain li a.name", definition).map((link) => byId(link.hash.slice(1)));
  }

  function open(title, body) {
    if (!panel.contains(document.activeElement)) opener = document.activeElement;
    byId("panel-title").replaceChildren(...title);
    byId("panel-body").replaceChildren(body);
    panel.hidden = false;
    panel.scrollTop = 0;
    document.documentElement.classList.add("open");
    panel.focus({ preventScroll: true });
    paint();
  }

  function close() {
    panel.hidden = true;
    document.documentElement.classList.remove("open");
    chain = [];
    history.replaceState(null, "", location.href.split("#")[0]);
    paint();
    opener?.focus({ preventScroll: true });
  }

  function summaryOf(definition) {
    return [...definition.querySelector("summary").cloneNode(true).childNodes];
  }

  function show(definition) {
    chain = chainOf(definition);
    open(summaryOf(definition), definition.querySelector(".facts").cloneNode(true));
    history.replaceState(null, "", "#" + definition.id);
    (targetOf.get(definition.id) ?? boxes[definition.dataset.box]).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function list(title, listed) {
    if (listed.length === 1) return show(listed[0]);
    const rows = Object.assign(document.createElement("ul"), { className: "list" });
    for (const definition of listed.slice(0, MOST_LISTED)) {
      const [name, ...rest] = summaryOf(definition);
      const link = { className: "name", href: "#" + definition.id, textContent: name.textContent };
      rows.appendChild(document.createElement("li")).append(Object.assign(document.createElement("a"), link), ...rest);
    }
    if (listed.length > MOST_LISTED) {
      rows.appendChild(document.createElement("li")).append(`and ${listed.length - MOST_LISTED} more; search to find them`);
    }
    chain = [];
    open([title], rows);
  }

  function activate(target) {
    const { node, all: box } = target.dataset;
    if (node) show(byId("d" + node));
    else list(target.getAttribute("aria-label"), definitions.filter((it) => it.dataset.box === box));
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const kind = document.querySelector("[name=kind]:checked").value;
    for (const definition of definitions) {
      const { id, kinds } = definition.dataset;
      const isOfKind = !kind || kinds.split(" ").includes(kind);
      definition.hidden = !(isOfKind && words.every((word) => id.toLowerCase().includes(word)));
    }
    matches = definitions.filter((it) => !it.hidden);
    const filtering = Boolean(kind || words.length);
    for (const hop of all(".hop")) {
      hop.hidden = !hop.querySelector(".definition:not([hidden])");
      if (filtering && matches.length <= MOST_LISTED) hop.open = true;
    }
    const button = byId("matches");
    button.hidden = !filtering;
    button.disabled = !matches.length;
    button.textContent = matches.length ? `List ${matches.length} of ${definitions.length}` : "No match";
    opener = null;
    close();
  }

  // The picture is one stop for Tab, and the arrow keys move within it.
  function neighbour(from, key) {
    const here = from.getBoundingClientRect();
    const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key] ?? [];
    const distance = (target) => {
      const there = target.getBoundingClientRect(), dx = Math.round(there.left - here.left), dy = there.top - here.top;
      const isAhead = across ? dx * across > 20 : Math.abs(dx) <= 20 && dy * down > 0;
      return isAhead ? Math.abs(Math.round(dx / 20)) * 1e5 + Math.abs(dy) : Infinity;
    };
    return targets.reduce((best, it) => (distance(it) < distance(best) ? it : best), from);
  }

  targets.forEach((target, at) => {
    target.setAttribute("role", "button");
    target.setAttribute("aria-label", target.querySelector("title").textContent);
    target.setAttribute("tabindex", at ? "-1" : "0");
  });
  picture.addEventListener("focusin", ({ target }) => {
    if (targets.includes(target)) for (const it of targets) it.setAttribute("tabindex", it === target ? "0" : "-1");
  });
  picture.addEventListener("click", (event) => {
    const target = event.target.closest("[role=button]");
    if (target) activate(target);
    else if (!panel.hidden) close();
  });
  picture.addEventListener("keydown", (event) => {
    if (!targets.includes(event.target) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") activate(event.target);
    else if (event.key.startsWith("Arrow")) neighbour(event.target, event.key).focus();
    else return;
    event.preventDefault();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.name");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(byId(link.hash.slice(1)));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !panel.hidden) close();
    else if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) search.focus();
    else if (event.key === "Enter" && event.target === search) byId("matches").click();
    else return;
    event.preventDefault();
  });
  byId("tools").addEventListener("input", filter);
  byId("matches").addEventListener("click", () => list(`${matches.length} of ${definitions.length} definitions`, matches));
  byId("close").addEventListener("click", close);
  byId("tools").hidden = false;

  function followAddress() {
    const named = byId(location.hash.slice(1));
    if (definitions.includes(named)) show(named);
  }
  addEventListener("hashchange", followAddress);
  addEventListener("load", followAddress);
})();
