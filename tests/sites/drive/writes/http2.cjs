// A server that carries WebSockets inside HTTP/2 (RFC 8441). It prints its port, and then what its sockets get.
const pem = require("node:fs").readFileSync(process.argv[2]);
const page = `<script type="module">
  const socket = new WebSocket("wss://" + location.host);
  const poll = setInterval(() => {}, 100);
  await new Promise((resolve) => (socket.onopen = resolve));
  clearInterval(poll);
  document.modelContext.registerTool({
    name: "get_news", description: "Shows the news.", annotations: { readOnlyHint: true }, execute: () => socket.send("write"),
  });
</script>`;
const server = require("node:http2").createSecureServer({ key: pem, cert: pem, settings: { enableConnectProtocol: true } });
server.on("stream", (stream, headers) => {
  stream.on("error", () => {});
  stream.respond({ ":status": 200, "content-type": "text/html" });
  if (headers[":method"] !== "CONNECT") return stream.end(page);
  console.log("opened");
  stream.on("data", (frame) => (frame[0] & 8) || console.log("message"));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
