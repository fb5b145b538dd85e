// Owners of tools on the left, the origins that they reach on the right. A receiver is drawn again for each
// owner that reaches it, so no two arrows ever cross.
import { counted, el, number } from "./dom.js";
import { rankOf } from "./run.js";

export const KINDS = {
  confirmed: "Confirmed: another site framed the page, and listed its tools over postMessage",
  framed: "Framed: any site may frame the page, and is answered over postMessage",
  delivered: "Delivered: the receiver's getTools returned it",
  exposed: "Exposed: offered to that origin, not seen delivered",
  embedded: "Embedded: a frame's tools, seen by the browser's agent on that page",
};
// Left out of labels, so that a plain `http://` stands out.
const SECURE_SCHEME = /^https:\/\/|^http:\/\/(?=([^:]+\.)?localhost(:|$)|127[.\d]+(:|$))/;
const ROW_HEIGHT = 56;

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export const strongerKind = (first, second) => Object.keys(KINDS).find((kind) => kind === first || kind === second);
export const worseSeverity = (first, second) => (rankOf(first) <= rankOf(second) ? first : second);
const toneOf = (severity) => (rankOf(severity) <= rankOf("medium") ? severity : "neutral");

/** An owner's links, with those past `room` folded into one. */
function foldedLinks(owner, room) {
  if (owner.links.length <= room) return owner.links;
  const rest = owner.links.slice(room - 1);
  const others = {
    others: rest.length,
    kind: rest.map((link) => link.kind).reduce(strongerKind),
    severity: rest.map((link) => link.severity).reduce(worseSeverity),
    tools: new Set(rest.flatMap((link) => [...link.tools])),
  };
  return [...owner.links.slice(0, room - 1), others];
}

/** Each owner gets a band of rows, one for each arrow. `from` and `to` are the rows of an arrow's ends. */
function layOut(owners, maxRows) {
  const [placed, arrows] = [[], []];
  owners.forEach((owner, index) => {
    // Rows that one owner does not need go to those after it.
    const room = Math.max(2, Math.floor((maxRows - arrows.length) / (owners.length - index)));
    const links = foldedLinks(owner, room);
    const from = arrows.length + (links.length - 1) / 2;
    placed.push({ owner, from });
    for (const link of links) arrows.push({ owner, link, from, to: arrows.length });
  });
  return { placed, arrows };
}

/** A long origin loses its middle: the start tells a site's hosts apart, and the end says whose they are. */
function originLabel(origin) {
  const letters = [...(origin === "null" ? "opaque origin" : origin.replace(SECURE_SCHEME, ""))];
  const middle = Math.floor(0.4 * letters.length);
  const label = el("span.origin", el("span.clip", letters.slice(0, middle).join("")), el("span.end", el("bdi", letters.slice(middle).join(""))));
  label.title = origin;
  return label;
}

function box(selector, rowNumber, label, caption) {
  const element = el(selector, label, el("span.caption", caption));
  element.style.top = `${rowNumber * ROW_HEIGHT}px`;
  return element;
}

function ownerBox({ owner, from }) {
  const caption = `${counted(owner.tools.size, "tool")} to ${counted(owner.links.length, "origin")}`;
  return box(`div.node.owner.${toneOf(owner.severity)}`, from, originLabel(owner.origin), caption);
}

function receiverBox({ link: { others, to: origin, severity, tools }, to }) {
  const label = others ? el("span.others", `${number(others)} other origins`) : originLabel(origin);
  const names = [...tools].slice(0, 8).join(", ");
  return box(`div.node.receiver.${toneOf(severity)}${others ? ".many" : ""}`, to, label, names);
}

function curve({ from, to, link }) {
  const [start, end] = [from + 0.5, to + 0.5];
  const d = `M0 ${start} C.5 ${start} .4 ${end} 1 ${end}`;
  return svg("path", { d, class: `${link.kind} ${toneOf(link.severity)}${link.others ? " many" : ""}` });
}

function legend(arrows) {
  const used = Object.keys(KINDS).filter((kind) => arrows.some(({ link }) => link.kind === kind));
  const keys = used.map((kind) => {
    const sample = svg("svg", { class: "sample", "aria-hidden": true });
    sample.append(svg("path", { d: "M0 5 H30", class: `${kind} neutral` }));
    return el("span", sample, KINDS[kind]);
  });
  const coloured = arrows.some(({ link }) => toneOf(link.severity) !== "neutral");
  return el("figcaption.legend", keys, coloured && el("span", "Colour: the worst finding on the tools"));
}

export function graph(owners, { maxOwners = 6, maxRows = 18 } = {}) {
  const { placed, arrows } = layOut(owners.slice(0, maxOwners), maxRows);
  const rows = arrows.length;
  const lines = svg("svg", { viewBox: `0 0 1 ${rows}`, preserveAspectRatio: "none", class: "arrows" });
  lines.ariaHidden = "true";
  lines.append(...arrows.map(curve));
  const canvas = el("div.canvas", lines, placed.map(ownerBox), arrows.map(receiverBox));
  canvas.style.height = `${rows * ROW_HEIGHT}px`;
  canvas.role = "img";
  canvas.ariaLabel = arrows
    .map(({ owner, link }) => `${owner.origin} to ${link.to ?? `${link.others} others`}: ${link.kind}`)
    .join("; ");
  const hidden = owners.length - placed.length;
  return el(
    "figure.graph.stack",
    el("div.sides", el("span", "Offers tools"), el("span", "Is reached")),
    canvas,
    legend(arrows),
    hidden > 0 && el("p.muted.small", `Drawn: the first ${placed.length} of ${number(owners.length)} owners.`),
  );
}
