// Each of SECTIONS is a module in sections/ whose default export is an async function of the article (the API's
// whole record). It returns an element, usually `section(title, ...)`, or null where it has nothing to show.
import { filters } from "../filters.js";
import { api, badge, button, empty, fill, grid, h, hitCard, into, link, number, percent, photo, section, svg } from "../ui.js";

const SECTIONS = ["checks", "axes", "recommend", "size", "season"];
const NEIGHBOURS = 12;

function gallery({ photos, title, article_id }) {
  const large = h("div", photo(photos[0], title || article_id));
  const thumbnails = photos.map((key, place) =>
    h("button", { type: "button", "aria-label": `Photo ${place + 1}`, onclick: () => fill(large, photo(key, title || article_id)) }, photo(key)),
  );
  return h("div", { class: "gallery" }, large, photos.length > 1 && h("div", { class: "thumbnails" }, thumbnails));
}

function facts({ attributes, style_id, source, eans, url }) {
  const values = (name, list) => list.map((value) => h("a", { class: "chip", href: link("browse", { where: `${name}=${value}` }) }, value));
  const rows = [
    ...Object.entries(attributes).map(([name, list]) => [name, values(name, list)]),
    style_id && ["style", values("style_id", [style_id])],
    source && ["source", values("source", [source])],
    eans.length && ["EAN", eans.join(", ")],
    url && ["link", /^https?:\/\//i.test(url) ? h("a", { href: url, rel: "noreferrer" }, url) : url],
  ];
  return h("dl", { class: "facts" }, rows.filter(Boolean).map(([name, shown]) => [h("dt", name.replaceAll("_", " ")), h("dd", shown)]));
}

function fingerprint({ embedding, model_version }) {
  const tallest = Math.max(...embedding.map(Math.abs));
  const bars = embedding.map((value, place) => `M${2 * place + 1} 12v${((-12 * value) / tallest).toFixed(1)}`);
  return h(
    "figure",
    { class: "fingerprint" },
    svg("svg", { viewBox: "0 0 256 24", "aria-hidden": "true" }, svg("path", { d: bars.join("") })),
    h("figcaption", { class: "muted" }, `Its 128 numbers, from the model ${model_version}`),
  );
}

function neighbours({ article_id }) {
  const [chooser, results] = [h("div"), h("div")];
  const show = (where, k = NEIGHBOURS) => {
    into(chooser, () => filters(where, show));
    return into(results, async () => {
      const { hits } = await api(`similar/${encodeURIComponent(article_id)}`, { params: { where, k } });
      if (!hits.length) return empty("No other article matches.");
      const more = hits.length === k && k < 20 * NEIGHBOURS && button("Show more", () => show(where, k + NEIGHBOURS));
      return [grid(hits.map((hit) => hitCard(hit))), more && h("div", { class: "pager row" }, more)];
    });
  };
  show([]);
  return section("Looks like", chooser, results);
}

function extra(name, article) {
  const place = h("div");
  into(place, async () => (await (await import(`../sections/${name}.js`)).default(article)) ?? null);
  return place;
}

export default {
  title: "Article",
  async render(root, parameters) {
    const article = await api(`articles/${encodeURIComponent(parameters.get("id"))}`);
    const tags = article.tags.map(({ name, value, confidence }) => badge(`${name}: ${value} ${percent(confidence)}`));
    document.title = `${article.title || article.article_id} · FashionDNA`;
    fill(
      root,
      h(
        "div",
        { class: "article" },
        gallery(article),
        h(
          "div",
          { class: "stack" },
          h("div", h("p", { class: "muted" }, article.article_id), h("h1", article.title || article.article_id)),
          article.price != null && h("p", { class: "price" }, number(article.price, 2)),
          facts(article),
          tags.length > 0 && h("div", h("h2", { class: "label" }, "Predicted tags"), h("div", { class: "row" }, tags.slice(0, 12))),
          fingerprint(article),
        ),
      ),
      neighbours(article),
      SECTIONS.map((name) => extra(name, article)),
    );
  },
};
