// What has not reached the server yet, kept in the browser by link. Storage may be off or full; work goes on.

const PREFIX = "manyvoices ";
const name = (what) => `${PREFIX}${location.pathname} ${what}`;

function quietly(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const load = (what) => quietly((store) => JSON.parse(store.getItem(name(what))));
export const forget = (what) => quietly((store) => store.removeItem(name(what)));
export const drop = (lease) => [lease, `${lease} typing`].forEach(forget);

export function save(what, value) {
  quietly((store) => {
    store.setItem(name(what), JSON.stringify(value));
    // Says which study the link belongs to, for `forgetStudy` on another of its links.
    store.setItem(name("study"), document.body.dataset.study);
  });
}

/** Removes all that is kept for any link of this page's study. */
export function forgetStudy() {
  quietly((store) => {
    const linkOf = (key) => key.split(" ")[1];
    const inStudy = (link) =>
      link === location.pathname ||
      store.getItem(`${PREFIX}${link} study`) === document.body.dataset.study;
    const keys = Object.keys(store).filter((key) => key.startsWith(PREFIX) && inStudy(linkOf(key)));
    for (const key of keys) store.removeItem(key);
  });
}
