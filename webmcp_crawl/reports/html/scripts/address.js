// What is on the screen lives in the URL's fragment, so that reloading, sharing, Back and Forward work.
// `tab`, `q`, a key for each filter, `shown` and each `row` say what the list is; `open` says what the panel shows.
const listeners = [];

export const address = () => new URLSearchParams(location.hash.slice(1));
export const onAddress = (listener) => listeners.push(listener);

function changed(changes, base) {
  const next = new URLSearchParams(base);
  for (const [key, value] of Object.entries(changes)) {
    next.delete(key);
    for (const each of [value].flat()) if (each) next.append(key, each);
  }
  return `#${next}`;
}

/** Changes the address without a step in the history, and without drawing anything. */
export function amend(changes) {
  history.replaceState(history.state, "", changed(changes, address()));
}

export function showAddress() {
  for (const listener of listeners) listener();
  if (history.state?.scroll !== undefined) scrollTo(0, history.state.scroll);
}

function keepPlace() {
  history.replaceState({ ...history.state, scroll: scrollY }, "");
}

/** Takes a step that Back undoes. `state` is kept with that step. */
export function go(changes, { base = address(), state = {} } = {}) {
  keepPlace();
  history.pushState(state, "", changed(changes, base));
  showAddress();
}

// The browser would restore the scroll position before the list has been drawn.
history.scrollRestoration = "manual";
addEventListener("popstate", showAddress);
addEventListener("scrollend", keepPlace);
