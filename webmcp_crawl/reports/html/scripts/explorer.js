// The tabs, the search and the filters over the four views.
import { badge, button, byId, counted, el, number } from "./dom.js";
import { bodies, openDrawer } from "./drawer.js";
import { evidenceOf, findingBody, findingsView } from "./findings.js";
import { graph } from "./graph.js";
import { originsView } from "./origins.js";
import { run } from "./run.js";
import { pageBody, sitesView } from "./sites.js";
import { toolBody, toolsView } from "./tools.js";

Object.assign(bodies, { page: pageBody, tool: toolBody });

const search = byId("search");
const views = [findingsView, sitesView, toolsView, ...(run.unit === "listing" ? [] : [originsView])];
let current;

function matching(view) {
  const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = view.menus.filter(({ select }) => select.selectedIndex > 0);
  return view.all.filter(
    (item) =>
      chosen.every(({ of, select, values }) => of(item) === values[select.selectedIndex - 1]) &&
      terms.every((term) => (item.searched ??= view.words(item).join("\n").toLowerCase()).includes(term)),
  );
}

function refresh() {
  for (const view of views) {
    view.found = matching(view);
    view.tab.lastChild.textContent = number(view.found.length);
  }
  const { found, all, noun, none } = current;
  const whole = counted(all.length, noun);
  const nothing = all.length ? "Nothing matches the search and filters." : (none ?? `No ${noun.split(" ").at(-1)}s.`);
  byId("tally").textContent = found.length === all.length ? whole : `${number(found.length)} of ${whole}`;
  byId("results").replaceChildren(found.length ? current.draw(found) : el("p.card.empty", nothing));
}

/** A menu of the values that occur, if there is a choice to make. */
function menus({ label, order, of }, items) {
  const counts = new Map();
  for (const item of items) counts.set(of(item), (counts.get(of(item)) ?? 0) + 1);
  const values = order?.filter((value) => counts.has(value)) ?? [...counts.keys()].sort();
  const options = values.map((value) => el("option", `${value} (${number(counts.get(value))})`));
  const select = el("select", el("option", `${label}: any`), options);
  select.ariaLabel = label;
  select.addEventListener("change", refresh);
  return values.length > 1 ? [{ of, select, values }] : [];
}

function showView(view) {
  current = view;
  for (const { tab } of views) {
    tab.ariaSelected = String(tab === view.tab);
    tab.tabIndex = tab === view.tab ? 0 : -1;
  }
  byId("panel").setAttribute("aria-labelledby", view.tab.id);
  byId("filters").replaceChildren(...view.menus.map(({ select }) => select));
  refresh();
}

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
  item.querySelector("button").addEventListener("click", () => {
    openDrawer([badge(finding.severity), " ", finding.rule], [el("p", finding.message), findingBody(finding)]);
  });
}

for (const view of views) {
  view.all = view.items();
  view.menus = view.filters.flatMap((filter) => menus(filter, view.all));
  view.tab = button("button", () => showView(view), view.title, el("span.count"));
  Object.assign(view.tab, { id: `tab-${view.id}`, role: "tab" }).setAttribute("aria-controls", "panel");
  byId("tabs").append(view.tab);
}
byId("tabs").addEventListener("keydown", moveBetweenTabs);
search.addEventListener("input", refresh);
document.addEventListener("keydown", focusSearch);
document.querySelectorAll("[data-finding]").forEach(enliven);
if (originsView.all?.length) {
  byId("reach").append(graph(originsView.all, { maxOwners: 2, maxRows: 4 }));
  byId("reach").hidden = false;
}
showView(run.findings.length ? findingsView : sitesView);
byId("explorer").hidden = false;
