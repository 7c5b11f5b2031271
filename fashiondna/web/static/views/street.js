import { filters } from "../filters.js";
import { stage } from "../stage.js";
import { api, button, dropzone, empty, fill, grid, h, heading, hitCard, into, notice, percent, stylesheet } from "../ui.js";

const DOZEN = 12;
const MOST_PHOTOS = 32;

// Kept while the user looks at an article. `choice` is "each", "whole", "together", a garment's place, or a box.
const state = { photos: [], current: null, choice: "each", where: [] };

function formOf(photos, box) {
  const form = new FormData();
  for (const { file } of photos) form.append("photos", file);
  if (box) form.append("box", box.join(","));
  return form;
}

async function detect(photo) {
  const where = state.where;
  if (photo.where !== where) {
    photo.found = await api("street", { form: formOf([photo]), params: { where, preview: true } });
    photo.where = where;
  }
  return photo.found;
}

const titled = (title, ...children) => h("section", { class: "section" }, h("h2", { class: "garment-name" }, title), children);
const nameOf = ({ label, score }) => [label, " ", h("small", { class: "muted", title: "How sure the detector is" }, percent(score))];
const cards = (hits, size) =>
  hits.length ? grid(hits.map((hit) => hitCard(hit)), size) : empty(state.where.length ? "No article passes these filters." : "The catalogue is empty.");

async function paged(title, photos, box) {
  const page = async (offset) =>
    (await api("search", { form: formOf(photos, box), params: { where: state.where, k: DOZEN, offset } })).hits;
  const hits = await page(0);
  const list = cards(hits, "");
  const more = button("Show more", async () => {
    const next = await page(list.children.length);
    list.append(...next.map((hit) => hitCard(hit)));
    more.hidden = next.length < DOZEN;
  });
  more.hidden = hits.length < DOZEN;
  return titled(title, list, h("div", { class: "pager row" }, more));
}

function candidates({ garments }) {
  const { choice, current, photos } = state;
  if (choice === "together") return paged(`All ${photos.length} photos, as one garment`, photos);
  if (Array.isArray(choice)) return paged("Your box", [current], choice);
  if (garments[choice]) return paged(nameOf(garments[choice]), [current], garments[choice].box);
  if (choice === "whole") return paged("The whole photo", [current]);
  return garments.map((garment) => titled(nameOf(garment), cards(garment.hits, "small")));
}

/** The photo with its boxes, the ways to search it, and what the chosen way finds. */
function workbench(found, results) {
  const { width, height, garments } = found;
  const shown = stage(found, (place) => choose(state.choice === place ? "each" : place), choose);
  const ways = [
    garments.length > 0 && ["each", "Every garment"],
    ...garments.map(({ label }, place) => [place, label]),
    ["whole", "Whole photo"],
    state.photos.length > 1 && ["together", `All ${state.photos.length} photos as one garment`],
  ].filter(Boolean);
  const buttons = ways.map(([choice, label]) => button(h("span", { class: "garment-name" }, label), () => choose(choice)));
  const draw = button("Draw a box", () => {
    if (!Array.isArray(state.choice)) choose([width / 4, height / 4, width / 2, height / 2].map(Math.ceil));
    shown.focusBox();
  });
  function choose(choice) {
    state.choice = choice === "each" && !garments.length ? "whole" : choice;
    buttons.forEach((each, place) => (each.ariaPressed = String(ways[place][0] === state.choice)));
    draw.ariaPressed = String(Array.isArray(choice));
    shown.mark(state.choice);
    into(results, () => candidates(found));
  }
  choose(state.choice);
  return [
    shown.element,
    h("div", { class: "row", role: "group", "aria-label": "What to search for" }, buttons, draw),
    h("p", { class: "muted" }, "Drag over the photo to draw a box. Arrow keys move it, and with Shift they resize it."),
    found.notice ? notice(found.notice.split("`").map((text, n) => (n % 2 ? h("code", text) : text))) : null,
    !found.notice && !garments.length && notice("No garment was detected, so the whole photo was searched."),
  ];
}

function thumbnails(show) {
  const buttons = state.photos.map((photo) => {
    const image = h("img", { class: "photo", src: photo.url, alt: photo.file.name });
    const onclick = () => {
      Object.assign(state, { current: photo, choice: "each" });
      mark();
      show();
    };
    return h("button", { type: "button", onclick }, image);
  });
  const mark = () => buttons.forEach((each, place) => (each.ariaPressed = String(state.photos[place] === state.current)));
  mark();
  return h("div", { class: "thumbnails" }, buttons);
}

function render(root) {
  stylesheet("street.css");
  const take = (files) => {
    for (const { url } of state.photos) URL.revokeObjectURL(url);
    const photos = files.slice(0, MOST_PHOTOS).map((file) => ({ file, url: URL.createObjectURL(file) }));
    Object.assign(state, { photos, current: photos[0], choice: "each" });
    render(root);
    root.querySelector(".dropzone input").focus({ preventScroll: true });
  };
  const top = heading("Photo search", "A street photo gives a dozen candidates for each garment in it.");
  const zone = dropzone(state.current ? "Drop other photos" : "Drop one or several photos here", take);
  if (!state.current) {
    zone.classList.add("first");
    return fill(root, top, zone);
  }
  const [bench, chooser, results] = [h("div", { class: "stack" }), h("div"), h("div", { class: "stack" })];
  const show = () => {
    const photo = state.current;
    into(results, () => new Promise(() => {})); // busy, and deaf to older answers, until the photo's own arrives
    return into(bench, async () => {
      const found = await detect(photo).catch((error) => into(results, () => null).then(() => Promise.reject(error)));
      return photo === state.current ? workbench(found, results) : undefined;
    });
  };
  const filter = async (where) => {
    const focused = document.activeElement.id;
    state.where = where;
    show();
    await into(chooser, () => filters(where, filter));
    document.getElementById(focused)?.focus();
  };
  const left = h("div", { class: "stack" }, state.photos.length > 1 && thumbnails(show), bench, zone);
  fill(root, top, h("div", { class: "street" }, left, h("div", { class: "stack" }, chooser, results)));
  filter(state.where);
}

export default { title: "Photo search", render };
