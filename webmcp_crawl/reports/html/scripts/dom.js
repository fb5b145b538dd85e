// Every string reaches the page through `el`, as a text node with its invisible characters drawn.

const UNSEEN = String.raw`\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}`;
const SPECIAL = new RegExp(
  [
    // The selector that makes an emoji colourful hides nothing.
    String.raw`(?<emoji>\p{Extended_Pictographic}\uFE0F)`,
    String.raw`(?<tags>[\u{E0020}-\u{E007E}]+)`,
    String.raw`(?<padding>[^\S\uFEFF\v\f\u2028\u2029]{40,}|(?:\r?\n){4,})`,
    String.raw`(?<unseen>(?:(?![\n\t\u{E0020}-\u{E007E}]|\r\n)[${UNSEEN}])+)`,
  ].join("|"),
  "gu",
);
const NAMES = { 0x1b: "ESC", 0x200b: "ZWSP", 0x200c: "ZWNJ", 0x200d: "ZWJ", 0x202d: "LRO", 0x202e: "RLO" };
const BATCH = 50;

function chip(label, title) {
  return Object.assign(document.createElement("span"), { className: "invisible", textContent: label, title });
}

const codeOf = (point) => `U+${point.toString(16).toUpperCase().padStart(4, "0")}`;

function drawSpecial({ tags, padding, unseen }) {
  if (padding) return chip(`${padding.length} blanks`, "A long run of white space");
  const points = [...(tags ?? unseen)].map((character) => character.codePointAt(0));
  if (tags) {
    const hidden = points.map((point) => String.fromCharCode(point - 0xe0000)).join("");
    return chip(`hidden: ${hidden}`, "Unicode tag characters: a model reads them, and a person cannot see them");
  }
  const distinct = [...new Set(points)];
  const label = distinct.slice(0, 3).map((point) => NAMES[point] ?? codeOf(point)).join(" ");
  const times = points.length > Math.min(distinct.length, 3) ? ` ×${points.length}` : "";
  return chip(label + times, `Invisible: ${distinct.slice(0, 20).map(codeOf).join(" ")}`);
}

function appendText(parent, text) {
  let done = 0;
  for (const match of text.matchAll(SPECIAL)) {
    // A deeply nested schema's indentation is ours.
    if (match.groups.emoji || (match.groups.padding && parent.tagName === "PRE" && /^\n +$/.test(match[0]))) continue;
    parent.append(text.slice(done, match.index), drawSpecial(match.groups));
    done = match.index + match[0].length;
  }
  parent.append(text.slice(done));
}

/** `el("p.muted.small", child, ...)`. Children may be nodes, text, arrays of them, or empty. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child) appendText(element, String(child));
  }
  return element;
}

export function button(selector, onClick, ...children) {
  const element = el(selector, ...children);
  element.type = "button";
  element.addEventListener("click", onClick);
  return element;
}

export const byId = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en-US");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const badge = (tone, label = tone) => el(`span.badge.${tone}`, label);
export const tags = (labels = []) => labels.filter(Boolean).map((label) => el("span.tag", label));
export const section = (title, ...content) => el("section.stack", el("h3", title), content);

/** A list of names and values, without those that have no value. */
export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return known.length > 0 && el("dl.facts", known.map(([name, value]) => [el("dt", name), el("dd", value)]));
}

/** A row whose body is built when it is first opened. */
export function row(tone, summary, body) {
  const details = el(`details.row.${tone}`, el("summary", summary));
  const fill = () => details.children.length === 1 && details.append(el("div.body.stack", body()));
  details.addEventListener("toggle", fill);
  return Object.assign(details, { fill });
}

/** However many items there are, only one batch is drawn until more are asked for. */
export function batches(selector, items, draw, size = BATCH, onMore = () => {}) {
  const list = el(selector);
  const more = button("button.more", () => {
    showUpTo(shown + BATCH)?.querySelector("summary, button")?.focus();
    onMore(shown);
  });
  const unprinted = el("p.muted.printed");
  let shown = 0;
  function showUpTo(count) {
    const batch = items.slice(shown, (shown = Math.max(shown, count))).map((item) => draw(item));
    list.append(...batch);
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    unprinted.dataset.text = `And ${number(items.length - shown)} more, which are not printed.`;
    if (shown >= items.length) [more, unprinted].forEach((element) => element.remove());
    return batch[0];
  }
  const whole = el("div.stack.batches", list, more, unprinted);
  showUpTo(size);
  return Object.assign(whole, { showUpTo });
}

/** A URL that wraps. A very long one loses its middle, since both the host and the end tell URLs apart. */
export function url(selector, text = "") {
  const letters = [...text];
  const cut = letters.length > 320 ? `${letters.slice(0, 220).join("")}…${letters.slice(-100).join("")}` : text;
  return el(`${selector}.url`, cut);
}
