// A tab that shows the login page makes the other tabs reload, so that they do not stay connected after a logout.

const logouts = new BroadcastChannel("logout");

if (document.getElementById("login")) logouts.postMessage(null);
else logouts.addEventListener("message", () => location.reload());
