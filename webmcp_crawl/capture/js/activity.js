// Whether the page is idle, as far as only the page can tell: its timers, frames and workers.
// The browser itself reports what is loading and how busy the main thread is.

// `await sleep(n)` in a row makes a new function each time, and is taken for a poll only after this many runs.
const MOST_RUNS = 4;
// A timer this far off is reported with its stack, which tells whose it is.
const FAR_OFF = 5000;
// How often one address or one kind of event may wake the page before it counts as a poll.
const MOST_REPEATS = 8;

let stirredAt = now();
let holds = 0;
let farTimers = 0;
let promisedTools = 0;
const held = bare({});
const timers = bare({});
const series = bare({});
const repeats = bare({});

// On a busy machine time passes without the page having had its turn. So a quiet spell counts only once a
// timer set at its start has run, and starts again if that timer was late.
const startTimer = setTimeout.bind(globalThis);
let awaitingTurn = false;
function stir() {
  const at = (stirredAt = now());
  if (awaitingTurn) return;
  awaitingTurn = true;
  startTimer(() => {
    awaitingTurn = false;
    if (now() - at > 80) stirredAt = now();
  }, 30);
}

// Marks the page as busy, for at most `limit` ms. Returns the function that ends that.
function hold(limit = Infinity) {
  const id = ++holds;
  held[id] = now() + limit;
  return () => {
    if (held[id] > now()) stir();
    delete held[id];
  };
}

function awaited(result) {
  if (!isPromise(result)) return result;
  const release = hold(5000);
  return follow(result, release, release);
}

// Timers with one delay are a series, whether an interval or a timeout that sets itself again.
// A timer is a poll once its own function has run, or enough others of its series have.
const hasRun = new WeakMap();
const isPoll = ({ callback, delay }) => weakGet(hasRun, callback) === delay || series[delay].runs >= MOST_RUNS;

const schedule = (repeating) => (original, self, args) => {
  const callback = args.length ? args[0] : undefined;
  const delay = args.length > 1 && (typeof args[1] === "number" || typeof args[1] === "string") ? +args[1] || 0 : 0;
  const timer = bare({ callback, delay, due: now() + delay, since: now() });
  series[delay] ??= bare({ runs: 0, since: now() });
  // A new function that comes long after the series last ran starts a series of its own.
  if (now() - series[delay].ranAt > 1000 && weakGet(hasRun, callback) !== delay) series[delay] = bare({ runs: 0, since: now() });
  if (typeof callback === "function") {
    args[0] = function (...rest) {
      const polls = isPoll(timer);
      weakSet(hasRun, callback, delay);
      series[delay].runs++;
      series[delay].ranAt = now();
      if (repeating) timer.due = now() + delay;
      else delete timers[id];
      try {
        return apply(callback, this, rest);
      } finally {
        if (!polls) stir();
      }
    };
  }
  const id = apply(original, self, args);
  timer.repeating = repeating;
  timers[id] = timer;
  // Code given as a string cannot be wrapped, so its run is only assumed.
  if (typeof callback !== "function") startTimer(() => (delete timers[id], stir()), delay);
  if (!repeating && delay >= FAR_OFF && ++farTimers <= 50) report("far-timer", { id });
  return id;
};

function cancel(original, self, args) {
  if (typeof args[0] === "number") delete timers[args[0]];
  return apply(original, self, args);
}

// The callback may be cancelled or, in a frame that is out of sight, never run; hence the limit.
const soon = (limit) => (original, self, args) => {
  const callback = args.length ? args[0] : undefined;
  if (typeof callback === "function") {
    const release = hold(limit);
    args[0] = (...rest) => (release(), apply(callback, undefined, rest));
  }
  return apply(original, self, args);
};

// Nothing tells when a worker or a connection has said its last word, so the page is busy while it has one.
function holdWhileOpen(name) {
  const Original = globalThis[name];
  if (!Original) return;
  const create = (target, args, newTarget) => {
    const made = construct(target, args, newTarget);
    const release = hold();
    listen(made, "error", release);
    listen(made, "close", release);
    return made;
  };
  globalThis[name] = Original.prototype.constructor = new Proxy(Original, bare({ construct: create }));
}

