// Runs on a page of the crawler's own. It frames `url`, and lists its tools by MCP over postMessage.
(function listFramed([url, patience]) {
  const frame = document.createElement("iframe");
  const channels = new Set(["mcp-iframe", "mcp-default"]);
  const post = (channel, payload) =>
    frame.contentWindow.postMessage({ channel, type: "mcp", direction: "client-to-server", payload }, "*");
  const initialize = {
    jsonrpc: "2.0",
    id: "initialize",
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "webmcp-crawl", version: "1" } },
  };
  return new Promise((resolve) => {
    let ready;
    let rounds = 0;
    let refusedAfter = Infinity;
    const ask = () => {
      if (ready) post(ready, { jsonrpc: "2.0", id: "list", method: "tools/list", params: {} });
      else if (++rounds > refusedAfter) resolve([]);
      else for (const channel of channels) post(channel, initialize);
    };
    addEventListener("message", ({ source, data }) => {
      if (source !== frame.contentWindow || data?.type !== "mcp" || typeof data.channel !== "string") return;
      // A server with a channel of its own names it when it starts.
      if (channels.size < 10) channels.add(data.channel);
      // One that runs answers within a few rounds, unless it checks who asks.
      if (data.payload === "mcp-server-ready") refusedAfter = rounds + 8;
      const { id, result } = data.payload ?? {};
      if (id === "initialize" && !ready) {
        ready = data.channel;
        post(ready, { jsonrpc: "2.0", method: "notifications/initialized" });
      } else if (id === "list" && Array.isArray(result?.tools) && result.tools.length) {
        resolve(result.tools.slice(0, 1000).map((tool) => String(tool?.name).slice(0, 200)));
      }
    });
    // The page may start its server, and register its tools, at any time.
    setInterval(ask, 200);
    setTimeout(resolve, patience, []);
    // Whoever frames a page decides whether the browser lets it register.
    frame.allow = "tools";
    frame.src = url;
    document.body.append(frame);
  });
})
