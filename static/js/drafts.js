// Keeps work that has not reached the server in localStorage, separately for each link. Storage may
// be turned off or full, so its errors are ignored and work goes on without it.

const PREFIX = "manyvoices ";
const name = (what) => `${PREFIX}${location.pathname} ${what}`;

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const load = (what) => withStorage((store) => JSON.parse(store.getItem(name(what))));
export const forget = (what) => withStorage((store) => store.removeItem(name(what)));
export const drop = (lease) => [lease, `${lease} typing`].forEach(forget);

export function save(what, value) {
  withStorage((store) => {
    store.setItem(name(what), JSON.stringify(value));
    // This records which study the link belongs to, so that `forgetStudy` can find these drafts
    // from another of the study's links.
    store.setItem(name("study"), document.body.dataset.study);
  });
}

/** Removes everything that is stored for any link of this page's study. */
export function forgetStudy() {
  withStorage((store) => {
    const linkOf = (key) => key.split(" ")[1];
    const inStudy = (link) =>
      link === location.pathname ||
      store.getItem(`${PREFIX}${link} study`) === document.body.dataset.study;
    const keys = Object.keys(store).filter((key) => key.startsWith(PREFIX) && inStudy(linkOf(key)));
    for (const key of keys) store.removeItem(key);
  });
}
