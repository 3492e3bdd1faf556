// Asks Précis one question: node ask.mjs ws://127.0.0.1:7732/api/ws "Hello." (before Node 22, add --experimental-websocket)
import process from "node:process";

const socket = new WebSocket(process.argv[2]);
socket.onopen = () => {
  socket.send(JSON.stringify({ type: "open" }));
  socket.send(JSON.stringify({ type: "send", text: process.argv[3] }));
};
socket.onmessage = (/** @type {MessageEvent<string>} */ { data }) => {
  const frame = JSON.parse(data);
  if (frame.type === "delta" || frame.type === "error") process.stdout.write(frame.text);
  if (frame.type === "status" && frame.state === "idle") socket.close();
};
