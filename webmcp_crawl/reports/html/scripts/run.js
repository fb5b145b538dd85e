// The run's data, linked up: each finding, page and tool knows the others that concern it.
import { byId, counted } from "./dom.js";

export const run = JSON.parse(byId("data").textContent);
export const SEVERITIES = ["critical", "high", "medium", "low", "info"];

/** The severity of the worst finding that stands. Findings are in order, the worst first. */
export const worstOf = (findings) => findings.find((finding) => !finding.suppression)?.severity;

export function rankOf(severity) {
  return severity ? SEVERITIES.indexOf(severity) : SEVERITIES.length;
}

export function addOnce(list, item) {
  if (list.at(-1) !== item) list.push(item);
}

export function spreadOf(tool) {
  const sites = run.complete ? new Set(tool.pages.map((page) => page.site)).size : 0;
  return sites > 1 ? counted(sites, "site") : counted(tool.pageCount, run.unit);
}

run.tools.forEach((tool, index) => Object.assign(tool, { pages: [], offers: [], findings: [], pageCount: run.pagesOfTool[index] }));

const siteKey = (offer) => `${offer.site} ${offer.tool.name}`;
const seenOnSite = new Set();
const namesakes = new Map();

for (const page of run.pages) {
  // Records can share an address, as after `lint` of two runs.
  namesakes.set(page.url, (namesakes.get(page.url) ?? 0) + 1);
  page.id = namesakes.get(page.url) > 1 ? `${page.url} ${namesakes.get(page.url)}` : (page.url ?? "");
  page.findings = [];
  page.frames ??= [];
  page.offers ??= [];
  for (const offer of page.offers) {
    Object.assign(offer, { page, tool: run.tools[offer.tool], findings: [] });
    offer.tool.offers.push(offer);
    addOnce(offer.tool.pages, page);
    if (!offer.inCode) seenOnSite.add(siteKey(offer));
  }
}

for (const page of run.pages) {
  for (const offer of page.offers) {
    offer.unreached = Boolean(offer.inCode && offer.site && !seenOnSite.has(siteKey(offer)));
    // The offers with one key are one tool in the totals. A tool that another page registered is counted there.
    if (!offer.home) offer.key = offer;
    else if (offer.unreached) offer.key = siteKey(offer);
    else if (!offer.inCode) offer.key = `${offer.home} ${offer.tool.name}`;
  }
  page.unreached = new Set(page.offers.filter((offer) => offer.unreached).map(siteKey)).size;
}

/** The finding as it is at some of its places: with their tool, field and evidence, if they agree on those. */
function narrowed(finding, places) {
  const common = (key) => {
    const values = new Set(places.map((place) => JSON.stringify(place[key] ?? finding[key])));
    return values.size === 1 ? (places[0][key] ?? finding[key]) : undefined;
  };
  const fields = Object.fromEntries(["tool", "path", "evidence", "excerpt"].map((key) => [key, common(key)]));
  const inCode = places.every((place) => place.offer?.inCode);
  return { ...finding, ...fields, rule: common("rule") ?? finding.rule, message: common("message") ?? finding.message, inCode, places, count: places.length, whole: finding };
}

for (const finding of run.findings) {
  const concerned = new Map();
  for (const place of finding.places) {
    const page = run.pages[place.page];
    const offer = page?.offers.find((candidate) => candidate.version === place.version);
    Object.assign(place, { url: page?.url ?? place.url, page, offer });
    for (const each of [page, offer, offer?.tool].filter(Boolean)) {
      if (!concerned.has(each)) concerned.set(each, []);
      concerned.get(each).push(place);
    }
  }
  finding.id = finding.places[0].fingerprint;
  for (const [each, places] of concerned) each.findings.push(narrowed(finding, places));
}

// Two rows can begin with one fingerprint, and an address must tell them apart.
const taken = new Map();
for (const finding of run.findings) {
  taken.set(finding.id, (taken.get(finding.id) ?? 0) + 1);
  if (taken.get(finding.id) > 1) finding.id += `-${taken.get(finding.id)}`;
}
