// Drag and drop by mouse, pen or finger. A finger must hold still for a moment first, so that a
// swipe still scrolls the page.

const HOLD = 300;
const SLACK = 6;
const EDGE = 110;

/**
 * Lets elements in `root` that match `handles` be dropped on those that match `targets`.
 * `label(handle)` is the text that follows the pointer, and `drop(handle, target)` ends the drag.
 */
export function enableDrag(root, { handles, targets, label, drop }) {
  let drag = null;
  let justDropped = false;

  function begin() {
    drag.ghost = Object.assign(document.createElement("div"), { className: "chip ghost" });
    drag.ghost.textContent = label(drag.handle);
    document.body.append(drag.ghost);
    follow();
    requestAnimationFrame(scrollAtEdges);
  }

  function follow() {
    drag.ghost.style.transform = `translate(${drag.x + 8}px, ${drag.y - 36}px)`;
    drag.target?.classList.remove("over");
    drag.target = document.elementFromPoint(drag.x, drag.y)?.closest(targets);
    drag.target?.classList.add("over");
  }

  function scrollAtEdges() {
    if (!drag?.ghost) return;
    const push = Math.min(drag.y - EDGE, 0) + Math.max(drag.y - (innerHeight - EDGE), 0);
    if (push) {
      scrollBy(0, push / 6);
      follow();
    }
    requestAnimationFrame(scrollAtEdges);
  }

  function end() {
    clearTimeout(drag?.timer);
    drag?.ghost?.remove();
    drag?.target?.classList.remove("over");
    drag = null;
  }

  root.addEventListener("pointerdown", (event) => {
    end();
    justDropped = false;
    const handle = event.target.closest(handles);
    if (!handle || event.button !== 0) return;
    drag = { handle, x: event.clientX, y: event.clientY, touch: event.pointerType === "touch" };
    if (drag.touch) drag.timer = setTimeout(begin, HOLD);
  });

  addEventListener("pointermove", (event) => {
    if (!drag) return;
    if (!drag.ghost && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < SLACK) return;
    if (!drag.ghost && drag.touch) return end();
    Object.assign(drag, { x: event.clientX, y: event.clientY });
    if (drag.ghost) follow();
    else begin();
  });

  addEventListener("pointerup", () => {
    const { handle, target } = drag ?? {};
    end();
    if (!target || target.contains(handle)) return;
    // The browser follows the release with a click, which must not select anything.
    justDropped = true;
    setTimeout(() => (justDropped = false));
    drop(handle, target);
  });

  addEventListener("pointercancel", end);
  root.addEventListener("click", (event) => justDropped && event.stopImmediatePropagation(), true);
  root.addEventListener("touchmove", (event) => drag?.ghost && event.preventDefault(), {
    passive: false,
  });
  root.addEventListener("contextmenu", (event) => drag?.touch && event.preventDefault());
}
