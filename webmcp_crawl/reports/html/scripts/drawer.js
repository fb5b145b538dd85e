// A finding, tool or page opened from elsewhere, over the list so that one's place in it is kept.
import { address, amend, go, onAddress } from "./address.js";
import { button, byId, el } from "./dom.js";

const drawer = byId("drawer");
// Each panel as the reader left it, with its open rows and its scroll position.
const drawn = new Map();
let showing;

// Findings, tools and pages all link to one another. explorer.js says here how each kind is found and drawn, so
// that their modules need not import each other.
export const panels = {};

/** `depth` counts the steps in the history since the panel was closed. */
export function openDrawer(kind, id) {
  go({ open: `${kind}:${id}` }, { state: { depth: (history.state?.depth ?? 0) + 1, shared: isShared() } });
}

// A panel that came with the address has no step before it to go back to.
const isShared = () => drawer.open && (history.state?.shared ?? true);

function close() {
  if (!isShared()) return history.go(-history.state.depth);
  go({ open: "" });
}

function show() {
  const name = address().get("open");
  if (showing) showing.scroll = drawer.scrollTop;
  if (name && !drawn.has(name)) {
    const [, kind, id] = name.match(/^(finding|page|tool):(.*)/s) ?? [];
    const [title, body] = panels[kind]?.(id) ?? ["Not in this report", el("p", "The address names something that this run does not list.")];
    drawn.set(name, { title: el("span", title), body: el("div.body.stack", body), scroll: 0 });
  }
  showing = drawn.get(name);
  if (!showing) return drawer.close();
  byId("drawer-title").replaceChildren(showing.title);
  byId("drawer-body").replaceChildren(showing.body);
  byId("drawer-back").hidden = (history.state?.depth ?? 0) < (history.state?.shared ? 1 : 2);
  if (!drawer.open) drawer.showModal();
  drawer.scrollTop = showing.scroll;
  byId("drawer-title").focus({ preventScroll: true });
}

/** A button that looks like a link. No page's URL is ever a real link: a scanned site may be hostile. */
const drawerLink = (label, kind, id) => button("button.link", () => openDrawer(kind, id), label);
export const pageLink = (page) => drawerLink(page.url ?? "(no name)", "page", page.id);
export const toolLink = (tool) => drawerLink(tool.name || "(no name)", "tool", tool.id);

onAddress(show);
byId("drawer-close").addEventListener("click", close);
byId("drawer-back").addEventListener("click", () => history.back());
drawer.addEventListener("cancel", (event) => {
  if (!event.cancelable) return amend({ open: "" });
  event.preventDefault();
  close();
});
drawer.addEventListener("click", (event) => {
  if (event.target === drawer && event.clientX < drawer.getBoundingClientRect().left) close();
});
