// Talks to the server, and keeps trying until it has a definite reply.

const TIMEOUT = 20_000;
const LONGEST_PAUSE = 10_000;

let wake = () => {};

export function retryNow() {
  wake();
}
addEventListener("online", retryNow);

/**
 * Posts `body()` and resolves to {status, reply} once the server accepts or refuses it.
 * Sending the same thing twice is safe. `onTrouble` is called before each new attempt.
 */
export async function exchange(url, body, onTrouble) {
  let signedInAgain = false;
  for (let pause = 1000; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    try {
      const response = await post(url, body());
      if (response.status === 403 && !signedInAgain) {
        // The cookies are gone or stale, and the link itself gives new ones.
        await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT) });
        signedInAgain = true;
        continue;
      }
      if (response.status < 500 && response.status !== 429) {
        return { status: response.status, reply: await response.json() };
      }
    } catch {
      // Offline, timed out, or a proxy's page in place of ours.
    }
    onTrouble();
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, pause * (0.75 + Math.random() / 2));
    });
  }
}

function post(url, body) {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  return fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT),
  });
}
