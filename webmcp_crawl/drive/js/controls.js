// Lists what a visitor could press in this frame. Each entry has its elements, and facts that can be copied out.
() => {
  const MOST = 300;
  const CLICKABLE =
    "button, a[href], summary, [onclick], input:is([type=submit], [type=button], [type=image]), [role=button]," +
    "[role=tab], [role^=menuitem], [role=link], [role=option], [role=switch], [role=treeitem], [aria-haspopup]";
  const FIELD = "input:not([type=hidden], [type=submit], [type=button], [type=image], [type=reset]), textarea, select";
  const SEARCH = "input:is([type=search], [role=searchbox], [name=q], [placeholder^=search i], [aria-label^=search i])";
  // Outside a form, these act as soon as they change.
  const LOOSE = ":is(select, [type=checkbox], [type=radio]):not(form *)";
  const shown = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;
  const pointer = (element) => element instanceof Element && getComputedStyle(element).cursor === "pointer";
  const words = (text) => String(text ?? "").replace(/\s+/g, " ").trim();
  const attributes = (element, ...names) => names.map((name) => element?.getAttribute(name) ?? "").join(" ");
  const referenced = (element, name) =>
    attributes(element, name).split(" ").map((id) => element.getRootNode().getElementById(id)?.textContent ?? "").join(" ");

  function labelOf(element) {
    const picture = element.querySelector("img[alt], [aria-label], svg title");
    const texts = [element.ariaLabel, referenced(element, "aria-labelledby"), element.labels?.[0]?.innerText];
    texts.push(element.innerText, element.title, element.placeholder, element.value, element.alt);
    // A web component's button gets its text through a slot.
    texts.push(attributes(picture, "alt", "aria-label"), picture?.textContent, element.getRootNode().host?.textContent);
    return words(texts.find((text) => typeof text === "string" && text.trim()));
  }

  // Many apps have no <form>, only a few fields beside a button.
  function fieldsBeside(element) {
    for (let box = element.parentElement, level = 0; box && level < 3; box = box.parentElement, level++) {
      if (box.querySelectorAll(CLICKABLE).length > 3) break;
      const fields = box.querySelectorAll(`:is(${FIELD}):not(form *)`);
      if (fields.length) return fields;
    }
    return [];
  }

  function describe(element) {
    const submits = element.matches(`button:not([type=button], [type=reset]), [type=submit], [type=image], ${SEARCH}`);
    const form = submits ? element.form : null;
    const gesture = element.matches(SEARCH) ? "enter" : element.matches("select") ? "choose" : "click";
    const own = gesture !== "click" ? [element] : element.matches("button") ? fieldsBeside(element) : [];
    const fields = [...(form ? Element.prototype.querySelectorAll.call(form, FIELD) : own)].filter(shown).slice(0, 30);
    const icons = [...element.querySelectorAll("svg, i, use, img")].slice(0, 4);
    const label = labelOf(element);
    const dialog = element.closest("dialog, [role=dialog], [role=alertdialog], [aria-modal=true], [class*=modal i]");
    const link = element.closest("a[href]");
    const clues = [
      label.slice(0, 100),
      label === words(element.innerText) || gesture !== "click" ? "" : words(element.innerText).slice(0, 100),
      referenced(element, "aria-describedby").slice(0, 200),
      attributes(element, "id", "name", "title", "aria-description", "data-testid", "data-action", "data-method"),
      attributes(element, "formaction", "onclick", "hx-delete"),
      // A button with only an icon says what it does in its classes.
      label.length < 3 ? attributes(element, "class") : "",
      /^[×✕✖xX]$/.test(label) && element.closest("li, tr") ? "remove" : "",
      ...icons.map((icon) => attributes(icon, "class", "href", "data-icon")),
      attributes(form, "id", "name", "action", "toolname", "tooldescription"),
      // Enter presses the form's first button.
      gesture === "enter" && form ? words(form.querySelector("button, [type=submit]")?.innerText) : "",
    ];
    const facts = {
      label: label.slice(0, 80),
      clues: words(clues.join(" ")).slice(0, 1500),
      href: link && !/^(javascript:|#$)/.test(attributes(link, "href")) ? String(link.href).slice(0, 2000) : "",
      shape: `${element.localName}.${attributes(element, "class").slice(0, 200)}`,
      question: words(dialog?.innerText).slice(0, 500),
      gesture,
      fields: fields.map((field) => ({
        name: words(field.name || field.id || field.labels?.[0]?.innerText || field.placeholder).slice(0, 80),
        kind: field.matches(SEARCH) ? "search" : field.localName === "input" ? field.type : field.localName,
        autocomplete: attributes(field, "autocomplete"),
        hint: attributes(field, "placeholder").slice(0, 200),
        empty: !field.readOnly && !field.disabled && (field === element || !field.value || field.validity.valueMissing),
      })),
    };
    return { element, fields, facts };
  }

  const found = [];
  for (const roots = [document]; roots.length && found.length < MOST; ) {
    for (const element of [...roots.shift().querySelectorAll("*")].slice(0, 20000)) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      const plain = element.matches(`${CLICKABLE}, ${SEARCH}, ${LOOSE}`);
      if (!plain && (element.closest(`${CLICKABLE}, ${FIELD}, label`) || !pointer(element) || pointer(element.parentElement))) continue;
      if (found.length === MOST || element.matches("[aria-disabled=true], [download], [inert] *") || !shown(element)) continue;
      const control = describe(element);
      // A form's button is often disabled until its fields are filled in.
      if (!element.matches(":disabled") || control.facts.fields.some((field) => field.empty)) found.push(control);
    }
  }
  return found;
}
