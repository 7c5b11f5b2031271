import { filters } from "../filters.js";
import { api, card, empty, fill, go, grid, h, heading, link, number, plural } from "../ui.js";

const PAGE = 48;

export default {
  title: "Catalogue",
  async render(root, parameters) {
    const [q, where, offset] = [parameters.get("q"), parameters.getAll("where"), Number(parameters.get("offset"))];
    const [{ total, articles }, chooser] = await Promise.all([
      api("articles", { params: { q, where, offset, k: PAGE } }),
      filters(where, (chosen) => go("browse", { q, where: chosen })),
    ]);
    const turn = (label, to) => h("a", { class: "button", href: link("browse", { q, where, offset: to || null }) }, label);
    const nothing =
      q || where.length
        ? empty("No article matches.")
        : empty("No article yet. Add one here, or import a catalogue with ", h("code", "fashiondna onboard"), ".");
    fill(
      root,
      heading(q ? `“${q}”` : "Catalogue", plural(total, "article"), h("a", { class: "button", href: link("upload") }, "Add an article")),
      chooser,
      articles.length ? grid(articles.map((article) => card(article))) : nothing,
      total > PAGE &&
        h(
          "nav",
          { class: "pager row", "aria-label": "Pages" },
          offset > 0 && turn("Previous", Math.max(offset - PAGE, 0)),
          h("span", { class: "muted" }, `${number(offset + 1)}–${number(offset + articles.length)} of ${number(total)}`),
          offset + PAGE < total && turn("Next", offset + PAGE),
        ),
    );
  },
};
