// The tabs, the search and the filters over the four views.
import { address, amend, go, onAddress, showAddress } from "./address.js";
import { badge, batches, button, byId, counted, el, number } from "./dom.js";
import { openDrawer, panels } from "./drawer.js";
import { evidenceOf, findingBody, findingsView } from "./findings.js";
import { graph } from "./graph.js";
import { originsView } from "./origins.js";
import { run } from "./run.js";
import { pageBody, sitesView } from "./sites.js";
import { toolBody, toolsView } from "./tools.js";

const MOST_PRINTED = 2000;
const search = byId("search");
const views = [findingsView, sitesView, toolsView, ...(run.unit === "listing" ? [] : [originsView])];
const panelOf = (items, draw) => (id) => items.filter((item) => item.id === id).map(draw)[0];
let current;
// The part of the address that the list on the screen was drawn for.
let drawnFor;

Object.assign(panels, {
  finding: panelOf(run.findings, (each) => [[badge(each.severity), " ", each.rule], [el("p", each.message), findingBody(each)]]),
  page: panelOf(run.pages, (page) => [page.url ?? "(no name)", pageBody(page)]),
  tool: panelOf(run.tools, (tool) => [tool.name || "(no name)", toolBody(tool)]),
});

const countOf = (view, items) => view.count?.(items) ?? items.length;

/** The view's items that match the search and, in the open tab, every filter but `except`. */
function matching(view, except) {
  const state = address();
  const terms = (state.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = view.filters.filter((filter) => view === current && filter !== except && state.has(filter.key));
  const words = (item) => (item.searched ??= view.words(item).flat().filter(Boolean).join("\n").toLowerCase());
  return view.all.filter(
    (item) => chosen.every(({ key, of }) => of(item) === state.get(key)) && terms.every((term) => words(item).includes(term)),
  );
}

/** Each value counts what choosing it would show. */
function fillMenu(view, filter) {
  const chosen = address().get(filter.key);
  const groups = Map.groupBy(matching(view, filter), filter.of);
  const values = [...new Set([...filter.values, ...(chosen === null ? [] : [chosen])])];
  const option = (value) => Object.assign(el("option", `${value} (${number(countOf(view, groups.get(value) ?? []))})`), { value });
  filter.select.replaceChildren(Object.assign(el("option", `${filter.label}: any`), { value: "" }), ...values.map(option));
  filter.select.value = chosen ?? "";
  filter.select.hidden = filter.values.length < 2 && chosen === null;
}

function tallyOf(view, found) {
  const [some, all] = [countOf(view, found), countOf(view, view.all)];
  const whole = found.length === view.all.length || some > all ? counted(some, view.noun) : `${number(some)} of ${counted(all, view.noun)}`;
  const aside = view.aside?.(found);
  const rows = (some !== found.length || aside) && `in ${counted(found.length, "row")}`;
  return [whole, aside, rows].filter(Boolean).join(", ");
}

/** A row that is open is named in the address. */
function addressedRow(view, item) {
  const details = view.row(item);
  if (address().getAll("row").includes(item.id)) Object.assign(details, { open: true }).fill();
  details.addEventListener("toggle", () => {
    const others = address().getAll("row").filter((id) => id !== item.id);
    if (details.isConnected) amend({ row: details.open ? [...others.slice(-20), item.id] : others });
  });
  return details;
}

function drawList() {
  const state = address();
  const list = [...state].filter(([key]) => !["open", "row", "shown"].includes(key)).join();
  if (list === drawnFor) return;
  drawnFor = list;
  const before = current;
  current = views.find((view) => view.id === state.get("tab")) ?? (run.findings.length ? findingsView : sitesView);
  search.value = state.get("q") ?? "";
  for (const view of views) {
    view.found = matching(view);
    view.tab.lastChild.textContent = number(countOf(view, view.found));
    Object.assign(view.tab, { ariaSelected: String(view === current), tabIndex: view === current ? 0 : -1 });
  }
  const view = current;
  byId("panel").setAttribute("aria-labelledby", view.tab.id);
  if (view !== before) byId("filters").replaceChildren(...view.filters.map(({ select }) => select));
  for (const filter of view.filters) fillMenu(view, filter);
  byId("tally").textContent = tallyOf(view, view.found);
  const nothing = view.all.length ? "Nothing matches the search and filters." : (view.none ?? `No ${view.noun}s.`);
  const rows = batches("div.rows", view.found, (item) => addressedRow(view, item), Number(state.get("shown")) || undefined, (shown) => amend({ shown }));
  byId("results").replaceChildren(view.found.length ? el("div.stack", view.above?.(view.found), rows) : el("p.card.empty", nothing));
}

const NEW_LIST = { row: "", shown: "" };
const showView = (view) => go({ tab: view.id, q: address().get("q") }, { base: "" });

function moveBetweenTabs(event) {
  const at = views.indexOf(current);
  const to = { ArrowRight: (at + 1) % views.length, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  showView(views.at(to));
  current.tab.focus();
}

function focusSearch(event) {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey || byId("drawer").open) return;
  event.preventDefault();
  search.focus();
}

function enliven(item) {
  const finding = run.findings[item.dataset.finding];
  item.querySelector(".excerpt")?.replaceWith(evidenceOf(finding, { brief: true }));
  item.querySelector("button").addEventListener("click", () => openDrawer("finding", finding.id));
}

for (const view of views) {
  view.all = view.items();
  for (const filter of view.filters) {
    const present = new Set(view.all.map(filter.of));
    filter.values = filter.order?.filter((value) => present.has(value)) ?? [...present].sort();
    filter.select = Object.assign(el("select"), { ariaLabel: filter.label });
    filter.select.addEventListener("change", () => go({ tab: view.id, [filter.key]: filter.select.value, ...NEW_LIST }));
  }
  view.tab = button("button", () => showView(view), view.title, el("span.count"));
  Object.assign(view.tab, { id: `tab-${view.id}`, role: "tab" }).setAttribute("aria-controls", "panel");
  byId("tabs").append(view.tab);
}
byId("tabs").addEventListener("keydown", moveBetweenTabs);
// Typing takes no step in the history, so that Back does not undo it letter by letter.
search.addEventListener("input", () => {
  amend({ q: search.value, ...NEW_LIST });
  drawList();
});
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({}, { base: link.hash.slice(1) });
    byId("explorer").scrollIntoView();
    current.tab.focus({ preventScroll: true });
  });
}
addEventListener("beforeprint", () => byId("results").querySelector(":scope > * > .batches")?.showUpTo(MOST_PRINTED));
document.addEventListener("keydown", focusSearch);
document.querySelectorAll("[data-finding]").forEach(enliven);
if (originsView.all?.length) {
  byId("reach").append(graph(originsView.all, { maxOwners: 2, maxRows: 4 }));
  byId("reach").hidden = false;
}
byId("explorer").hidden = false;
onAddress(drawList);
showAddress();
// A shared address is about its list, which begins below the verdict.
if (address().size > 0 && history.state?.scroll === undefined) byId("explorer").scrollIntoView();
