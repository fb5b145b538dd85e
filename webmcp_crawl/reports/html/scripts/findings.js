import { badge, batches, button, counted, el, facts, number, row, section, tags, url } from "./dom.js";
import { openDrawer, pageLink, toolLink } from "./drawer.js";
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

/** `shown` is the finding above the list, whose fields need not be repeated. */
function placeItem(place, shown, toolShown) {
  const own = (key) => shown[key] === undefined && place[key];
  const tool = !toolShown && (place.offer ? toolLink(place.offer.tool) : own("tool"));
  const evidence = !shown.excerpt && (place.excerpt || own("evidence"));
  return el(
    "li",
    el("span.line", place.page ? pageLink(place.page) : url("span", place.url), tool, own("path") && el("code", place.path)),
    place.message && place.message !== shown.message && el("span", place.message, " ", tags([place.rule])),
    evidence && evidenceOf({ evidence: own("evidence"), excerpt: place.excerpt }, { brief: true }),
    el("span.muted.small.mono", place.source && `${place.source} · `, `fingerprint ${place.fingerprint}`),
  );
}

export function findingBody(finding) {
  const rule = Object.hasOwn(run.rules, finding.rule) ? run.rules[finding.rule] : {};
  const unlisted = finding.count - finding.places.length;
  // Tools of one name on two sites are seldom the same tool.
  const tools = new Set(finding.places.map((place) => place.offer?.tool));
  const tool = tools.size === 1 && unlisted === 0 && finding.places[0].offer?.tool;
  const elsewhere = (finding.whole?.count ?? 0) - finding.count;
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
      batches("ul.places", finding.places, (place) => placeItem(place, finding, tool), 5),
      elsewhere > 0 && el("p", button("button.link", () => openDrawer("finding", finding.whole.id), `Also in ${counted(elsewhere, "other place")}`)),
      unlisted > 0 && el("p.muted", `And ${number(unlisted)} more, in findings.jsonl.`),
    ),
  );
}

function labelsOf(finding) {
  const repeats = finding.whole ? finding.count : (finding.repeats ?? finding.causes);
  return [finding.suppression ? "suppressed" : finding.baseline, finding.inCode && "in the code", repeats > 1 && `×${number(repeats)}`];
}

export function findingRow(finding, { where = true } = {}) {
  const heading = el(
    "span.line",
    badge(finding.suppression ? "info" : finding.severity, finding.severity),
    el("b", finding.rule),
    finding.tool && el("code.clip", finding.tool),
    tags(labelsOf(finding)),
    where && url("span.where", finding.where),
  );
  return row(finding.severity, [heading, el("span.muted.clamp", finding.message)], () => findingBody(finding));
}

export function findingsSection(findings) {
  const draw = (finding) => findingRow(finding, { where: false });
  return findings.length > 0 && section("Findings", batches("div.rows", findings, draw, 10));
}

const causesOf = (findings) => findings.reduce((total, finding) => total + finding.causes, 0);
const standing = (findings) => findings.filter((finding) => !finding.suppression);

export const findingsView = {
  id: "findings",
  title: "Findings",
  noun: "finding",
  items: () => run.findings,
  // As in the totals, suppressed findings are left out, unless there are no others.
  count: (findings) => causesOf(standing(findings)) || causesOf(findings),
  aside: (findings) => {
    const suppressed = causesOf(findings) - causesOf(standing(findings));
    return suppressed > 0 && (standing(findings).length ? `and ${number(suppressed)} suppressed` : "suppressed");
  },
  words: (finding) => [
    ...[finding.severity, finding.rule, finding.tool, finding.path, finding.message, finding.evidence, finding.excerpt],
    ...[finding.fix, finding.suppression, finding.where, labelsOf(finding)],
    ...finding.places.flatMap((place) => [place.url, place.source, place.fingerprint, place.tool, place.path, place.rule, place.message, place.evidence]),
  ],
  filters: [
    { key: "severity", label: "Severity", order: SEVERITIES, of: (finding) => finding.severity },
    { key: "rule", label: "Rule", of: (finding) => finding.rule },
    { key: "confidence", label: "Confidence", order: ["high", "medium", "low"], of: (finding) => finding.confidence },
    { key: "state", label: "State", of: (finding) => (finding.suppression ? "suppressed" : (finding.baseline ?? "open")) },
  ],
  row: findingRow,
};
