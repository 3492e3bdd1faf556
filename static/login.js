// A tab that shows the login tells the others, whose conversations would else stay on the screen and connected.

const logouts = new BroadcastChannel("logout");

if (document.getElementById("login")) logouts.postMessage(null);
else logouts.addEventListener("message", () => location.reload());
