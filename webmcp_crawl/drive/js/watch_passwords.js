// Tells the scanner what is typed into a password field, so that it can be kept out of the records.
(binding) => {
  const tell = globalThis[binding];
  delete globalThis[binding];
  const typed = new WeakMap();
  // "Show password" turns the field into a text field, so its name counts too.
  const isSecret = (field) =>
    field.type === "password" || /passw(or)?d|one-time-code/i.test(`${field.autocomplete} ${field.name} ${field.id}`);
  function heard(event) {
    const [field] = event.composedPath();
    if (!event.isTrusted || !(field instanceof HTMLInputElement) || !(typed.has(field) || isSecret(field))) return;
    const earlier = typed.get(field) ?? "";
    typed.set(field, field.value);
    tell(field.value, field.value.slice(0, -1) === earlier ? earlier : "");
  }
  addEventListener("input", heard, true);
}
