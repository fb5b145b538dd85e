// Runs in an isolated world, on a form or on one of its controls.
// A control named "action" or "elements" hides the form's own property, hence the prototypes.
(function readForm() {
  const form = this instanceof HTMLFormElement ? this : (this.form ?? this.closest("form"));
  if (!form) return null;
  const attribute = (name) => Element.prototype.getAttribute.call(form, name);
  const property = (name) => Reflect.get(HTMLFormElement.prototype, name, form);
  // An agent's call submits the form with its default button, which may send it somewhere else.
  const root = Node.prototype.getRootNode.call(form);
  const all = Object.getPrototypeOf(root).querySelectorAll.call(root, "button, input");
  const button = [...all].find((each) => each.form === form && ["submit", "image"].includes(each.type));
  return {
    name: attribute("toolname")?.slice(0, 1000),
    title: attribute("tooltitle")?.slice(0, 100000),
    described: Boolean(attribute("tooldescription")),
    action: (button?.hasAttribute("formaction") ? button.formAction : property("action")).slice(0, 2000),
    method: button?.formMethod || property("method"),
    autosubmit: attribute("toolautosubmit")?.slice(0, 100),
    control: this === form ? null : (this.name || this.id || this.type || "").slice(0, 200),
    fields: [...property("elements")]
      .filter((field) => field.name && !["fieldset", "output", "object"].includes(field.localName))
      .slice(0, 1000)
      .map((field) => ({
        name: field.name.slice(0, 1000),
        type: field.type,
        autocomplete: (field.getAttribute("autocomplete") ?? "").slice(0, 200),
      })),
  };
})
