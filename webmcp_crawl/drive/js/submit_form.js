// Submits the form that a call of the tool `name` has filled in. False if there is none yet.
(name) => {
  const form = [...document.querySelectorAll("form:tool-form-active")].find(
    (each) => each.getAttribute("toolname") === name,
  );
  // A field named "requestSubmit" would hide the form's own method.
  if (form) HTMLFormElement.prototype.requestSubmit.call(form);
  return Boolean(form);
}
