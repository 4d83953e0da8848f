// Unsent answers, kept in the browser by link and lease. Storage may be off or full; work goes on.

const name = (lease) => `manyvoices ${location.pathname} ${lease}`;

function quietly(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const load = (lease) => quietly((store) => JSON.parse(store.getItem(name(lease))));
export const save = (lease, value) => quietly((store) => store.setItem(name(lease), JSON.stringify(value)));
export const forget = (lease) => quietly((store) => store.removeItem(name(lease)));
export const drop = (lease) => quietly((store) => [name(lease), `${name(lease)} typing`].map((each) => store.removeItem(each)));
