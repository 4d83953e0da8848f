// The preview of an import. It shows the effect of each correction without reloading the page.

const form = document.querySelector("form[data-preview]");
const part = (root, name) => root.querySelector(`[data-part="${name}"]`);
const [update, confirm, status] = ["update", "confirm", "status"].map((name) => part(form, name));
let pending = null;

/** Replaces the preview, and leaves the lead where they were, with whatever they are typing. */
function show(page) {
  const active = document.activeElement;
  const top = active.getBoundingClientRect().top;
  const hadFocus = part(form, "preview").contains(active);
  part(form, "preview").replaceWith(part(page, "preview"));
  confirm.disabled = part(page, "confirm").disabled;
  status.textContent = part(page, "status").textContent;
  const successor = hadFocus && document.getElementById(active.id);
  if (!successor) return;
  if (active.matches("textarea, [type=number]") && active.value !== active.defaultValue) {
    successor.replaceWith(active);
  }
  const field = document.getElementById(active.id);
  field.focus({ preventScroll: true });
  scrollBy(0, field.getBoundingClientRect().top - top);
}

async function refresh() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  status.textContent = "Reading the files again…";
  const body = new URLSearchParams(new FormData(form, update));
  try {
    const response = await fetch(form.action, { method: "POST", body, signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // Any other page says why there is no preview, and is shown by sending the form as usual.
    if (part(page, "preview")) show(page);
    else form.requestSubmit(update);
  } catch {
    if (!signal.aborted) status.textContent = "The server is not answering. Update the preview.";
  }
}

form.addEventListener("change", refresh);
form.addEventListener("submit", () => pending?.abort());
