// A page's own modelContext: watch its methods, and ask it for its tools.
const HINTS = bare(["readOnlyHint", "untrustedContentHint", "consequentialHint", "destructiveHint",
  "idempotentHint", "openWorldHint"]);
const MEMBERS = bare(["name", "title", "description", "inputSchema", "outputSchema", "annotations", "execute"]);
const shimAt = bare({ document: undefined, navigator: undefined });
const shims = bare([]);
const originals = new WeakMap();
// name -> the tool's members, kept so that it can be called.
const shimTools = bare({});
let shimDepth = 0;
// Each watched method has a number, so that a tool's hops can be told from its next registration.
let watchedMethods = 0;
let calledMethod;

// The tool's members, and the object to hand on: a getter must not get to tell the shim another story.
function readOnce(tool, keys) {
  const members = bare({});
  let standIn;
  for (let i = 0; isObject(tool) && i < keys.length; i++) {
    members[keys[i]] = tool[keys[i]];
    for (let holder = tool; holder; holder = getPrototypeOf(holder)) {
      const property = getOwnPropertyDescriptor(holder, keys[i]);
      if (property && bare(property).get) standIn ??= bare({});
      if (property) break;
    }
  }
  if (!standIn) return bare({ members, handOn: tool });
  const copy = { __proto__: getPrototypeOf(tool) };
  for (const key in tool) if (!(key in members)) standIn[key] = tool[key];
  for (const key in members) if (members[key] !== undefined) standIn[key] = members[key];
  for (const key in standIn) {
    defineProperty(copy, key, bare({ value: standIn[key], enumerable: true, writable: true, configurable: true }));
  }
  return bare({ members, handOn: copy });
}

const asText = (value) => (value == null ? undefined : clip(attempt(() => `${value}`, "")));

function asOrigins(value) {
  if (value == null) return undefined;
  const origins = bare([]);
  if (!isArray(value)) append(origins, asText(value));
  else for (let i = 0; i < value.length && i < 1000; i++) append(origins, asText(value[i]) ?? "null");
  return origins;
}

// False if the schema cannot be serialized.
const schemaText = (schema) => clip(typeof schema === "string" ? schema : attempt(() => stringify(schema ?? undefined), false));

// Whatever in the annotations could be read as words: text or an object under any key, or a sentence as a key.
// The browser has read the hints of a native tool already, and a getter must not run twice.
function annotationTexts(annotations, withHints) {
  const texts = bare({});
  let count = 0;
  for (const key in isObject(annotations) ? annotations : undefined) {
    if (!withHints && search(/Hint$/, key) && getOwnPropertyDescriptor(annotations, key)?.get) continue;
    const value = annotations[key];
    const isText = isObject(value) || (typeof value === "string" && value !== "true");
    if (!isText && search(/^[\w$.:/-]{1,40}$/, key)) continue;
    const text = schemaText(value) || "";
    // Past a hundred keys the rest share one, so that padding hides nothing.
    if (++count <= 100) texts[clip(key)] = text;
    else texts["…"] = clip(`${texts["…"] ?? ""}${key}: ${text}\n`);
  }
  return texts;
}

function describeTool({ name, title, description, inputSchema, outputSchema, annotations }) {
  const hints = bare({});
  for (let i = 0; isObject(annotations) && i < HINTS.length; i++) {
    const hint = annotations[HINTS[i]];
    if (hint !== undefined) hints[HINTS[i]] = !!hint;
  }
  const schema = schemaText(inputSchema);
  const output = schemaText(outputSchema);
  return bare({
    name: asText(name),
    title: asText(title),
    description: asText(description),
    schema: schema === false ? undefined : schema,
    outputSchema: output === false ? undefined : output,
    unreadable: schema === false || output === false,
    annotations: hints,
    annotationTexts: annotationTexts(annotations, true),
  });
}

function describeHop(members, options, into) {
  const tool = describeTool(members);
  return bare({ ...tool, into, readOnly: tool.annotations.readOnlyHint, exposedTo: asOrigins(options.exposedTo) });
}

// Reports a tool that one of the page's own methods hands to the next. Returns the arguments to hand on.
function passOn(tool, options, into) {
  const { members, handOn } = readOnce(tool, MEMBERS);
  const asked = readOnce(options, bare(["exposedTo", "signal"]));
  report("passed", describeHop(members, asked.members, into), functionOf(members.execute));
  return bare([handOn, asked.handOn]);
}

