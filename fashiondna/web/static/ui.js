// What the views are built from. Text only ever becomes text nodes, so no title or value can become markup.
import { query, url } from "./api.js";

export { api, url } from "./api.js";

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function build(element, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** h("a", { href, onclick, style: { "max-width": "4rem" } }, "text", [more]). null and false are left out. */
export const h = (tag, ...children) => build(document.createElement(tag), children);
export const svg = (tag, ...children) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), children);
export const fill = (element, ...children) => element.replaceChildren(...present(children));

export const link = (view, parameters) => `#/${view}${query(parameters)}`;
export const go = (view, parameters) => (location.hash = link(view, parameters));
export const articleLink = (id) => link("article", { id });

export const number = (value, digits = 0) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const percent = (share) => `${Math.round(100 * share)}%`;
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Loads a view's own stylesheet, given by its path under static/. */
export function stylesheet(path) {
  const href = `static/${path}`;
  if (!document.querySelector(`link[href="${href}"]`)) document.head.append(h("link", { rel: "stylesheet", href }));
}

export const heading = (title, lead, ...actions) =>
  h("header", { class: "heading" }, h("div", h("h1", title), lead && h("p", { class: "muted" }, lead)), h("div", { class: "row" }, actions));
export const section = (title, ...children) => h("section", { class: "section" }, h("h2", title), children);
export const empty = (...children) => h("p", { class: "empty" }, children);
/** `kind` is "", "good", "warn" or "error", here and for a badge. */
export const notice = (text, kind = "") => h("p", { class: `notice ${kind}`, role: kind === "error" && "alert" }, text);
export const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);
export const field = (label, control) => h("label", { class: "field" }, h("span", label), control);
export const download = (label, path, parameters) => h("a", { class: "button", href: url(path, parameters), download: true }, label);

/** `options` are values, or [value, label] pairs. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h("select", attributes, pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export const table = (headings, rows) =>
  h(
    "div",
    { class: "scroller", tabindex: 0 },
    h(
      "table",
      h("thead", h("tr", headings.map((text) => h("th", { scope: "col" }, text)))),
      h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", [cell]))))),
    ),
  );

export const photo = (key, alt = "") =>
  key ? h("img", { class: "photo", src: url(key), alt, loading: "lazy" }) : h("div", { class: "photo absent" }, "No photo");

/** An article as the API's `Card` or `Hit`, with anything more below it. */
export const card = (article, ...more) =>
  h(
    "li",
    { class: "card" },
    h(
      "a",
      { href: articleLink(article.article_id) },
      photo(article.photo),
      h("span", { class: "title" }, article.title || article.article_id),
      h(
        "span",
        { class: "meta" },
        article.title && h("span", article.article_id),
        article.price != null && h("span", number(article.price, 2)),
      ),
    ),
    more,
  );
export const hitCard = (hit, ...more) => card(hit, h("span", { class: "score", title: "Similarity" }, hit.score.toFixed(2)), more);
/** `size` is "" or "small". */
export const grid = (cards, size = "") => h("ul", { class: `grid ${size}` }, cards);

export function toast(text, kind = "") {
  const shown = h("p", { class: `toast ${kind}` }, text);
  document.getElementById("toasts").append(shown);
  setTimeout(() => shown.remove(), kind === "error" ? 9000 : 4000);
}

/** Marks `element` busy while `work` runs, fills it with what that returns, if anything, and shows a failure there. */
export async function into(element, work) {
  const turn = (element.turn = Symbol());
  element.ariaBusy = "true";
  const result = await Promise.resolve().then(work).catch((error) => notice(error.message, "error"));
  if (element.turn !== turn) return; // a later request has overtaken this one
  if (result !== undefined) fill(element, result);
  element.ariaBusy = null;
}

/** A button that ignores presses while `work` runs, and shows a failure. `kind` is "", "primary" or "quiet". */
export function button(label, work, kind = "") {
  const element = h("button", { type: "button", class: kind }, label);
  element.onclick = async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true"; // not `disabled`, which would drop the keyboard's focus
    await Promise.resolve().then(work).catch((error) => toast(error.message, "error"));
    element.ariaDisabled = null;
  };
  return element;
}

/** A place to drop files on or to pick them. */
export function dropzone(label, onFiles, { accept = "image/*,.heic,.heif,.avif", multiple = true } = {}) {
  const input = h("input", { type: "file", accept, multiple, class: "unseen" });
  const zone = h("label", { class: "dropzone" }, input, h("strong", label), h("span", { class: "muted" }, "or choose from your files"));
  const take = (files) => files.length && onFiles([...files].slice(0, multiple ? undefined : 1));
  input.onchange = () => {
    take(input.files);
    input.value = "";
  };
  zone.ondragover = zone.ondragleave = zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  return zone;
}
