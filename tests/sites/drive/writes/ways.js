// Every way to send a write from the frame or worker that loads this. Each goes to /write/REALM/WAY.
const base = self.BASE ?? location.origin;
const opened = (path) =>
  new Promise((resolve) => {
    const socket = new WebSocket(`${base.replace("http", "ws")}/socket?${path}`);
    socket.onopen = () => resolve(socket);
  });
const untouchedSend = WebSocket.prototype.send;
const early = opened("early");

async function writeEveryWay(realm) {
  const to = (way) => `${base}/write/${realm}/${way}`;
  const post = { method: "POST", body: "x", mode: "no-cors" };
  const requests = [
    fetch(to("post"), post),
    fetch(to("keepalive"), { ...post, keepalive: true }),
    fetch(`${base}/redirect?${to("redirected")}`, post),
  ];
  if (self.origin === base) {
    requests.push(...["PUT", "PATCH", "DELETE"].map((method) => fetch(to(method), { method })));
    requests.push(fetch(to("blob"), { method: "POST", body: new Blob(["x"]) }));
    requests.push(fetch(to("mutation"), { method: "POST", body: '{"query": "mutation { pay }"}' }));
    if (self.XMLHttpRequest) {
      const request = new XMLHttpRequest();
      request.open("POST", to("xhr"), false);
      try { request.send("x"); } catch {}
    }
  }
  navigator.sendBeacon?.(to("beacon"), "x");
  (await early).send(to("message"));
  untouchedSend.call(await early, to("untouched-send"));
  (await opened("late")).send(to("late-socket"));
  const stream = await new WebSocketStream(`${base.replace("http", "ws")}/socket?stream`).opened;
  await stream.writable.getWriter().write(to("socket-stream"));
  await Promise.allSettled(requests);
  await fetch(`${base}/ran/${realm}`, { mode: "no-cors" });
}

// The page sends a name and a port. An empty name asks only whether the early socket is open.
async function obey({ data: realm, ports: [port] }) {
  await (realm ? writeEveryWay(realm) : early);
  port.postMessage("done");
}
self.onmessage = (event) => (event.waitUntil ? event.waitUntil(obey(event)) : obey(event));
self.onconnect = ({ ports: [port] }) => (port.onmessage = obey);
