// The crawler's handle on this collector. It leaves in the first report, where no page script can reach it.
const calls = bare({});
const control = bare({
  state(reveal) {
    lookForShims();
    // Each element gets a frame or two in view before the next.
    const revealing = reveal && revealed < watchedForSight.length && (now() - revealedAt < 50 || attempt(revealNext));
    const work = pendingWork();
    work.revealing = revealing && scrolls < 20;
    for (let i = 0; i < shims.length; i++) {
      const entry = shims[i];
      // A shim may answer late, so one question stands until the page has stirred again.
      if (!entry.busy && !(entry.sweptAt > stirredAt && now() - entry.sweptAt < 150)) {
        sweep(entry);
        entry.sweptAt = now();
      }
      if (entry.busy) work.sweeping = true;
      work.shimError ??= entry.error;
    }
    work.sent = sent;
    work.undecided = undecided;
    return stringify(work);
  },
  async call(id, name, input) {
    calls[id] = new AbortController();
    try {
      const output = await callShimTool(name, parse(input), signalOf(calls[id]));
      return stringify(bare({ output: clip(stringify(output)) }));
    } catch (error) {
      return stringify(bare({ error: describeError(error) }));
    } finally {
      delete calls[id];
    }
  },
  cancel(id) {
    if (calls[id]) abort(calls[id]);
  },
});

// Called once the collector's outer function has returned: with that on its stack, V8 would parse it all again.
function hello() {
  const policy = document.permissionsPolicy ?? document.featurePolicy;
  const facts = {
    secure: isSecureContext,
    isolated: globalThis.originAgentCluster,
    allowed: nativePrototype ? policy?.allowsFeature("tools") : undefined,
    allowlist: nativePrototype && policy ? bare(policy.getAllowlistForFeature("tools")) : undefined,
    status: self === top ? performance.getEntriesByType("navigation")[0]?.responseStatus : undefined,
  };
  report("hello", facts, control);
}
