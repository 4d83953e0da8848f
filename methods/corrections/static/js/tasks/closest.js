import { mountEditor } from "../corrections/editor.js";

export function mount(root, changed, submit) {
  return mountEditor(root, changed, submit);
}
