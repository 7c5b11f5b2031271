import { ends } from "../axes.js";
import { api, empty, field, fill, grid, h, hitCard, into, link, section, select } from "../ui.js";

const TITLE = "Like this, but…";

export default async function axes({ article_id }) {
  const known = (await api("axes")).filter((axis) => !axis.problem);
  if (!known.length) {
    return section(TITLE, h("p", { class: "muted" }, h("a", { href: link("map") }, "Learn an axis"), ", such as red to blue, to search for this article but bluer."));
  }
  const [less, more, results] = [h("span"), h("span"), h("div")];
  const chooser = select(known.map((axis) => axis.name), null, { onchange: () => search(true) });
  const amount = h("input", { type: "range", min: -2, max: 2, step: 0.5, value: 1, "aria-label": "How much more", onchange: () => search(false) });

  function search(isNewAxis) {
    const axis = known[chooser.selectedIndex];
    const ask = () => api(`axes/more/${encodeURIComponent(article_id)}`, { params: { axis: axis.name, amount: amount.value, k: 12 } });
    const [start, end] = ends(axis);
    fill(less, axis.from.length ? `more ${start}` : `less ${end}`);
    fill(more, `more ${end}`);
    if (isNewAxis) amount.value = 1;
    return into(results, async () => {
      let found = await ask();
      if (isNewAxis && found.position > 0) {
        amount.value = -1; // it is near that end already
        found = await ask();
      }
      return found.hits.length ? grid(found.hits.map((hit) => hitCard(hit))) : empty("Nothing like it lies further that way.");
    });
  }

  search(true);
  return section(TITLE, h("div", { class: "moving row" }, field("Axis", chooser), h("div", { class: "slider" }, less, amount, more)), results);
}
