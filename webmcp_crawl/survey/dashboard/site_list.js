// The list of sites. The search, the chosen list and the number of rows live in the URL's fragment.
const STEP = 100;
const { lists, sites } = JSON.parse(document.getElementById("data").textContent);
const [search, menu, tally, body, more] = ["search", "list", "tally", "sites", "more"].map((id) =>
  document.getElementById(id),
);
const number = (value) => value.toLocaleString("en");
const state = () => new URLSearchParams(location.hash.slice(1));
const rowCount = () => Math.max(STEP, Number(state().get("rows")) || 0);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const badge = (word) => element("span", { className: `badge ${word}` }, word);

function row([site, file, status, tools, worst]) {
  // Only a full inspection shows that there are no more tools, or no findings.
  const known = status === "ok";
  return element(
    "tr",
    {},
    element("td", { className: "host" }, file ? element("a", { href: `sites/${file}` }, site) : site),
    element("td", {}, status ? badge(status) : "no record"),
    element("td", { className: "number" }, known ? number(tools) : "unknown"),
    element("td", { className: "number" }, worst ? badge(worst) : known ? "none" : "unknown"),
  );
}

// A pasted URL or host finds the site that it is on.
function matcher(text) {
  const host = text.trim().toLowerCase().replace(/^\w+:\/\//, "").replace(/(:\d+)?\/.*|(?<=\..*):\d+$/, "");
  return ([site, , status, , worst]) =>
    site.includes(host) || host.endsWith(`.${site}`) || host === status || host === worst;
}

function draw() {
  const text = state().get("q") ?? "";
  const name = state().get("list") ?? "";
  const found = sites.filter(matcher(text));
  const counts = lists.map(() => 0);
  for (const site of found) for (const list of site[5]) counts[list] += 1;
  const chosen = lists.findIndex(([key]) => key === name);
  const listed = name ? found.filter((site) => site[5].includes(chosen)) : found;

  const option = (value, label, count) => element("option", { value }, `${label} (${number(count)})`);
  menu.replaceChildren(
    option("", "All sites", found.length),
    ...lists.flatMap(([key, label], at) => (counts[at] || key === name ? option(key, label, counts[at]) : [])),
  );
  menu.value = name;
  search.value = text;
  body.replaceChildren(...listed.slice(0, rowCount()).map(row));
  more.hidden = listed.length <= rowCount();
  const total = `${number(listed.length)} site${listed.length === 1 ? "" : "s"}`;
  tally.textContent = more.hidden ? total : `The first ${number(rowCount())} of ${total}`;
  if (name && chosen < 0) tally.textContent = "This night has no such list. Choose another.";
}

// Typing and showing more replace the history entry, so that Back does not undo them one by one.
function go(changes, method) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  history[method](null, "", `#${next}`);
  draw();
}

search.addEventListener("input", () => go({ q: search.value, rows: "" }, "replaceState"));
menu.addEventListener("change", () => go({ list: menu.value, rows: "" }, "pushState"));
more.addEventListener("click", () => go({ rows: 2 * rowCount() }, "replaceState"));
addEventListener("hashchange", draw);
draw();
if (!location.hash) search.focus({ preventScroll: true });
