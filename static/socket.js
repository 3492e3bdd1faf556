/** A WebSocket that comes back by itself, and then opens its conversation from where it left off. */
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
    this.#connect();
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
  #connect() {
    const socket = (this.#socket = new WebSocket(location.origin.replace("http", "ws") + "/api/ws"));
    socket.onopen = () => this.send(this.#opening());
    socket.onmessage = (event) => {
      this.#delay = 0;
      this.#receive(JSON.parse(event.data));
    };
    socket.onclose = () => {
      this.#receive({ type: "closed" });
      this.#delay = Math.min(2 * this.#delay + 200, 4000);
      setTimeout(() => this.#connect(), this.#delay);
    };
  }
}
