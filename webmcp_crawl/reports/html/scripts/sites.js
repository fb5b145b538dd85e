import { badge, batches, counted, el, facts, number, row, section, tags, url } from "./dom.js";
import { findingsSection } from "./findings.js";
import { graph } from "./graph.js";
import { ownersOn } from "./origins.js";
import { rankOf, run, SEVERITIES } from "./run.js";
import { offerRow } from "./tools.js";

const EVENT_TONES = { registered: "ok", changed: "high", rejected: "medium", removed: "info", listed: "low", called: "low", acted: "low", held: "medium" };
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
  const offers = page.offers.filter((offer) => offer.frame === index && !offer.inCode);
  const heading = el(
    "p.line",
    el("span.muted.small", depth ? "frame" : "top"),
    url("b", frame.url ?? page.url),
    frame.missed && badge("partial", "not inspected"),
    tags([frame.origin === "null" && "opaque origin", ...(frame.facts ?? [])]),
    page.status === "ok" && offers.length === 0 && !page.leftOut && el("span.where", "no tools"),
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

function callRow(call) {
  const heading = el("span.line", el("b.mono.clip", call.tool), call.status !== "completed" && badge("medium", call.status));
  return row("plain", [heading, el("span.muted.clamp", call.arguments)], () => [
    call.result && el("p.excerpt", call.result),
    facts({
      Arguments: el("code", call.arguments),
      Error: call.error,
      "Not judged": call.unjudged && `The last ${counted(call.unjudged, "character")} of the result`,
      Requests: call.requests && el("ul.places", call.requests.map((request) => el("li", request))),
    }),
  ]);
}

export function pageBody(page) {
  const owners = ownersOn([page]);
  const inCode = page.offers.filter((offer) => offer.inCode && offer.home);
  const frameless = page.offers.filter((offer) => offer.frame === undefined && !(offer.inCode && offer.home));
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
      "Code that was not read": page.unread?.join("; "),
      "Routes left out": page.routesLeftOut?.join(", "),
      "Why it was opened": page.opened,
      Driven: page.explored,
      "Left alone": page.leftAlone?.join(", "),
      Tampering: page.tampering?.join("; "),
    }),
    findingsSection(page.findings),
    owners.length > 0 && section("Who reaches whom", graph(owners)),
    frames.length + frameless.length > 0 &&
      section(frames.length ? "Frames and tools" : "Tools", frames, offerRows(frameless)),
    inCode.length > 0 && section("In the code, and not registered on this visit", offerRows(inCode)),
    page.calls && section("Calls", batches("div.rows", page.calls, callRow, 10)),
    page.events && timeline(page),
  ];
}

const pressing = (page) => page.findings.find((each) => !each.suppression && each.rule !== "not-inspected");
const worstOn = (page) => pressing(page)?.severity;
const toolsOn = (page) => (page.toolCount ? counted(page.toolCount, "tool") : page.status === "ok" ? "no tools" : "tools unknown");

/** What needs doing about a page, the most urgent first, each with its rank among all pages. */
function reasons(page) {
  const finding = pressing(page);
  const known = finding?.baseline === "unchanged";
  const others = page.findings.filter((each) => each !== finding && each.severity === finding?.severity).length;
  const named = finding && [finding.rule, finding.tool && ` in ${finding.tool.slice(0, 80).toWellFormed()}`, others > 0 && `, and ${others} more as grave`, known && " (in the baseline)"];
  const rank = finding && rankOf(finding.severity) + (known ? 2.25 : 0);
  return [
    finding && [rank, named.filter(Boolean).join("")],
    page.status !== "ok" && [page.cause === "screened" ? 11 : page.status === "skipped" ? 2.8 : 2.4, `Not inspected${page.status === "partial" ? " in full" : ""}: ${page.reason ?? page.status}`],
    page.cutShort && [2.45, `Cut short: ${page.explored}`],
    page.unread && [2.5, "Some of its code was not read"],
    page.unreached > 0 && [2.6, `${counted(page.unreached, "tool")} only in the code`],
  ]
    .filter(Boolean)
    .sort((first, second) => first[0] - second[0]);
}

const why = (page) => (page.reasons ??= reasons(page)).map(([, text]) => text).join(" · ");
const urgency = (page) => (page.reasons ??= reasons(page))[0]?.[0] ?? 10;

function pageRow(page) {
  const heading = el(
    "span.line",
    url("b", page.url),
    worstOn(page) && badge(worstOn(page)),
    page.status !== "ok" && badge(page.status, page.cause === "screened" ? page.cause : page.status),
    el("span.where", toolsOn(page)),
  );
  return row("plain", [heading, why(page) && el("span.muted.clamp", why(page))], () => pageBody(page));
}

export const sitesView = {
  id: "sites",
  title: run.unit === "listing" ? "Listings" : "Sites",
  noun: run.unit,
  items: () => run.pages.toSorted((first, second) => urgency(first) - urgency(second) || (second.toolCount ?? 0) - (first.toolCount ?? 0)),
  words: (page) => [
    ...[page.url, page.finalUrl, page.status, page.cause, page.http && `HTTP ${page.http}`, worstOn(page), toolsOn(page), why(page)],
    ...page.frames.flatMap((frame) => [frame.url, frame.facts]),
    ...page.offers.map((offer) => offer.tool.name),
    ...page.findings.map((finding) => finding.rule),
  ],
  filters: [
    { key: "status", label: "Status", order: ["ok", "partial", "blocked", "failed", "skipped"], of: (page) => page.status },
    { key: "cause", label: "Cause", of: (page) => (page.status === "ok" ? "none" : (page.cause ?? "other")) },
    { key: "worst", label: "Worst finding", order: [...SEVERITIES, "none"], of: (page) => worstOn(page) ?? "none" },
    { key: "tools", label: "Tools", of: (page) => (page.toolCount ? "some" : page.status === "ok" ? "none" : "unknown") },
  ],
  row: pageRow,
};
