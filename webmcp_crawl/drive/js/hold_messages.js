// Reports each WebSocket message of this frame or worker in place of sending it.
(mark) => {
  const report = console.debug;
  WebSocket.prototype.send = function send(data) {
    const binary = data instanceof ArrayBuffer || ArrayBuffer.isView(data);
    report(`${mark}${this.url} ${(binary ? new TextDecoder().decode(data) : String(data)).slice(0, 200000)}`);
  };
}
