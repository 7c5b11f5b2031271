import { api, articleLink, empty, h, into, link, percent, photo, plural } from "../../ui.js";

function board({ segment, customers, traits, hits }, everyone) {
  const tile = (hit) =>
    hit.photo ? h("a", { href: articleLink(hit.article_id) }, photo(hit.photo, hit.title || hit.article_id)) : h("div", { class: "photo absent" }, hit.article_id);
  const trait = ({ name, value, share, lift }) =>
    h("a", { class: "chip", href: link("browse", { where: `${name}=${value}` }), title: `${name}: ${percent(share)} of their choices` }, `${value} `, h("span", { class: "muted" }, `${lift.toFixed(1)}×`));
  return h(
    "section",
    { class: "panel stack" },
    h("header", { class: "row" }, h("h2", segment), h("span", { class: "muted" }, `${plural(customers, "customer")} · ${percent(customers / everyone)}`)),
    h("div", { class: "collage" }, hits.map(tile)),
    h("div", { class: "row" }, traits.map(trait)),
    h("a", { href: link("design", { tab: "breed", segment }) }, "Design for this cluster"),
  );
}

export default function () {
  const place = h("div");
  into(place, async () => {
    const boards = await api("recommend/clusters", { params: { k: 9 } });
    const everyone = boards.reduce((sum, each) => sum + each.customers, 0);
    return boards.length ? h("div", { class: "boards" }, boards.map((each) => board(each, everyone))) : empty("There are no clusters yet.");
  });
  return place;
}
