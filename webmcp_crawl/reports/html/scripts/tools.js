import { badge, batches, el, facts, number, row, section, tags } from "./dom.js";
import { pageLink } from "./drawer.js";
import { findingsSection } from "./findings.js";
import { rankOf, run, SEVERITIES, spreadOf, worstOf } from "./run.js";

/** The text, with what the findings quote from it marked. */
function marked(text, findings) {
  const spans = findings
    .filter((finding) => finding.excerpt?.[1] && !finding.suppression)
    .map(({ excerpt: [, match], severity }) => ({ start: text.indexOf(match), match, severity }))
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
  const under = (root) => findings.filter((finding) => finding.path?.startsWith(root));
  // A schema scrolls, so the keyboard must be able to reach it.
  const schema = (title, text, root) =>
    text && section(title, Object.assign(el("pre.schema", marked(text, under(root))), { tabIndex: 0 }));
  return [
    tool.description ? el("p.excerpt", marked(tool.description, under("description"))) : el("p.muted", "No description."),
    schema(tool.unparsed ? "Input schema, which is not usable" : "Input schema", tool.schema, "inputSchema"),
    schema("Output schema", tool.output, "outputSchema"),
  ];
}

export function toolBody(tool) {
  const unlisted = tool.pageCount - tool.pages.length;
  return [
    definition(tool, tool.findings),
    facts({ Title: tool.title, API: tool.api, Annotations: tool.hints?.join(", ") ?? "none" }),
    findingsSection(tool.findings),
    section(
      `On ${spreadOf(tool)}`,
      batches("ul.places", tool.pages, (page) => el("li", pageLink(page)), 5),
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
    facts({
      Title: tool.title,
      Annotations: tool.hints?.join(", ") ?? "none",
      Source: offer.source && el("code", offer.source),
      "Exposed to": offer.exposedTo?.join(", "),
      Form: offer.form,
      "Old API": offer.deprecated,
    }),
  ]);
}

const toolRow = (tool) => row("plain", toolSummary(tool, tool.findings, [], spreadOf(tool)), () => toolBody(tool));

export const toolsView = {
  id: "tools",
  title: "Tools",
  noun: "distinct tool",
  items: () =>
    run.tools.toSorted(
      (first, second) =>
        rankOf(worstOf(first.findings)) - rankOf(worstOf(second.findings)) || second.pageCount - first.pageCount,
    ),
  words: (tool) => [
    ...[tool.name, tool.title, tool.description, tool.schema, tool.output, tool.hints],
    ...tool.pages.map((page) => page.url),
  ],
  filters: [
    { label: "Worst finding", order: [...SEVERITIES, "none"], of: (tool) => worstOf(tool.findings) ?? "none" },
    { label: "API", of: (tool) => tool.api },
  ],
  draw: (tools) => batches("div.rows", tools, toolRow),
};
