// Where a page finds or installs a modelContext, and stand-ins for the API that Chromium has dropped.
const ownOrigin = globalThis.origin;
const standIns = bare({ document: undefined, navigator: undefined });
const navigatorPrototype = Navigator.prototype;
const ownNavigator = navigator;
let usesApi = false;

function oldMethods(path) {
  const register = (tool, options, deprecated) => {
    // A polyfill that wraps the stand-in is passing on a tool that has been reported already.
    if (shimDepth) return passOn(tool, options), bare({ withdraw() {} });
    const offer = offerToShim(tool, options, "legacy", deprecated);
    offer.accepted();
    return offer;
  };
  const methods = bare({
    provideContext(context) {
      if (!shimDepth) withdrawAll();
      const tools = context?.tools;
      for (let i = 0; i < (tools?.length ?? 0); i++) register(tools[i], undefined, `${path}.provideContext`);
    },
    clearContext() {
      if (!shimDepth) withdrawAll();
      for (const name in removers) methods.unregisterTool(name);
    },
    unregisterTool(tool) {
      const name = nameOf(tool);
      if (!shimDepth) withdrawFromShim(name);
      if (!removers[name]) return;
      abort(removers[name]);
      delete removers[name];
      report("aborted", { name });
    },
  });
  for (const name in methods) weakSet(collectorMade, methods[name], true);
  return bare({ methods, register });
}

// Pages test for navigator.modelContext before they register, so it has to exist. In a context that is not
// secure, document.modelContext is missing too; a stand-in there shows what the page tried to offer.
function standIn(place) {
  if (standIns[place]) return standIns[place];
  const path = `${place}.modelContext`;
  const { methods, register } = oldMethods(path);
  const native = nativeContext();
  const context = new EventTarget();
  const members = bare({
    ...methods,
    registerTool(tool, options) {
      const asked = readOnce(options, bare(["exposedTo", "signal"]));
      // Code that knows exposedTo means the present API, and only the browser can carry that out.
      if (native && asked.members.exposedTo) return apply(nativeRegisterTool, native, [tool, asked.handOn]);
      const offer = register(tool, asked.handOn, place === "navigator" ? path : undefined);
      const result = new Promise((resolve) => resolve());
      result.unregister = offer.withdraw;
      return result;
    },
    getTools: async (options) => (native ? native.getTools(options) : []),
  });
  if (native) members.executeTool = (...args) => apply(native.executeTool, native, args);
  for (const name in members) {
    weakSet(collectorMade, members[name], true);
    defineProperty(context, name, bare({ value: members[name], writable: true, configurable: true }));
  }
  return (standIns[place] = context);
}

// @mcp-b/global has just read its options, which say whom it serves over postMessage.
function reportInstalled(place) {
  const given = getOwnPropertyDescriptor(globalThis, "__webModelContextOptions")?.value;
  const options = attempt(() => stringify(given));
  report("installed", { place, options: options?.length < 10000 ? options : undefined });
}

function installed(place, value) {
  const fresh = isObject(value) && value !== shimAt[place];
  shimAt[place] = value;
  if (fresh && value !== nativeContext() && value !== standIns[place]) reportInstalled(place);
  return adopt(value);
}

function reached(place) {
  route = place;
  if (!usesApi) report("used", {});
  usesApi = true;
}

function placeOf(target) {
  for (let holder = document; holder; holder = getPrototypeOf(holder)) if (holder === target) return "document";
  return target === ownNavigator || target === navigatorPrototype ? "navigator" : undefined;
}

// The native property has no setter, so a module that assigns its shim would throw and register nothing.
function offerProperty(holder, place, builtIn) {
  const read = (original, self) => {
    if (!placeOf(self)) return apply(original, self, []);
    reached(place);
    return adopt(shimAt[place] ?? builtIn());
  };
  const original = (place === "document" && nativeProperty?.get) || (() => undefined);
  const set = (value) => void installed(place, value);
  defineProperty(holder, "modelContext", bare({ get: wrap(original, read), set, enumerable: true, configurable: true }));
}

// A property that the page defines hides the ones above, so its definition is watched too.
function watchedProperty(place, descriptor) {
  const property = bare({ ...descriptor });
  if (typeof property.get === "function" && !weakGet(collectorMade, property.get)) {
    reportInstalled(place);
    property.get = wrap(property.get, (original, self) => {
      reached(place);
      shimAt[place] = apply(original, self, []);
      return adopt(shimAt[place]);
    });
  } else if ("value" in property) {
    property.value = installed(place, property.value);
    // As a getter it also tells which name the page uses, where a polyfill offers one object under both.
    if (property.configurable) {
      const read = wrap(() => {}, () => (reached(place), adopt(shimAt[place])));
      const set = property.writable ? (value) => void installed(place, value) : undefined;
      return bare({ get: read, set, enumerable: !!property.enumerable, configurable: true });
    }
  }
  return property;
}

function defineWatched(original, self, args) {
  const place = args.length > 2 && args[1] === "modelContext" && placeOf(args[0]);
  if (place && isObject(args[2])) args[2] = watchedProperty(place, args[2]);
  return apply(original, self, args);
}

// Finds a shim that got in by some other way, and methods added to one since.
function lookForShims() {
  const was = bare({ route, usesApi });
  const known = shims.length;
  usesApi = true;
  attempt(() => adopt(document.modelContext));
  if (shimAt.navigator || getOwnPropertyDescriptor(ownNavigator, "modelContext")) {
    attempt(() => adopt(ownNavigator.modelContext));
  }
  ({ route, usesApi } = was);
  for (let i = known; i < shims.length; i++) {
    const { shim } = shims[i];
    if (!attempt(() => shim.getTools ?? shim.listTools)) shims[i].error = "it was installed unseen, and has no getTools";
  }
}

offerProperty(Document.prototype, "document", () => nativeContext() ?? standIn("document"));
offerProperty(navigatorPrototype, "navigator", () => standIn("navigator"));
hook(Object, "defineProperty", defineWatched);
hook(Reflect, "defineProperty", defineWatched);
hook(Object, "defineProperties", (original, self, args) => {
  const place = args.length > 1 && placeOf(args[0]);
  const property = place && args[1]?.modelContext;
  if (property) args[1] = { ...args[1], modelContext: watchedProperty(place, property) };
  return apply(original, self, args);
});

if (nativePrototype) {
  // A polyfill that installs only if the API is missing leaves its page with the native object,
  // on which the page then calls the old methods.
  const { methods } = oldMethods("document.modelContext");
  for (const name in methods) {
    if (name in nativePrototype) continue;
    defineProperty(nativePrototype, name, bare({ value: methods[name], writable: true, configurable: true }));
  }
  weakSet(collectorMade, nativePrototype.executeTool ?? {}, true);
}
