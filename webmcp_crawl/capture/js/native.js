// The browser's own API: what the CDP domain leaves out (title, exposedTo, rejections, getTools).
const nativeProperty = getOwnPropertyDescriptor(Document.prototype, "modelContext");
const nativePrototype = nativeProperty && globalThis.ModelContext?.prototype;
const nativeContext = () => (nativePrototype ? apply(nativeProperty.get, document, []) : undefined);
const { AbortController } = globalThis;
const abort = uncurry(AbortController.prototype.abort);
const signalOf = getterOf(AbortController.prototype, "signal");
const arrayValues = Array.prototype.values;
const { iterator: ITERATOR } = Symbol;

let offers = 0;
// Native registrations whose promise has not settled.
let undecided = 0;
// Set while the collector itself lists a shim's tools, which is no act of the page.
let sweeping = false;
// How the page last reached the API.
let route = "document";
// The name of a native tool -> a controller that removes it, for the old unregisterTool.
const removers = bare({});

// The browser reads the page's dictionary through this view, so each getter runs once, in the browser's
// order. `convert` turns a member into plain data, and the browser gets exactly what was recorded.
function recording(dictionary, convert) {
  if (!isObject(dictionary)) return dictionary;
  return new Proxy({}, bare({ get: (_, key) => convert(key, get(dictionary, key)) }));
}

function frozenList(strings) {
  const values = () => {
    let index = 0;
    return bare({ next: () => bare({ done: index >= strings.length, value: strings[index++] }) });
  };
  return bare({ [ITERATOR]: values });
}

// A sequence of origins, read once. Anything that is no sequence is left for the browser to refuse.
function readOrigins(value, keep) {
  if (typeof value === "string") keep(bare([value]));
  if (!isObject(value)) return value;
  const values = value[ITERATOR];
  if (typeof values !== "function") return bare({});
  const strings = bare([]);
  if (values === arrayValues) for (let i = 0; i < value.length; i++) append(strings, `${value[i]}`);
  else for (const item of bare({ [ITERATOR]: () => apply(values, value, []) })) append(strings, `${item}`);
  keep(strings);
  return frozenList(strings);
}

// The browser serializes the schema after reading the other members; so does this, once.
function recordingSchema(schema, offer, key) {
  const toJSON = () => {
    const text = stringify(schema);
    offer[key] = clip(text);
    if (text === undefined) return undefined;
    const copy = bare([parse(text)]);
    for (let i = 0; i < copy.length; i++) {
      if (!isObject(copy[i])) continue;
      for (const key in bare(copy[i])) if (isObject(copy[i][key])) append(copy, copy[i][key]);
    }
    return copy[0];
  };
  return bare({ toJSON });
}

const functionOf = (value) => (typeof value === "function" ? value : undefined);

function registerNatively(original, self, args) {
  const offer = bare({ id: ++offers });
  const asked = bare({});
  let signal;
  let remover;
  if (route === "navigator" && shimAt.navigator === self) offer.deprecated = "navigator.modelContext";
  const readTool = (key, value) => {
    asked[key] = value;
    if (value === undefined) return value;
    if (key === "inputSchema") return isObject(value) ? recordingSchema(value, offer, "schema") : value;
    if (key === "outputSchema") return isObject(value) ? recordingSchema(value, offer, key) : value;
    if (key !== "name" && key !== "title" && key !== "description") return value;
    const text = `${value}`;
    offer[key] = clip(text);
    return text;
  };
  const readOptions = (key, value) => {
    if (key === "exposedTo") return readOrigins(value, (origins) => (offer.exposedTo = origins));
    if (key !== "signal") return value;
    signal = value;
    return value === undefined ? signalOf((remover = new AbortController())) : value;
  };
  const options = (args.length > 1 ? args[1] : undefined) ?? bare({});
  const viewed = args.length ? [recording(args[0], readTool), recording(options, readOptions)] : args;
  const failed = (error) => report("failed", { id: offer.id, error: describeError(error) });
  let result;
  try {
    result = apply(original, self, viewed);
  } catch (error) {
    report("offer", offer);
    failed(error);
    throw error;
  }
  // Chromium 156 reads neither of these, but newer builds and other clients show them to a model.
  attempt(() => {
    if (!("outputSchema" in asked)) offer.outputSchema = schemaText(args[0].outputSchema) || undefined;
    offer.annotationTexts = annotationTexts(asked.annotations, false);
    offer.readOnly = !!getOwnPropertyDescriptor(asked.annotations, "readOnlyHint")?.value;
  });
  report("offer", offer, functionOf(asked.execute));
  if (signal) attempt(() => listen(signal, "abort", () => report("aborted", { name: offer.name }), true));
  else removers[offer.name] ??= remover;
  stir();
  const rejected = (error) => {
    undecided--;
    if (removers[offer.name] === remover) delete removers[offer.name];
    failed(error);
  };
  const followed = follow(result, () => undecided--, rejected);
  undecided++;
  return followed;
}

function listedTools(tools) {
  const items = isArray(tools) ? tools : tools?.tools;
  const listed = bare([]);
  for (let i = 0; i < (items?.length ?? 0) && i < 10000; i++) {
    const { name, origin } = items[i];
    append(listed, bare({ name: slice(`${name}`, 0, 1000), origin: typeof origin === "string" ? origin : null }));
  }
  return listed;
}

// `call` is filled in while `original` reads its arguments.
function reportListing(original, self, args, call) {
  const result = observe(
    original,
    self,
    args,
    (tools) => report("returned", { id: call.id, tools: listedTools(tools) }),
    (error) => report("returned", { id: call.id, error: describeError(error) }),
  );
  return awaited(result);
}

function listNatively(original, self, args) {
  if (sweeping) return apply(original, self, args);
  // Another frame's getTools, borrowed: this frame cannot tell whose listing it is.
  const call = bare({ id: ++offers, provider: "native", borrowed: self !== nativeContext() });
  const readOptions = (key, value) =>
    key === "fromOrigins" ? readOrigins(value, (origins) => (call.fromOrigins = origins)) : value;
  const announced = function () {
    try {
      return apply(original, this, [recording(args.length ? args[0] : undefined, readOptions)]);
    } finally {
      report("listing", call);
    }
  };
  return reportListing(announced, self, args, call);
}

hook(nativePrototype, "registerTool", registerNatively);
hook(nativePrototype, "getTools", listNatively);
const nativeRegisterTool = nativePrototype?.registerTool;
