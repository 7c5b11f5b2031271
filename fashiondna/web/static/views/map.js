import { ends } from "../axes.js";
import { axisManager } from "../axis-manager.js";
import { filters } from "../filters.js";
import { api, articleLink, card, download, empty, field, fill, go, grid, h, heading, into, link, number, photo, plural, select } from "../ui.js";

const CELL_PIXELS = 84;
const ROWS = 7;
const PAGE = 48;
const SORTED = "";

const scale = (axis, direction) => {
  const [start, end] = ends(axis);
  return h("div", { class: `scale ${direction}` }, h("span", start), h("i"), h("span", end));
};

function showCell(params, { column, row, count }) {
  const content = h("div");
  const dialog = h("dialog", { class: "cell-dialog", "aria-label": "Articles in this cell", onclose: () => dialog.remove() });
  const title = count > PAGE ? `${PAGE} of ${plural(count, "article")} here` : `${plural(count, "article")} here`;
  fill(dialog, h("form", { method: "dialog", class: "heading" }, h("h2", title), h("button", "Close")), content);
  document.querySelector(".view-map").append(dialog);
  dialog.showModal();
  into(content, async () => grid((await api("axes/map/cell", { params: { ...params, column, row, k: PAGE } })).map((each) => card(each)), "small"));
}

/** Arrow keys go to the nearest cell that way, so that the whole map is one stop for the Tab key. */
function moveFocus(event, cells, elements) {
  const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
  const from = cells[elements.indexOf(event.target)];
  if (across === undefined || !from) return;
  const distances = cells.map(({ column, row }) => {
    const [x, y] = [column - from.column, row - from.row];
    const ahead = x * across + y * down;
    return ahead > 0 ? ahead + 3 * Math.abs(x * down + y * across) : Infinity;
  });
  const nearest = Math.min(...distances);
  event.preventDefault();
  if (nearest === Infinity) return;
  const next = elements[distances.indexOf(nearest)];
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

async function plot(x, y, where, width) {
  const columns = Math.max(5, Math.min(16, Math.floor(width / CELL_PIXELS)));
  const params = { x: x.name, y: y.name, where, columns, rows: ROWS };
  const { total, cells } = await api("axes/map", { params });
  if (!total) return empty("No article matches.");
  const elements = cells.map((cell, place) => {
    const { article, count, column, row } = cell;
    const title = `${article.title || article.article_id}${count > 1 ? `, and ${number(count - 1)} more` : ""}`;
    const common = { class: "cell", title, "aria-label": title, tabindex: place ? -1 : 0, style: { "grid-area": `${row + 1} / ${column + 1}` } };
    return count > 1
      ? h("button", { ...common, type: "button", onclick: () => showCell(params, cell) }, photo(article.photo), h("span", { class: "score" }, number(count)))
      : h("a", { ...common, href: articleLink(article.article_id) }, photo(article.photo));
  });
  const style = { "--columns": columns, "--rows": ROWS };
  return [
    h(
      "div",
      { class: "plot" },
      scale(y, "upwards"),
      h("div", { class: "cells", role: "group", "aria-label": "Map. Use the arrow keys.", style, onkeydown: (event) => moveFocus(event, cells, elements) }, elements),
      scale(x, "across"),
    ),
    h("div", { class: "pager row" }, h("span", { class: "muted" }, plural(total, "article")), download("Save as a picture", "axes/map.png", params)),
  ];
}

async function sorted(axis, state) {
  const { where, reverse } = state;
  const offset = Number(state.offset);
  const { total, articles } = await api("axes/sort", { method: "POST", params: { axis: axis.name, where, reverse, offset, k: PAGE } });
  if (!total) return empty("No article matches.");
  const turn = (label, changes) => h("a", { class: "button", href: link("map", { ...state, ...changes }) }, label);
  const [first, last] = reverse ? ends(axis).reverse() : ends(axis);
  return [
    h("div", { class: "order row" }, h("span", `From ${first} to ${last}`), turn("Reverse", { reverse: reverse ? null : true, offset: null })),
    grid(articles.map((each) => card(each, h("span", { class: "score", title: "Position" }, each.position.toFixed(2)))), "small"),
    h(
      "nav",
      { class: "pager row", "aria-label": "Pages" },
      offset > 0 && turn("Previous", { offset: Math.max(offset - PAGE, 0) }),
      h("span", { class: "muted" }, `${number(offset + 1)}–${number(offset + articles.length)} of ${number(total)}`),
      offset + PAGE < total && turn("Next", { offset: offset + PAGE }),
    ),
  ];
}

export default {
  title: "Map",
  async render(root, parameters) {
    const axes = await api("axes");
    const usable = axes.filter((axis) => !axis.problem);
    const chosen = (key) => usable.find((axis) => axis.name === parameters.get(key));
    const x = chosen("x") ?? usable[0];
    const y = chosen("y") ?? (parameters.has("sorted") ? null : usable.find((axis) => axis !== x));
    const state = { x: x?.name, y: y?.name, sorted: y ? null : true, where: parameters.getAll("where") };
    const change = (changes) => go("map", { ...state, ...changes });
    // A new axis goes where there is room. The address changes even if an axis was only learnt again.
    const onChange = (name) => change({ ...(name && (x && name !== x.name ? { y: name } : { x: name })), sorted: null, at: Date.now() });
    const top = heading("Map", "Learn directions from your own attributes, and lay the catalogue out along them.");
    if (!x) return fill(root, top, empty("No axis yet. Learn one below, such as from red to blue."), await axisManager(axes, onChange));

    const names = usable.map((axis) => axis.name);
    const results = h("div");
    const [chooser, manager] = await Promise.all([filters(state.where, (where) => change({ where })), axisManager(axes, onChange)]);
    const upwards = ({ target }) => change({ y: target.value, sorted: target.value === SORTED || null });
    fill(
      root,
      top,
      h(
        "div",
        { class: "choosing row" },
        field("Across", select(names, x.name, { id: "across", onchange: ({ target }) => change({ x: target.value }) })),
        field("Upwards", select([[SORTED, "None: sort a list"], ...names], y?.name ?? SORTED, { id: "upwards", onchange: upwards })),
        chooser,
      ),
      results,
      manager,
    );
    const paging = { reverse: parameters.get("reverse"), offset: parameters.get("offset") };
    await into(results, () => (y ? plot(x, y, state.where, root.clientWidth) : sorted(x, { ...state, ...paging })));
  },
};
