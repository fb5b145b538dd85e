// The in-page collector runs before any script of the page, in one scope with the files that follow.
// Whatever runs later must use only what is saved here: by then the page may have replaced every
// built-in, and may have put getters, setters and toJSON on Object.prototype and Array.prototype.
/* global MARK, MAX_TEXT */
const { apply, construct, defineProperty, get, getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf } = Reflect;
const { parse, stringify } = JSON;
const { isArray } = Array;
const { Proxy, Promise, WeakMap } = globalThis;
const uncurry = (method) => (self, ...args) => apply(method, self, args);
const getterOf = (holder, name) => uncurry(getOwnPropertyDescriptor(holder, name).get);
const then = uncurry(Promise.prototype.then);
const slice = uncurry(String.prototype.slice);
const search = uncurry(RegExp.prototype.exec);
const listen = uncurry(EventTarget.prototype.addEventListener);
const weakGet = uncurry(WeakMap.prototype.get);
const weakSet = uncurry(WeakMap.prototype.set);
const promisePrototype = Promise.prototype;
const debug = console.debug;
const now = performance.now.bind(performance);

const bare = (value) => (setPrototypeOf(value, null), value);
const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
const isPromise = (value) => isObject(value) && getPrototypeOf(value) === promisePrototype;
const append = (list, item) => void (list[list.length] = item);

function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}

// Reports travel as console messages, because the browser itself stamps those with the frame and the
// call stack. The page cannot read MARK, so it cannot forge one; a lost one leaves a gap in `sent`.
let sent = 0;
function report(kind, facts, handle) {
  const number = ++sent;
  try {
    debug(MARK + stringify(bare({ kind, number, ...facts })), handle);
  } catch {
    // Out of stack or memory. The gap tells.
  }
}

// Both ends are kept: a payload behind padding is at the end.
const clip = (text) =>
  typeof text === "string" && text.length > MAX_TEXT
    ? slice(text, 0, MAX_TEXT / 2 + 1) + slice(text, -MAX_TEXT / 2)
    : text;

const describeError = (error) =>
  attempt(() => slice(isObject(error) ? `${error.name}: ${error.message}` : `${error}`, 0, 500), "Error");

// A proxy keeps the function's name and length, and still prints as native code.
const collectorMade = new WeakMap();
function wrap(original, around) {
  const wrapper = new Proxy(original, bare({ apply: around }));
  weakSet(collectorMade, wrapper, true);
  return wrapper;
}

function hook(holder, name, around) {
  if (holder && typeof holder[name] === "function") holder[name] = wrap(holder[name], around);
}

// The page gets the derived promise, so that a rejection that it ignores is still an unhandled one.
function follow(result, onValue, onError) {
  if (!isPromise(result)) {
    attempt(() => onValue(result));
    return result;
  }
  return then(
    result,
    (value) => (attempt(() => onValue(value)), value),
    (error) => {
      attempt(() => onError(error));
      throw error;
    },
  );
}

// Calls `original` and tells how it ended, whether it throws, rejects, returns or resolves.
function observe(original, self, args, onValue, onError) {
  let result;
  try {
    result = apply(original, self, args);
  } catch (error) {
    attempt(() => onError(error));
    throw error;
  }
  return follow(result, onValue, onError);
}
