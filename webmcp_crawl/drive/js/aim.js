// Readies a control for a click. False if the pointer would land on something else, such as a button in a card.
(element) => {
  // A link that opens another tab would lead the scan nowhere.
  element.closest("a[target]")?.removeAttribute("target");
  element.scrollIntoView({ block: "center", behavior: "instant" });
  const { x, y, width, height } = element.getBoundingClientRect();
  const hit = element.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
  const inner = hit?.closest("button, a, input, select, [onclick], [role]");
  return element.contains(hit) && (inner === element || !element.contains(inner ?? null)) && !element.disabled;
}
