import { badge, batches, counted, el, facts, number, row, section, tags } from "./dom.js";
import { findingsSection } from "./findings.js";
import { graph } from "./graph.js";
import { ownersOn } from "./origins.js";
import { rankOf, run, SEVERITIES, worstOf } from "./run.js";
import { offerRow } from "./tools.js";

const EVENT_TONES = { registered: "ok", changed: "high", rejected: "medium", removed: "info", listed: "low", called: "low" };
const MAX_INDENT = 4;

const offerRows = (offers) => offers.length > 0 && batches("div.rows", offers, offerRow, 20);

/** Each frame after its parent, with its depth. A frame whose parents form a loop counts as a top one. */
function inTreeOrder(frames) {
  const ordered = new Map();
  const visit = (index, depth) => {
    if (ordered.has(index)) return;
    ordered.set(index, depth);
    frames.forEach((frame, child) => frame.parent === index && visit(child, depth + 1));
  };
  frames.forEach((frame, index) => frame.parent === undefined && visit(index, 0));
  frames.forEach((_, index) => visit(index, 0));
  return [...ordered];
}

function frameBlock(page, [index, depth]) {
  const frame = page.frames[index];
  const offers = page.offers.filter((offer) => offer.frame === index);
  const heading = el(
    "p.line",
    el("span.muted.small", depth ? "frame" : "top"),
    el("b.clip", frame.url ?? page.url),
    frame.missed && badge("partial", "not inspected"),
    tags([frame.origin === "null" && "opaque origin", ...(frame.facts ?? [])]),
    !frame.missed && offers.length === 0 && !page.leftOut && el("span.where", "no tools"),
  );
  const block = el("div.frame.stack", heading, frame.missed && el("p.muted", frame.missed), offerRows(offers));
  block.style.setProperty("--depth", Math.min(depth, MAX_INDENT));
  return block;
}

function timeline(page) {
  const span = Math.max(1, ...page.events.map((event) => event.ms));
  const eventItem = (event) => {
    const dot = el("i");
    dot.style.left = `${(100 * Math.max(0, event.ms)) / span}%`;
    const origin = event.frame > 0 && page.frames[event.frame].origin;
    return el(
      `li.${EVENT_TONES[event.type]}`,
      el("span.number.muted", `${number(event.ms)} ms`),
      el("span.track", dot),
      el(
        "span",
        el("span.line", el("span.badge", event.type), event.tool && el("code.clip", event.tool), origin && el("span.muted.small.clip", `in ${origin}`)),
        event.details && el("span.muted.small.clamp", event.details.join(" · ")),
      ),
    );
  };
  return section("Timeline", batches("ol.timeline", page.events, eventItem, 15));
}

export function pageBody(page) {
  const owners = ownersOn([page]);
  const frameless = page.offers.filter((offer) => offer.frame === undefined);
  const frames = inTreeOrder(page.frames).map((frame) => frameBlock(page, frame));
  const leftOut = page.brief ? "its frames, tools and timeline" : page.leftOut?.join(", ");
  return [
    page.status !== "ok" &&
      el(`p.notice.${page.status}`, el("b", `Not fully inspected (${page.status}). `), page.reason),
    leftOut && el("p.notice.info", `Left out of this report for size, and kept in pages.jsonl: ${leftOut}.`),
    facts({
      "Redirected to": page.finalUrl,
      Visit: [page.http && `HTTP ${page.http}`, page.ms && `${number(page.ms)} ms`].filter(Boolean).join(", "),
      "Linked from": page.seed,
      "Origin trial": page.trial,
      "Frames that did not load": page.unloaded?.join(", "),
      "Scripts that did not run": page.failedScripts?.join(", "),
      Tampering: page.tampering?.join("; "),
    }),
    findingsSection(page.findings),
    owners.length > 0 && section("Who reaches whom", graph(owners)),
    frames.length + frameless.length > 0 &&
      section(frames.length ? "Frames and tools" : "Tools", frames, offerRows(frameless)),
    page.events && timeline(page),
  ];
}

function pageRow(page) {
  const worst = worstOf(page.findings.filter((finding) => finding.rule !== "not-inspected"));
  const known = page.status === "ok" ? "no tools" : "tools unknown";
  const heading = el(
    "span.line",
    el("b.clip", page.url),
    worst && badge(worst),
    page.status !== "ok" && badge(page.status),
    el("span.where", page.toolCount ? counted(page.toolCount, "tool") : known),
  );
  return row("plain", [heading, page.reason && el("span.muted.clamp", page.reason)], () => pageBody(page));
}

function worstPageFirst(first, second) {
  return (
    rankOf(worstOf(first.findings)) - rankOf(worstOf(second.findings)) ||
    (first.status === "ok") - (second.status === "ok") ||
    (second.toolCount ?? 0) - (first.toolCount ?? 0)
  );
}

export const sitesView = {
  id: "sites",
  title: run.unit === "listing" ? "Listings" : "Sites",
  noun: run.unit,
  items: () => run.pages.toSorted(worstPageFirst),
  words: (page) => [
    ...[page.url, page.finalUrl, page.reason, page.cause],
    ...page.frames.map((frame) => frame.url),
    ...page.offers.map((offer) => offer.tool.name),
    ...page.findings.map((finding) => finding.rule),
  ],
  filters: [
    { label: "Status", order: ["ok", "partial", "blocked", "failed", "skipped"], of: (page) => page.status },
    { label: "Worst finding", order: [...SEVERITIES, "none"], of: (page) => worstOf(page.findings) ?? "none" },
    { label: "Tools", of: (page) => (page.toolCount ? "some" : page.status === "ok" ? "none" : "unknown") },
  ],
  draw: (pages) => batches("div.rows", pages, pageRow),
};
