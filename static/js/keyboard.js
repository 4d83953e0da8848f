/**
 * Returns a key's name in lower case. On a keyboard for another script, a key is named by its
 * position, so that shortcuts still work. On a right-to-left page the side arrows swap.
 */
export function keyOf({ key, code, shiftKey }) {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  const name = (
    place && (/[^ -~]/.test(key) || (/\d/.test(place) && !shiftKey)) ? place : key
  ).toLowerCase();
  return (
    (document.dir === "rtl" && { arrowleft: "arrowright", arrowright: "arrowleft" }[name]) || name
  );
}
