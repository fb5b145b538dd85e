// Images are most of a page's requests, and few have a bearing on its tools. In a crawl, those that the parser
// makes are held back as lazy ones, so the browser fetches only what is in view. An image that the page's code
// takes an interest in is released and really loaded: no event and no size is ever made up.
/* global IMAGES */
// The browser ignores the case. A page's own `[loading=lazy]` selectors do not, and a clone keeps the mark.
const HELD_BACK = "LAZY";
const MAX_OWN_LAZY = 32;
const REQUEST_ATTRIBUTES = ["crossorigin", "referrerpolicy", "sizes", "srcset", "src"];
const { Image } = globalThis;
const { getAttribute: readAttribute, setAttribute: writeAttribute, removeAttribute: dropAttribute } = Element.prototype;
const isComplete = getterOf(HTMLImageElement.prototype, "complete");
const readyStateOf = getterOf(Document.prototype, "readyState");
const selectAll = uncurry(Document.prototype.querySelectorAll);
const countOf = getterOf(NodeList.prototype, "length");
const isPrototypeOf = uncurry(Object.prototype.isPrototypeOf);
const imagePrototype = HTMLImageElement.prototype;
const isImage = (value) => isPrototypeOf(imagePrototype, value);
const loadingOf = (image) => apply(readAttribute, image, ["loading"]);

const awaitedImages = new WeakMap();
const releasedImages = new WeakMap();
const dueBeforeLoad = bare([]);
let everyImageAwaited = false;
let ownLazyReleased = 0;
let missedAnImage = false;

function eachImage(selector, action) {
  const found = selectAll(document, selector);
  for (let i = 0, count = countOf(found); i < count; i++) action(found[i]);
}

// A lazy image does not delay the window's load, even once released. A twin that shares its request does.
function delayLoadFor(image) {
  const twin = new Image();
  for (let i = 0; i < REQUEST_ATTRIBUTES.length; i++) {
    const value = apply(readAttribute, image, [REQUEST_ATTRIBUTES[i]]);
    if (value !== null) apply(writeAttribute, twin, [REQUEST_ATTRIBUTES[i], value]);
  }
  append(dueBeforeLoad, image);
}

function release(image) {
  if (loadingOf(image) !== HELD_BACK) return;
  weakSet(releasedImages, image, true);
  if (!isComplete(image) && readyStateOf(document) !== "complete") delayLoadFor(image);
  apply(dropAttribute, image, ["loading"]);
  restartQuiet();
}

function awaitImage(image) {
  weakSet(awaitedImages, image, true);
  release(image);
}

// After the load a page may take its images for granted, and look only once. That cannot be made good here.
function expectLoaded(image) {
  if (missedAnImage || isComplete(image)) return;
  missedAnImage = true;
  report("missedImage", {});
}

function lookAt(image) {
  awaitImage(image);
  if (weakGet(releasedImages, image) && readyStateOf(document) === "complete") expectLoaded(image);
}

const isAwaited = (image) =>
  everyImageAwaited ||
  weakGet(awaitedImages, image) ||
  apply(readAttribute, image, ["onload"]) !== null ||
  apply(readAttribute, image, ["onerror"]) !== null;

// A visitor would scroll to the page's own lazy images too.
function releaseAwaitedImages() {
  eachImage("img[loading=lazy i]", (image) => {
    if (!isAwaited(image)) return;
    if (loadingOf(image) === HELD_BACK) return release(image);
    if (isComplete(image) || ownLazyReleased++ >= MAX_OWN_LAZY) return;
    apply(writeAttribute, image, ["loading", "eager"]);
    restartQuiet();
  });
}

function hookAccessor(holder, name, part, notify) {
  const property = getOwnPropertyDescriptor(holder, name);
  property[part] = wrap(property[part], noting(notify));
  defineProperty(holder, name, property);
}

const noting = (notify) => (original, self, args) => {
  if (isImage(self)) attempt(() => notify(self));
  return apply(original, self, args);
};

function notingArguments(original, self, args) {
  for (let i = 0; i < args.length; i++) if (isImage(args[i])) attempt(() => lookAt(args[i]));
  return apply(original, self, args);
}

function notingListener(original, self, args) {
  const result = apply(original, self, args);
  if (args[0] !== "load" && args[0] !== "error") return result;
  attempt(() => {
    if (isImage(self)) return awaitImage(self);
    // An image's events do not bubble, and its `load` does not reach the window at all.
    const captures = args.length > 2 && (isObject(args[2]) ? args[2].capture : args[2]);
    if (!captures || everyImageAwaited || (args[0] === "load" && (self ?? globalThis) === globalThis)) return;
    everyImageAwaited = true;
    eachImage(`img[loading=${HELD_BACK}]`, release);
  });
  return result;
}

function holdImagesBack() {
  whileParsing(() =>
    eachImage("img:not([loading])", (image) => {
      if (!isAwaited(image)) apply(writeAttribute, image, ["loading", HELD_BACK]);
    }),
  );
  // The twin of an image in a <picture> may have fetched another source.
  const loaded = () => {
    if (readyStateOf(document) !== "complete") return;
    for (let i = 0; i < dueBeforeLoad.length; i++) expectLoaded(dueBeforeLoad[i]);
  };
  listen(globalThis, "readystatechange", loaded, true);
}

if (IMAGES !== "untouched") {
  hook(EventTarget.prototype, "addEventListener", notingListener);
  hook(imagePrototype, "decode", noting(awaitImage));
  for (const name of ["onload", "onerror"]) hookAccessor(HTMLElement.prototype, name, "set", awaitImage);
}
if (IMAGES === "held") {
  for (const name of ["complete", "naturalWidth", "naturalHeight", "width", "height", "currentSrc"]) {
    hookAccessor(imagePrototype, name, "get", lookAt);
  }
  hook(globalThis, "createImageBitmap", notingArguments);
  hook(CanvasRenderingContext2D.prototype, "drawImage", notingArguments);
  holdImagesBack();
}
