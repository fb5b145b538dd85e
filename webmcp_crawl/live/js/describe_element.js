// An element as a person would point it out. A field's value is left out, since it may be a secret.
(element) => {
  const label =
    element.labels?.[0]?.innerText ||
    element.innerText ||
    (["submit", "button", "reset"].includes(element.type) && element.value) ||
    ["aria-label", "placeholder", "name", "id"].map((name) => element.getAttribute(name)).find(Boolean) ||
    "";
  const link = element.closest("a[href]");
  const text = JSON.stringify(label.replace(/\s+/g, " ").trim().slice(0, 10_000));
  return [`<${element.localName}> ${text}`, link ? `, a link to ${link.href}` : ""];
}
