import { badge, batches, el, facts, number, row, section, tags } from "./dom.js";
import { pageLink } from "./drawer.js";
import { findingsSection } from "./findings.js";
import { rankOf, run, SEVERITIES, spreadOf, worstOf } from "./run.js";

/** The text, with what the findings quote from it marked. In a schema, quotation marks are escaped. */
function marked(text, findings) {
  const quotes = (finding) => [finding, ...finding.places].map((each) => each.excerpt?.[1]).filter(Boolean);
  const spans = findings
    .filter((finding) => !finding.suppression)
    .flatMap((finding) => quotes(finding).map((quote) => ({ quote, severity: finding.severity })))
    .map(({ quote, severity }) => ({ match: text.includes(quote) ? quote : JSON.stringify(quote).slice(1, -1), severity }))
    .map((span) => ({ ...span, start: text.indexOf(span.match) }))
    .filter(({ start }) => start >= 0)
    .sort((first, second) => first.start - second.start);
  const parts = [];
  let done = 0;
  for (const { start, match, severity } of spans) {
    if (start < done) continue;
    parts.push(text.slice(done, start), el(`mark.${severity}`, match));
    done = start + match.length;
  }
  return [...parts, text.slice(done)];
}

function definition(tool, findings) {
  const under = (root) => findings.filter((each) => [each, ...each.places].some(({ path }) => path?.startsWith(root)));
  // A schema scrolls, so the keyboard must be able to reach it.
  const schema = (title, text, root) =>
    text && section(title, Object.assign(el("pre.schema", marked(text, under(root))), { tabIndex: 0 }));
  return [
    tool.description ? el("p.excerpt", marked(tool.description, under("description"))) : el("p.muted", "No description."),
    schema(tool.unparsed ? "Input schema, which is not usable" : "Input schema", tool.schema, "inputSchema"),
    schema("Output schema", tool.output, "outputSchema"),
  ];
}

function reachOf(offer) {
  if (offer.steps) return ["Seen after these steps:", el("ol.steps", offer.steps.map((step) => el("li", step)))];
  if (!offer.inCode) return offer.home && "Seen: the page registered it with no click or call";
  if (offer.unreached) return "Only defined: no page that was visited registered it";
  return offer.home ? "Defined here, and seen on another page of the site" : "Defined in the source code";
}

const offerFacts = (offer) => ({
  ...Object.fromEntries(run.columns.map((column, at) => [column, offer.can[at]])),
  Reached: reachOf(offer),
  Source: offer.source,
  "Not resolved": offer.unresolved?.join(", "),
  "Exposed to": offer.exposedTo?.join(", "),
  Form: offer.form,
  "Old API": offer.deprecated,
});

const toolFacts = (tool) => ({ Title: tool.title, "By its text": tool.does, Annotations: tool.hints?.join(", ") ?? "none" });

/** Pages of which the same facts are true. */
function offersItem(offers) {
  const pages = batches("ul.places", [...new Set(offers.map((offer) => offer.page))], (page) => el("li", pageLink(page)), 3);
  return el("li", pages, facts(offerFacts(offers[0])));
}

export function toolBody(tool) {
  const unlisted = tool.pageCount - tool.pages.length;
  // Where a page has registered the tool, the pages that only carry its code say little.
  const offers = tool.offers.toSorted((first, second) => Boolean(first.inCode) - Boolean(second.inCode));
  return [
    definition(tool, tool.findings),
    facts({ ...toolFacts(tool), API: tool.api }),
    findingsSection(tool.findings),
    section(
      `On ${spreadOf(tool)}`,
      batches("ul.places", [...Map.groupBy(offers, (offer) => JSON.stringify([offerFacts(offer), offer.steps])).values()], offersItem, 3),
      unlisted > 0 && el("p.muted", `And ${number(unlisted)} more, in pages.jsonl.`),
    ),
  ];
}

function toolSummary(tool, findings, labels, aside) {
  const worst = worstOf(findings);
  const name = el("b.mono.clip", tool.name || "(no name)");
  const kinds = tags([tool.api === "declarative" && "form", ...labels]);
  return [
    el("span.line", name, worst && badge(worst), kinds, aside && el("span.where", aside)),
    el("span.muted.clamp", tool.description?.slice(0, 400).toWellFormed()),
  ];
}

/** A tool as one page offers it. */
export function offerRow(offer) {
  const { tool, findings } = offer;
  const shared = tool.pageCount > 1 && `on ${spreadOf(tool)}`;
  return row("plain", toolSummary(tool, findings, offer.facts ?? [], shared), () => [
    definition(tool, findings),
    facts({ ...toolFacts(tool), ...offerFacts(offer) }),
  ]);
}

const reached = (tool) => (tool.offers.some((offer) => offer.unreached) ? "in the code" : "seen");
const labels = (tool) => [tool.offers.every((offer) => offer.inCode) && "in the code", tool.offers.some((offer) => offer.steps) && "after steps"];
const toolRow = (tool) => row("plain", toolSummary(tool, tool.findings, labels(tool), spreadOf(tool)), () => toolBody(tool));

export const toolsView = {
  id: "tools",
  title: "Tools",
  noun: "tool",
  // What the code says of a tool is not listed again if the site has registered it.
  items: () =>
    run.tools
      .filter((tool) => tool.offers.some((offer) => offer.key))
      .sort((first, second) => rankOf(worstOf(first.findings)) - rankOf(worstOf(second.findings)) || second.pageCount - first.pageCount),
  count: (tools) => new Set(tools.flatMap((tool) => tool.offers.map((offer) => offer.key)).filter(Boolean)).size,
  words: (tool) => [
    ...[tool.name, tool.title, tool.description, tool.schema, tool.output, tool.hints, tool.does],
    ...[tool.api === "declarative" && "form", worstOf(tool.findings), labels(tool), spreadOf(tool)],
    ...tool.offers.flatMap((offer) => [offer.page.url, offer.source, offer.form, offer.facts, offer.can]),
  ],
  filters: [
    { key: "worst", label: "Worst finding", order: [...SEVERITIES, "none"], of: (tool) => worstOf(tool.findings) ?? "none" },
    { key: "reached", label: "Reached", order: ["seen", "in the code"], of: reached },
    { key: "api", label: "API", of: (tool) => tool.api },
  ],
  row: toolRow,
};
