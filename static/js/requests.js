// Sends the annotator's requests, and retries until the server gives a definite reply.

const TIMEOUT = 20_000;
const LONGEST_PAUSE = 10_000;

let wake = () => {};

export function retryNow() {
  wake();
}
addEventListener("online", retryNow);

/**
 * Posts `body()` to `next` and resolves to {status, reply} once the server accepts or refuses it.
 * Sending the same thing twice is safe. `onTrouble` is called before each new attempt.
 */
export async function postWithRetry({ next, pass }, body, onTrouble) {
  let signedInAgain = false;
  for (let pause = 1000; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    try {
      const response = await post(next, pass, body());
      if (response.status === 403 && !signedInAgain) {
        // The cookies are missing or stale. Requesting the link with the page's pass, a token that
        // identifies the annotator, sets new ones.
        const page = await fetch(location.href, {
          headers: { "X-Pass": pass },
          signal: AbortSignal.timeout(TIMEOUT),
        });
        signedInAgain = page.status < 500;
        if (signedInAgain) continue;
      } else if (response.status < 500 && response.status !== 429) {
        return { status: response.status, reply: await response.json() };
      }
    } catch {
      // The browser is offline, the request timed out, or a proxy answered with its own page.
    }
    onTrouble();
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, pause * (0.75 + Math.random() / 2));
    });
  }
}

export function post(url, pass, body) {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  return fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token, "X-Pass": pass },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT),
  });
}
