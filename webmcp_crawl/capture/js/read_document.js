// Runs in an isolated world of the top frame.
// An element named "title" or "body" hides the document's own property, hence the prototypes.
(function readDocument(wantLinks) {
  const all = (selector) => [...Document.prototype.querySelectorAll.call(document, selector)];
  const property = (name) => Reflect.get(Document.prototype, name, document);
  const size = Document.prototype.getElementsByTagName.call(document, "*").length;
  const short = size < 400;
  const asksPassword = all("input[type=password]").length > 0;

  // A fragment that names an element only scrolls to it. Any other is a route of the app.
  function isAnchor(url) {
    const name = url.hash.slice(1);
    const named = (text) =>
      Document.prototype.getElementById.call(document, text) ?? Document.prototype.getElementsByName.call(document, text)[0];
    const decoded = new URLSearchParams(`name=${name.replaceAll("+", "%2B")}`).get("name");
    return !/^[!/]/.test(name) && (/^(top)?$|^:~:/i.test(name) || Boolean(named(name) ?? named(decoded)));
  }

  const links = [];
  for (const roots = wantLinks ? [document] : []; roots.length; ) {
    const root = roots.pop();
    for (const element of root === document ? all("*") : root.querySelectorAll("*")) {
      if (element.shadowRoot instanceof ShadowRoot) roots.push(element.shadowRoot);
      const isLink = element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement;
      const url = isLink && !element.hasAttribute("download") && URL.parse(element.href);
      if (!url) continue;
      // Another document's elements are unknown, so there only a fragment that looks like a path is a route.
      const sameDocument = url.href.split("#")[0] === location.href.split("#")[0];
      if (sameDocument ? isAnchor(url) : !/^#!|[/=]/.test(url.hash)) url.hash = "";
      links.push(url.href);
    }
  }
  return {
    title: property("title").slice(0, 300),
    // Only a small page can be a wall, and reading the text of a large one costs a layout.
    text: short ? (property("body")?.innerText ?? "").slice(0, 3000) : null,
    embeds: short ? all("script[src], iframe[src], form[action]").map((e) => String(e.src ?? e.getAttribute("action")).slice(0, 300)) : [],
    ids: short ? all("[id]").map((element) => Element.prototype.getAttribute.call(element, "id").slice(0, 60)) : [],
    asksPassword,
    // A custom element may hold the form in its shadow root.
    maySignIn: short ? all("*").some((element) => /^(input|button)$|-/.test(element.localName)) : asksPassword && size < 2000,
    links: [...new Set(links.filter((url) => url.length < 2000))].slice(0, 5000),
  };
})