// Reports a tool on its way into a shim. Returns what to hand on, and how to report the outcome.
function offerToShim(tool, options, provider, deprecated) {
  const { members, handOn } = readOnce(tool, MEMBERS);
  const asked = readOnce(options, bare(["exposedTo", "signal"]));
  const into = provider === "polyfill" ? calledMethod : undefined;
  const offer = bare({ ...describeHop(members, asked.members, into), id: ++offers, provider, deprecated });
  report("shim-offer", offer, functionOf(members.execute));
  stir();
  const withdraw = () => shimTools[offer.name] === members && withdrawFromShim(offer.name);
  const earlier = shimTools[offer.name];
  shimTools[offer.name] = members;
  members.self = tool;
  if (asked.members.signal) attempt(() => listen(asked.members.signal, "abort", withdraw, true));
  return bare({
    tool: handOn,
    options: asked.handOn,
    name: offer.name,
    withdraw,
    accepted() {
      report("shim-outcome", { id: offer.id, name: offer.name });
      if (asked.members.signal?.aborted) withdraw();
    },
    refused(error) {
      if (shimTools[offer.name] === members) shimTools[offer.name] = earlier;
      report("shim-outcome", { id: offer.id, name: offer.name, error: describeError(error) });
    },
  });
}

function withdrawFromShim(name) {
  if (!shimTools[name]) return;
  shimTools[name] = undefined;
  report("withdrawn", { name });
}

function withdrawAll() {
  for (const name in shimTools) withdrawFromShim(name);
}

const nameOf = (tool) => asText(isObject(tool) ? tool.name : tool);

// The old name by which the page reached `shim`, if it did.
function oldName(shim, method) {
  const byNavigator = shimAt.navigator === shim && (shimAt.document !== shim || route === "navigator");
  if (method) return `${byNavigator ? "navigator" : "document"}.modelContext.${method}`;
  return byNavigator ? "navigator.modelContext" : undefined;
}

function outermost(original) {
  return function (...args) {
    shimDepth++;
    try {
      return apply(original, this, args);
    } finally {
      shimDepth--;
    }
  };
}

function reportShimCall(original, self, args) {
  const byRequest = args.length === 1 && isObject(args[0]) && "arguments" in args[0];
  const id = ++offers;
  const input = byRequest ? args[0].arguments : args[1];
  const text = (value) => clip(attempt(() => stringify(value)));
  report("calling", { id, name: nameOf(args[0]), input: typeof input === "string" ? clip(input) : text(input) });
  return observe(
    original,
    self,
    args,
    (output) => report("answered", { id, output: text(output) }),
    (error) => report("answered", { id, error: describeError(error) }),
  );
}

function reportShimListing(original, self, args) {
  const asked = readOnce(args[0], bare(["fromOrigins"]));
  const call = bare({ id: ++offers, provider: "polyfill", fromOrigins: asOrigins(asked.members.fromOrigins) });
  if (args.length) args[0] = asked.handOn;
  report("listing", call);
  return reportListing(original, self, args, call);
}

const watchers = bare({
  registerTool(original, self, args, shim) {
    const named = typeof args[0] === "string" && isObject(args[1]);
    const offer = named
      ? offerToShim({ ...args[1], name: args[0] }, undefined, "polyfill", oldName(shim))
      : offerToShim(args[0], args[1], "polyfill", oldName(shim));
    if (!named && args.length) args[0] = offer.tool;
    if (!named && args.length > 1) args[1] = offer.options;
    const accepted = (handle) => {
      offer.accepted();
      // Early polyfills hand back { unregister }.
      hook(handle, "unregister", (unregister, on, rest) => (offer.withdraw(), apply(unregister, on, rest)));
    };
    return observe(original, self, args, accepted, offer.refused);
  },
  provideContext(original, self, args, shim) {
    const tools = args[0]?.tools;
    const made = bare([]);
    const handOn = [];
    for (let i = 0; i < (tools?.length ?? 0); i++) {
      append(made, offerToShim(tools[i], undefined, "polyfill", oldName(shim, "provideContext")));
      handOn[i] = made[i].tool;
      if (made[i].tool !== tools[i]) args[0] = { ...args[0], tools: handOn };
    }
    const accepted = () => {
      const kept = bare({});
      for (let i = 0; i < made.length; i++) kept[made[i].name] = (made[i].accepted(), true);
      for (const name in shimTools) if (!kept[name]) withdrawFromShim(name);
    };
    const refused = (error) => {
      for (let i = 0; i < made.length; i++) made[i].refused(error);
    };
    return observe(original, self, args, accepted, refused);
  },
  unregisterTool(original, self, args) {
    const result = apply(original, self, args);
    withdrawFromShim(nameOf(args[0]));
    return result;
  },
  clearContext(original, self, args) {
    const result = apply(original, self, args);
    withdrawAll();
    return result;
  },
  getTools: reportShimListing,
  executeTool: reportShimCall,
  callTool: reportShimCall,
});