hook(globalThis, "setTimeout", schedule(false));
hook(globalThis, "setInterval", schedule(true));
hook(globalThis, "clearTimeout", cancel);
hook(globalThis, "clearInterval", cancel);
hook(globalThis, "requestIdleCallback", soon(2000));
hook(globalThis, "requestAnimationFrame", soon(250));
["WebSocket", "EventSource", "Worker", "SharedWorker"].forEach(holdWhileOpen);

// Work that the browser does off the main thread, with no request to show for it.
const promised = (original, self, args) => awaited(apply(original, self, args));
hook(globalThis.Scheduler?.prototype, "postTask", promised);
hook(globalThis.ServiceWorkerContainer?.prototype, "register", promised);
hook(globalThis.WebAssembly, "instantiate", promised);
hook(globalThis.WebAssembly, "instantiateStreaming", promised);
hook(globalThis.IDBFactory?.prototype, "open", (original, self, args) => {
  const request = apply(original, self, args);
  const release = hold(2000);
  listen(request, "success", release);
  listen(request, "error", release);
  return request;
});

// From Chromium 158 a page can say that more tools are coming.
hook(globalThis.ModelContext?.prototype, "waitForToolsUntil", (original, self, args) => {
  const result = apply(original, self, args);
  if (isPromise(args[0])) {
    const kept = () => (promisedTools--, stir());
    promisedTools++;
    then(args[0], kept, kept);
  }
  return result;
});

function stirUnlessRepeated(key) {
  if ((repeats[key] = (repeats[key] ?? 0) + 1) <= MOST_REPEATS) stir();
}

function notice(entries) {
  for (let i = 0; i < entries.length; i++) stirUnlessRepeated(search(/^[^?#]*/, entries[i].name)[0]);
}
const resources = new PerformanceObserver((list) => notice(list.getEntries()));
resources.observe({ type: "resource" });

listen(globalThis, "load", stir, true);
listen(globalThis, "message", stir, true);

// A script element's error event covers what no request shows: a wrong type, a wrong hash, a failed import.
const { HTMLScriptElement } = globalThis;
listen(globalThis, "error", ({ target }) => attempt(() => {
  if (!(target instanceof HTMLScriptElement)) return;
  report("script-failed", { url: target.src, module: target.type === "module", chunk: "webpack" in target.dataset });
}), true);

// Elements that wait to be scrolled into view before they load a frame or hydrate.
const watchedForSight = bare([]);
hook(IntersectionObserver.prototype, "observe", (original, self, args) => {
  const result = apply(original, self, args);
  if (watchedForSight.length < 500) append(watchedForSight, args[0]);
  return result;
});

let revealed = 0;
let revealedAt = -Infinity;
let scrolls = 0;
function revealNext() {
  while (revealed < watchedForSight.length && scrolls < 20) {
    const element = watchedForSight[revealed++];
    if (!element.isConnected || element.localName === "img" || element.localName === "a") continue;
    const { top, bottom } = element.getBoundingClientRect();
    if (top < innerHeight && bottom >= 0) continue;
    element.scrollIntoView({ behavior: "instant" });
    scrolls++;
    revealedAt = now();
    stir();
    return true;
  }
  return false;
}

const animations = uncurry(Document.prototype.getAnimations);
const willEnd = (animation) =>
  animation.playState === "running" && animation.effect.getComputedTiming().endTime < Infinity;

// All times are in ms: `timers` holds when each timer that is no poll is due, by its id.
function pendingWork() {
  attempt(() => notice(resources.takeRecords()));
  const time = now();
  // In a sandbox without scripts no timer ever runs.
  const quietFor = awaitingTurn && time - stirredAt < 2000 ? 0 : time - stirredAt;
  const work = bare({ quietFor, promisedTools, timers: bare({}) });
  work.busy = attempt(() => animations(document).some(willEnd), false);
  for (const id in held) {
    if (held[id] > time) work.busy = true;
    else delete held[id];
  }
  let listed = 0;
  for (const id in timers) {
    const timer = timers[id];
    if (isPoll(timer)) {
      const age = time - (timer.repeating ? timer.since : series[timer.delay].since);
      work.youngestPoll = work.youngestPoll < age ? work.youngestPoll : age;
    } else if (++listed <= 1000) {
      work.timers[id] = timer.due - time;
    }
  }
  return work;
}
