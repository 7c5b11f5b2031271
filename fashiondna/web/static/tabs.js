// A view's tabs. The one that is shown is in the address.
import { h, link, stylesheet } from "./ui.js";

/** `labels` go by the tabs' names, and the first is the default. Returns the shown tab's name, and the links to all. */
export function tabs(view, title, labels, parameters) {
  stylesheet("tabs.css");
  const shown = Object.hasOwn(labels, parameters.get("tab")) ? parameters.get("tab") : Object.keys(labels)[0];
  const links = Object.entries(labels).map(([tab, label]) =>
    h("a", { id: `tab-${tab}`, href: link(view, { tab }), "aria-current": tab === shown && "page" }, label),
  );
  return [shown, h("nav", { class: "tabs", "aria-label": title }, links)];
}