// Puts watchers on a shim's methods, in place, so that references which the page kept are watched too.
// Returns what the page should get: the shim, or a view of it where it is frozen.
const views = new WeakMap();
function adopt(shim) {
  if (!isObject(shim)) return shim;
  const known = weakGet(views, shim);
  if (known && known !== shim) return known;
  const unplaced = bare({});
  let frozen = false;
  let foreign = shim !== nativeContext() && shim !== standIns.navigator && shim !== standIns.document;
  for (const name in watchers) {
    const method = attempt(() => shim[name]);
    if (typeof method !== "function" || weakGet(collectorMade, method)) continue;
    // A tool that is being called may well register another, which is no inner step of the shim's.
    const inner = name === "executeTool" || name === "callTool" ? (original) => original : outermost;
    const number = ++watchedMethods;
    const watcher = wrap(method, (original, self, args) => {
      calledMethod = number;
      if (!shimDepth && !sweeping) return watchers[name](inner(original), self, args, shim);
      if (name === "registerTool" && isObject(args[0])) {
        const handOn = passOn(args[0], args[1], number);
        for (let i = 0; i < args.length && i < 2; i++) args[i] = handOn[i];
      }
      return apply(original, self, args);
    });
    weakSet(originals, watcher, method);
    const enumerable = getOwnPropertyDescriptor(shim, name)?.enumerable ?? false;
    const property = bare({ value: watcher, enumerable, writable: true, configurable: true });
    if (!defineProperty(shim, name, property) && !defineProperty(shim, name, bare({ value: watcher }))) {
      unplaced[name] = watcher;
      frozen = true;
    }
    foreign = true;
  }
  if (!foreign || known) return shim;
  const member = (_, key) => {
    const value = unplaced[key] ?? shim[key];
    return typeof value === "function" ? (...args) => apply(value, shim, args) : value;
  };
  const view = frozen ? new Proxy({}, bare({ get: member, has: (_, key) => key in shim })) : shim;
  weakSet(views, shim, view);
  weakSet(views, view, view);
  const entry = bare({ shim, id: shims.length, last: "[]", busy: false });
  append(shims, entry);
  const changed = () => sweep(entry);
  attempt(() => shim.addEventListener("toolchange", changed));
  attempt(() => (listen(globalThis, "toolchange", changed, true)));
  return view;
}

// Asks a shim for its tools. Some offer nothing else, and any may hold tools from before it was installed.
function sweep(entry) {
  const { shim } = entry;
  const list = attempt(() => shim.getTools ?? shim.listTools);
  if (typeof list !== "function" || shim === nativeContext() || sweeping) return;
  const finish = (tools) => {
    entry.busy = false;
    const items = isArray(tools) ? tools : (tools?.tools ?? []);
    const own = bare([]);
    for (let i = 0; i < items.length && i < 10000; i++) {
      // Newer builds name the tool's window `source`, a word that polyfills also use for other things.
      const { source, origin: from } = items[i];
      const owner = items[i].window ?? (isObject(source) && attempt(() => source.window === source) ? source : undefined);
      // A wrapper of the native API also lists the tools of other frames.
      if ((owner && owner !== globalThis) || (typeof from === "string" && from !== ownOrigin)) continue;
      append(own, describeTool(items[i]));
    }
    const text = stringify(own);
    if (text === entry.last) return;
    entry.last = text;
    report("swept", { shim: entry.id, tools: own, deprecated: shimAt.document === shim ? undefined : oldName(shim) });
  };
  const fail = (error) => {
    entry.busy = false;
    entry.error = describeError(error);
  };
  entry.busy = sweeping = true;
  entry.error = undefined;
  try {
    const result = apply(list, shim, []);
    const read = (tools) => {
      try {
        finish(tools);
      } catch (error) {
        fail(error);
      }
    };
    if (isPromise(result)) then(result, read, fail);
    else read(result);
  } catch (error) {
    fail(error);
  } finally {
    sweeping = false;
  }
}

// The crawler's own use of a shim is no act of the page.
const unwatched = (shim, name, args) => apply(weakGet(originals, shim[name]) ?? shim[name], shim, args);

async function callShimTool(name, input, signal) {
  const tool = shimTools[name];
  const client = { signal, requestUserInteraction: async (ask) => ask() };
  if (typeof tool?.execute === "function") return apply(tool.execute, tool.self, [input, client]);
  for (let i = 0; i < shims.length; i++) {
    const { shim } = shims[i];
    const list = shim.getTools ? "getTools" : "listTools";
    const listed = shim[list] && (await unwatched(shim, list, []));
    const found = (listed?.tools ?? listed)?.find((item) => item.name === name);
    if (!found) continue;
    if (typeof found.execute === "function") return found.execute(input, client);
    if (shim.callTool) return unwatched(shim, "callTool", [{ name, arguments: input }]);
    // A shim that lists schemas as JSON strings takes its input as one.
    const argument = typeof found.inputSchema === "string" ? stringify(input) : input;
    if (shim.executeTool) return unwatched(shim, "executeTool", [found, argument, { signal }]);
  }
  throw new Error("The page's own modelContext offers no way to call this tool.");
}
