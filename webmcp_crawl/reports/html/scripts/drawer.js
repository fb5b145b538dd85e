// A finding, tool or page opened from elsewhere, over the list so that one's place in it is kept.
import { button, byId, el } from "./dom.js";

const drawer = byId("drawer");
const trail = [];

function showLast() {
  const { title, body } = trail.at(-1);
  byId("drawer-title").replaceChildren(title);
  byId("drawer-body").replaceChildren(body);
  byId("drawer-back").hidden = trail.length < 2;
  if (!drawer.open) drawer.showModal();
  drawer.scrollTop = 0;
  byId("drawer-title").focus();
}

export function openDrawer(title, body) {
  if (!drawer.open) trail.length = 0;
  trail.push({ title: el("span", title), body: el("div.body.stack", body) });
  showLast();
}

/** A button that looks like a link. No page's URL is ever a real link: a scanned site may be hostile. */
const drawerLink = (label, body) => button("button.link", () => openDrawer(label, body()), label);

// Findings, tools and pages all link to one another. explorer.js says here how each is drawn, so that their
// modules need not import each other.
export const bodies = {};
export const pageLink = (page) => drawerLink(page.url ?? "(no name)", () => bodies.page(page));
export const toolLink = (tool) => drawerLink(tool.name || "(no name)", () => bodies.tool(tool));

byId("drawer-close").addEventListener("click", () => drawer.close());
byId("drawer-back").addEventListener("click", () => {
  trail.pop();
  showLast();
});
drawer.addEventListener("click", (event) => {
  if (event.target === drawer && event.clientX < drawer.getBoundingClientRect().left) drawer.close();
});
