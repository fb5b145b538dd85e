// Whether the page shows a sign-in form and next to nothing else. Runs in an isolated world of the top frame.
(function onlySignIn() {
  const SIGN_IN = /\b(sign|log)[ -]?[io]n\b|anmeld|einloggen|connexion|se connecter|iniciar sesi|accedi|entrar|войти|вход|登录|登入|ログイン|로그인/i;
  const SIGN_UP = /sign[ -]?up|regist|create|join|subscribe|change|reset/i;
  // What every page of a site has, and so is not this page's content.
  const FRAME = "header, nav, footer, aside, [role=banner], [role=navigation], [role=contentinfo], [role=complementary]";

  const shown = [];
  const texts = [];
  (function walk(node, framed) {
    // A form's fields hide its own properties, hence the prototypes.
    const root = node.shadowRoot instanceof ShadowRoot ? node.shadowRoot : node;
    const children = node instanceof HTMLSlotElement ? node.assignedNodes({ flatten: true }) : Reflect.get(Node.prototype, "childNodes", root);
    for (const child of children) {
      if (child instanceof Text) texts.push({ length: child.data.trim().replace(/\s+/g, " ").length, framed });
      if (!(child instanceof HTMLElement)) continue;
      const visible = Element.prototype.checkVisibility.call(child, { visibilityProperty: true });
      if (!visible && getComputedStyle(child).display !== "contents") continue;
      const inFrame = framed || Element.prototype.matches.call(child, FRAME);
      shown.push({ element: child, framed: inFrame });
      walk(child, inFrame);
    }
  })(Reflect.get(Document.prototype, "body", document) ?? new DocumentFragment(), false);

  const find = (selector, framed = false) =>
    shown.filter((each) => each.framed === framed && Element.prototype.matches.call(each.element, selector)).map((each) => each.element);
  const label = (element) => String(element.innerText || element.value || "").trim();

  const passwords = find("input[type=password]");
  const fields = find("input:not([type=checkbox], [type=submit], [type=button], [type=image]), textarea, select");
  const buttons = find("button, input[type=submit], input[type=button], [role=button]").map(label);
  const headings = [...find("h1, h2, legend"), ...find("h1", true)].map(label);
  const offered = buttons.some((text) => SIGN_IN.test(text));
  const announced = headings.some((text) => text.length < 80 && SIGN_IN.test(text));

  const [password] = passwords;
  const signsUp = password?.autocomplete.includes("new-password") || buttons.some((text) => SIGN_UP.test(text));
  const isPlainForm = !signsUp && (fields.length > 1 || password?.autocomplete === "current-password" || Boolean(password?.form));
  // Without a password it is a link by mail, a name that is asked for first, or another site's account.
  const asks = password
    ? passwords.length === 1 && (offered || announced || isPlainForm)
    : announced && (offered || (fields.length === 1 && buttons.length > 0));

  const large = find("img, iframe, video, canvas").filter((each) => each.offsetWidth > 100 && each.offsetHeight > 100);
  const length = texts.reduce((sum, text) => sum + (text.framed ? 0 : text.length), 0);
  // A page that calls itself a sign-in page may praise the product beside the form, and name its terms.
  const longest = SIGN_IN.test(`${Reflect.get(Document.prototype, "title", document)} ${find("h1").map(label)}`) ? 700 : 250;
  return asks && fields.length <= 3 && length <= longest && large.length <= 2 && find("a[href], button, article").length <= 12;
})
