// Gives the times that the server wrote in the browser's own zone.

/** The pages are in English, so the browser's language chooses only among English ways to write a date. */
const LOCALE = navigator.languages.find((name) => /^en(-[A-Z]{2})?$/.test(name)) ?? "en-GB";

const clock = new Intl.DateTimeFormat(LOCALE, { timeStyle: "short" });
const short = new Intl.DateTimeFormat(LOCALE, { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" });
const full = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });
const date = new Intl.DateTimeFormat(LOCALE, { dateStyle: "long" });

customElements.define(
  "local-time",
  class extends HTMLElement {
    connectedCallback() {
      const time = this.querySelector("time");
      if (time) time.textContent = formatFor(new Date(time.dateTime), this.dataset.form).format(new Date(time.dateTime));
    }
  },
);

/**
 * @param {Date} at
 * @param {string | undefined} form
 * @returns {Intl.DateTimeFormat}
 */
function formatFor(at, form) {
  if (form === "clock") return clock;
  return form === "short" && at.getFullYear() === new Date().getFullYear() ? short : full;
}

/**
 * @param {Date} at
 * @returns {string} the heading of its day
 */
export function day(at) {
  const today = new Date();
  const yesterday = new Date(today.getFullYear(), today.getMonth(), today.getDate() - 1);
  if (at.toDateString() === today.toDateString()) return "Today";
  return at.toDateString() === yesterday.toDateString() ? "Yesterday" : date.format(at);
}
