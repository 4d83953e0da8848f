// Ignores the second tap of a double tap or click when the first has put something new under the
// pointer. That happens when the page advances, or when a button is removed and the next in its
// list takes its place.

const DOUBLE_TAP = 500;
const SAME_PLACE = 40;

let lastTap = null;

/** Call this when the page has advanced by itself to something that the user has not seen yet. */
export function movedOn() {
  if (lastTap) Object.assign(lastTap, { movedOn: true, at: performance.now() });
}

function isSecondTap({ x, y }) {
  if (!lastTap || performance.now() - lastTap.at > DOUBLE_TAP) return false;
  const replaced = lastTap.movedOn || lastTap.button?.isConnected === false;
  return replaced && Math.hypot(x - lastTap.x, y - lastTap.y) < SAME_PLACE;
}

// The mousedown is ignored along with its click, so that it does not move the focus.
for (const name of ["mousedown", "click"]) {
  addEventListener(
    name,
    (event) => {
      if (!event.detail) return; // A key or a script made this click.
      if (isSecondTap(event)) {
        event.preventDefault();
        event.stopImmediatePropagation();
      } else if (name === "click") {
        lastTap = {
          x: event.x,
          y: event.y,
          button: event.target.closest("button"),
          at: performance.now(),
        };
      }
    },
    true,
  );
}
// Somebody who has typed since the first tap has seen the new content, so their next tap counts.
for (const name of ["keydown", "input"]) addEventListener(name, () => (lastTap = null), true);
