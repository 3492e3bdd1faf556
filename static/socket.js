/** The exponential backoff between attempts to reconnect. */
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 4000;

/** A WebSocket that reconnects, and then reopens its conversation from the last entry that it got. */
export class Socket {
  /** @type {WebSocket | undefined} */
  #socket;
  #delay = 0;
  #opening;
  #receive;

  /**
   * @param {() => Frame} opening makes the `open` frame
   * @param {(frame: Frame) => void} receive gets each frame, and `{type: "closed"}`
   */
  constructor(opening, receive) {
    this.#opening = opening;
    this.#receive = receive;
  }

  /**
   * @param {Frame} frame
   * @returns {boolean} whether it went out
   */
  send(frame) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(frame));
    return true;
  }

  /** @returns {void} */
  connect() {
    const socket = (this.#socket = new WebSocket(location.origin.replace("http", "ws") + "/api/ws"));
    socket.onopen = () => this.send(this.#opening());
    socket.onmessage = (event) => {
      this.#delay = 0;
      this.#receive(JSON.parse(event.data));
    };
    socket.onclose = () => {
      this.#receive({ type: "closed" });
      if (this.#delay > 0) logInIfAsked();
      this.#delay = Math.min(2 * this.#delay + FIRST_BACKOFF_MS, MAX_BACKOFF_MS);
      setTimeout(() => this.connect(), this.#delay);
    };
  }
}

/**
 * A browser hides why a socket was refused, so a plain request finds out. The login leads back to this page.
 * @returns {Promise<void>}
 */
async function logInIfAsked() {
  const response = await fetch("/api/startup").catch(() => null);
  if (response?.status === 401) location.reload();
}
