import { api, card, empty, grid, h, hitCard, section, stylesheet } from "../ui.js";

const ALTERNATIVES = 6;

export default async function ({ article_id }) {
  stylesheet("views/recommend.css");
  const [{ hits }, { outfits }] = await Promise.all([
    api(`recommend/alternatives/${encodeURIComponent(article_id)}`, { params: { k: ALTERNATIVES } }),
    api("recommend/fit"),
  ]);
  const parts = outfits ? await api("recommend/outfit", { params: { article_id, k: 3 } }) : [];
  const part = ({ category, hits }) =>
    h("div", { class: "stack" }, h("h3", { class: "label" }, category ?? "Bought with it"), grid(hits.map((hit) => card(hit)), "small three"));
  return [
    section("Alternatives in stock", hits.length ? grid(hits.map((hit) => hitCard(hit))) : empty("Nothing else of its kind is in stock.")),
    parts.length > 0 && section("Complete the look", h("div", { class: "columns look" }, parts.map(part))),
  ];
}
