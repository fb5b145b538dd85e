import { badge, batches, el, facts, number, row, section, tags } from "./dom.js";
import { pageLink, toolLink } from "./drawer.js";
import { run, SEVERITIES } from "./run.js";

const BRIEF_CONTEXT = 70;

/** Less context, cut between words where there are any. */
function shortened([before, match, after]) {
  const lead = [...before].slice(-BRIEF_CONTEXT).join("");
  const tail = [...after].slice(0, BRIEF_CONTEXT).join("");
  return [
    lead === before ? lead : `…${lead.replace(/^\S{1,20} /, " ")}`,
    match,
    tail === after ? tail : `${tail.replace(/ \S{1,20}$/, " ")}…`,
  ];
}

/** The evidence, marked in its context where it is a quotation from the tool. */
export function evidenceOf(finding, { brief = false } = {}) {
  const alone = finding.evidence && el("p.excerpt", el("mark", finding.evidence));
  if (!finding.excerpt) return alone;
  const [before, match, after] = brief ? shortened(finding.excerpt) : finding.excerpt;
  const context = el("p.excerpt", before, match && el("mark", match), after);
  if (match || !alone) return context;
  return brief ? alone : [alone, context];
}

function placeItem({ url, page, source, fingerprint }) {
  return el(
    "li",
    page ? pageLink(page) : el("span", url),
    el("span.muted.small.mono", source && `${source} · `, `fingerprint ${fingerprint}`),
  );
}

export function findingBody(finding) {
  const rule = Object.hasOwn(run.rules, finding.rule) ? run.rules[finding.rule] : {};
  const tool = finding.places.find((place) => place.offer)?.offer.tool;
  const unlisted = finding.count - finding.places.length;
  return el(
    `div.stack.${finding.severity}`,
    evidenceOf(finding),
    facts({
      Suppressed: finding.suppression,
      Tool: tool ? toolLink(tool) : finding.tool,
      Field: finding.path && el("code", finding.path),
      Confidence: finding.confidence,
      "Why it matters": rule.why,
      "How to fix it": finding.fix ?? rule.fix,
      References: rule.references?.join(", "),
    }),
    section(
      "Where",
      batches("ul.places", finding.places, placeItem, 5),
      unlisted > 0 && el("p.muted", `And ${number(unlisted)} more, in findings.jsonl.`),
    ),
  );
}

export function findingRow(finding, { where = true } = {}) {
  const heading = el(
    "span.line",
    badge(finding.suppression ? "info" : finding.severity, finding.severity),
    el("b", finding.rule),
    finding.tool && el("code.clip", finding.tool),
    tags([finding.suppression ? "suppressed" : finding.baseline]),
    where && el("span.where.clip", finding.where),
  );
  return row(finding.severity, [heading, el("span.muted.clamp", finding.message)], () => findingBody(finding));
}

export function findingsSection(findings) {
  const draw = (finding) => findingRow(finding, { where: false });
  return findings.length > 0 && section("Findings", batches("div.rows", findings, draw, 10));
}

export const findingsView = {
  id: "findings",
  title: "Findings",
  noun: "distinct finding",
  items: () => run.findings,
  words: (finding) => [
    ...[finding.rule, finding.tool, finding.path, finding.message, finding.evidence, finding.suppression],
    ...finding.places.flatMap((place) => [place.url, place.source, place.fingerprint]),
  ],
  filters: [
    { label: "Severity", order: SEVERITIES, of: (finding) => finding.severity },
    { label: "Rule", of: (finding) => finding.rule },
    { label: "Confidence", order: ["high", "medium", "low"], of: (finding) => finding.confidence },
    { label: "State", of: (finding) => (finding.suppression ? "suppressed" : (finding.baseline ?? "open")) },
  ],
  draw: (findings) => batches("div.rows", findings, findingRow),
};
