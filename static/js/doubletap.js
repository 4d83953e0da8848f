// Drops the second half of a double tap or click when the first half has put something new under it:
// the page has moved on, or the button has gone and the next in its list has taken its place.

const DOUBLE_TAP = 500;
const SAME_PLACE = 40;

let lastTap = null;

/** Call it when the page has moved on by itself, to something that nobody has seen yet. */
export function movedOn() {
  if (lastTap) Object.assign(lastTap, { movedOn: true, at: performance.now() });
}

function isSecondTap({ x, y }) {
  if (!lastTap || performance.now() - lastTap.at > DOUBLE_TAP) return false;
  const replaced = lastTap.movedOn || lastTap.button?.isConnected === false;
  return replaced && Math.hypot(x - lastTap.x, y - lastTap.y) < SAME_PLACE;
}

// The press is dropped with its click, so that the focus stays where the page has put it.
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
// Whoever has typed since has seen what is there.
for (const name of ["keydown", "input"]) addEventListener(name, () => (lastTap = null), true);
