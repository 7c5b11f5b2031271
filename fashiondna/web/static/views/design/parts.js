// What the design tabs share.
import { card, h } from "../../ui.js";

export const SEASONS = [["", "All year"], "spring", "summer", "autumn", "winter"];

export const whom = ({ segment, season }) => [segment ?? "All customers", season].filter(Boolean).join(", ");
export const words = (attributes) => Object.values(attributes).map((values) => values.join(" / ")).join(", ");

/** An article's card, or a stand-in for an accepted design or a withdrawn article, which have no photo. */
export const cardOf = (articles, id, ...more) =>
  Object.hasOwn(articles, id)
    ? card(articles[id], more)
    : h("li", { class: "card" }, h("div", { class: "photo absent" }, "No photo"), h("span", { class: "title" }, id), more);

/** A form that reports what `submit` throws inside itself, and ignores a second press meanwhile. */
export function form(attributes, submit, ...children) {
  const failure = h("p", { class: "notice error", role: "alert", hidden: true });
  const element = h("form", attributes, children, failure);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    [element.ariaBusy, failure.hidden] = ["true", true];
    try {
      await submit(new FormData(element), event.submitter?.value);
    } catch (error) {
      [failure.textContent, failure.hidden] = [error.message, false];
    }
    element.ariaBusy = null;
  };
  return element;
}

/** Shows a modal dialog, whose content is made from the function that closes it. */
export function dialog(title, content) {
  const element = h("dialog", { class: "design-dialog", "aria-label": title, onclose: () => element.remove() });
  const close = () => element.close();
  const head = h("header", { class: "heading" }, h("h2", title), h("button", { type: "button", class: "quiet", onclick: close }, "Close"));
  element.append(head, content(close));
  document.querySelector(".view-design").append(element);
  element.showModal();
}
