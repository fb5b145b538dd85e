// The browser's own read-ahead is off in a crawl, because it fetches every image. Without it, scripts that block
// the parser would load one after another. So at the first of them, this reads the document from the cache and
// preloads the rest. It only saves time: whatever it misses, the parser fetches when it gets there.
/* global IMAGES */
const MAX_READ_AHEAD = 1_000_000;
const MAX_PRELOADS = 40;
const BLOCKING_SCRIPT = "script[src]:not([async], [defer], [type=module], [nomodule])";
// Comments and these elements are taken whole, since a script tag inside one is only text.
const OPAQUE = /<!--[^]*?(?:-->|$)|<(script|template|noscript|textarea)\b([^>]*)[^]*?(?:<\/\1|$)/gi;
const ATTRIBUTE = /([\w-]{1,40})(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?/g;
// Saved before the hooks that would count these as the page's own work.
const quietFetch = globalThis.fetch;
const textOf = uncurry(Response.prototype.text);

function preload(attributes) {
  const script = bare({});
  for (const [, name, ...value] of attributes.matchAll(ATTRIBUTE)) script[name.toLowerCase()] ??= value.join("");
  const blocks = !("async" in script || "defer" in script || "nomodule" in script);
  if (!script.src || !blocks || !/^$|javascript/i.test(script.type ?? "")) return false;
  const link = document.createElement("link");
  Object.assign(link, { rel: "preload", as: "script", href: script.src.replaceAll("&amp;", "&") });
  for (const name of ["crossorigin", "integrity", "nonce", "referrerpolicy"]) {
    if (name in script) link.setAttribute(name, script[name]);
  }
  // Taken out any sooner, it would cancel its request.
  for (const end of ["load", "error"]) listen(link, end, () => link.remove());
  document.head.prepend(link);
  return true;
}

function preloadAll(html) {
  let count = 0;
  for (const [, tag, attributes] of slice(html, 0, MAX_READ_AHEAD).matchAll(OPAQUE)) {
    if (document.readyState !== "loading" || count >= MAX_PRELOADS) return;
    if (tag?.toLowerCase() === "script" && preload(attributes)) count++;
  }
}

function readAheadIfBlocked(stopWatching) {
  if (!document.querySelector(BLOCKING_SCRIPT)) return;
  stopWatching();
  const cached = apply(quietFetch, globalThis, [document.URL, { cache: "only-if-cached", mode: "same-origin" }]);
  then(then(then(cached, textOf), preloadAll), undefined, () => {});
}

// Frames are left alone: there may be hundreds, and few have many such scripts.
if (IMAGES !== "untouched" && self === top) whileParsing(readAheadIfBlocked);
