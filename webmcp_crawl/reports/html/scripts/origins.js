// Who reaches whom: every way in which a tool leaves the origin that registered it.
import { badge, batches, counted, el, row, tags } from "./dom.js";
import { pageLink } from "./drawer.js";
import { graph, KINDS, strongerKind, worseSeverity } from "./graph.js";
import { addOnce, rankOf, run, SEVERITIES, worstOf } from "./run.js";

function topOrigin(page, offer) {
  let frame = page.frames[offer.frame];
  for (let steps = 0; frame?.parent !== undefined && steps < page.frames.length; steps++) {
    frame = page.frames[frame.parent];
  }
  return frame?.origin;
}

function* crossings(page) {
  const reach = page.reach ?? [];
  for (const { tool, from_origin: from, to_origin: to, delivered } of reach) {
    const offers = page.offers.filter((offer) => offer.tool.name === tool && offer.origin === from);
    const severity = offers.map((offer) => worstOf(offer.findings)).reduce(worseSeverity, undefined);
    if (to === "*") yield { from, to: "any site", tool, severity, kind: delivered ? "confirmed" : "framed" };
    else yield { from, to, tool, severity, kind: delivered ? "delivered" : "exposed" };
  }
  for (const offer of page.offers.filter((each) => !each.inCode)) {
    const crossing = { from: offer.origin, tool: offer.tool.name, severity: worstOf(offer.findings) };
    for (const to of offer.exposedTo ?? []) yield { ...crossing, to: to.replace(/^(\w+:\/\/[^/]+)\/.*/s, "$1"), kind: "exposed" };
    yield { ...crossing, to: topOrigin(page, offer), kind: "embedded" };
  }
}

function remember(map, key, create) {
  if (!map.has(key)) map.set(key, create());
  return map.get(key);
}

const byUrgency = (size) => (first, second) =>
  rankOf(first.severity) - rankOf(second.severity) ||
  size(second) - size(first) ||
  (second.kind === "delivered") - (first.kind === "delivered");

/** The origins whose tools reach another on these pages, the worst and widest first. */
export function ownersOn(pages) {
  const owners = new Map();
  for (const page of pages) {
    for (const { from, to, tool, severity, kind } of crossings(page)) {
      if (!from || !to || from === to) continue;
      const owner = remember(owners, from, () => ({ id: from, origin: from, tools: new Set(), links: new Map() }));
      const link = remember(owner.links, to, () => ({ to, tools: new Set(), pages: [] }));
      addOnce(link.pages, page);
      for (const part of [owner, link]) {
        part.tools.add(tool);
        part.kind = strongerKind(part.kind, kind);
        part.severity = worseSeverity(part.severity, severity);
      }
    }
  }
  for (const owner of owners.values()) {
    owner.links = [...owner.links.values()].sort(byUrgency((link) => link.pages.length));
  }
  return [...owners.values()].sort(byUrgency((owner) => owner.links.length));
}

function linkItem({ to, kind, tools, pages }) {
  const others = pages.length > 1 && ` and ${counted(pages.length - 1, "other page")}`;
  return el(
    "li",
    el("span.line", el("b", to), tags([kind]), el("code.clip", [...tools].slice(0, 20).join(", "))),
    el("span.small.muted", "on ", pageLink(pages[0]), others),
  );
}

function ownerRow(owner) {
  const reach = `${counted(owner.tools.size, "tool")} to ${counted(owner.links.length, "origin")}`;
  const summary = el("span.line", el("b", owner.origin), owner.severity && badge(owner.severity), el("span.where", reach));
  return row("plain", summary, () => batches("ul.places", owner.links, linkItem, 10));
}

export const originsView = {
  id: "origins",
  title: "Origins",
  noun: "origin",
  none: "No tool was seen to reach from one origin to another.",
  items: () => ownersOn(run.pages),
  words: (owner) => [owner.origin, owner.severity, ...owner.tools, ...owner.links.flatMap((link) => [link.to, link.kind])],
  filters: [
    { key: "worst", label: "Worst finding", order: [...SEVERITIES, "none"], of: (owner) => owner.severity ?? "none" },
    { key: "reach", label: "Reach", order: Object.keys(KINDS), of: (owner) => owner.kind },
  ],
  above: (owners) => el("div.card", graph(owners)),
  row: ownerRow,
};
