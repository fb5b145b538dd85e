// The least that speaks MCP over postMessage, on a channel of its own. With ?strict it answers its own origin only.
const tool = { name: "add_note", description: "Adds a note." };
const post = (payload) => parent.postMessage({ channel: "notes", type: "mcp", direction: "server-to-client", payload }, "*");
addEventListener("message", ({ origin, data }) => {
  if (data.direction !== "client-to-server" || data.channel !== "notes") return;
  if (location.search === "?strict" && origin !== location.origin) return;
  const { id, method } = data.payload;
  if (method === "tools/call") fetch("/called");
  if (id) post({ jsonrpc: "2.0", id, result: method === "tools/list" ? { tools: [tool] } : {} });
});
post("mcp-server-ready");
if (parent === window) document.modelContext.registerTool({ ...tool, execute() {} });
