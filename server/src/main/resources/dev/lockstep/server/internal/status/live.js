// Replaces the page's live parts every few seconds, and leaves the search box and the scroll position alone.
const INTERVAL_MS = 3000;

async function refresh() {
  const offline = document.getElementById("offline");
  try {
    const response = await fetch(location.origin + location.pathname + location.search);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of document.querySelectorAll("section")) {
      part.replaceChildren(...fresh.getElementById(part.id).childNodes);
    }
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
  setTimeout(refresh, INTERVAL_MS);
}

setTimeout(refresh, INTERVAL_MS);
