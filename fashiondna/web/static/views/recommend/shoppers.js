// One customer's list, or a visitor's. The clicks are in the address, so Back undoes one.
import { api, badge, button, card, empty, field, go, grid, h, into, link, number, percent, plural, section, table } from "../../ui.js";

const SHOWN = 18;
const METHODS = { popularity: "90-day popularity", towers: "Two towers", ranker: "Towers and ranker" };

function comparison({ events, customers, comparison }) {
  const rows = Object.entries(METHODS).map(([name, label]) => [
    label,
    percent(comparison[name].recall_at_50),
    number(comparison[name].ndcg_at_10, 3),
  ]);
  const basis = `Fitted on ${plural(events, "event")} of ${plural(customers, "customer")}. `;
  const test = `Tested on the next choice of ${plural(comparison.customers, "customer")} from ${comparison.from} on, before it was learnt.`;
  return section("How well it foresees", h("div", { class: "stack narrow" }, h("p", { class: "muted" }, basis, test), table(["Method", "In the first 50", "NDCG@10"], rows)));
}

async function lists(customer_id, clicks) {
  const [{ basis, hits }, history, sponsored] = await Promise.all([
    api("recommend/for", { params: { customer_id, clicks, k: SHOWN } }),
    customer_id ? api("recommend/history", { params: { customer_id } }) : [],
    api("recommend/sponsored", { params: { slots: 2, preview: true }, json: { customer_id, clicks } }),
  ]);
  const look = ({ article_id }) => button("Simulate a click", () => go("recommend", { customer_id, click: [...clicks, article_id] }), "quiet");
  const past = history.map(({ article, action, occurred_at }) => card(article, h("span", { class: "meta" }, action), h("span", { class: "meta" }, occurred_at.slice(0, 10))));
  const cards = [
    ...sponsored.map((hit) => card(hit, badge(`Sponsored: ${hit.campaign_id}`, "warn"), look(hit))),
    ...hits.filter((hit) => !sponsored.some((each) => each.article_id === hit.article_id)).map((hit) => card(hit, look(hit))),
  ];
  return [
    customer_id && section("History", past.length ? grid(past, "small strip") : empty("No feedback names this customer.")),
    section(basis === "history" ? "Recommended" : "Popular now", cards.length ? grid(cards.slice(0, SHOWN)) : empty("No article is available.")),
  ];
}

export default function (parameters, fit) {
  const [customer_id, clicks] = [parameters.get("customer_id") || null, parameters.getAll("click")];
  const input = h("input", { id: "customer", value: customer_id, maxlength: 256, placeholder: "An anonymous visitor" });
  const onsubmit = (event) => {
    event.preventDefault();
    go("recommend", { customer_id: input.value.trim() });
  };
  const latest = fit.latest_customers.map((id) => h("a", { class: "chip", href: link("recommend", { customer_id: id }) }, id));
  const clicked = clicks.map((id, place) =>
    h("a", { class: "chip", href: link("recommend", { customer_id, click: clicks.toSpliced(place, 1) }), "aria-label": `Remove the click on ${id}` }, `${id} ×`),
  );
  const labelled = (label, chips) => chips.length > 0 && h("div", { class: "row" }, h("span", { class: "label" }, label), chips);
  const results = h("div");
  into(results, () => lists(customer_id, clicks));
  return [
    h(
      "div",
      { class: "stack" },
      h("form", { class: "row", onsubmit }, field("Customer", input), h("button", { class: "primary" }, "Recommend")),
      labelled("Latest", latest),
      labelled("Clicked", clicked),
    ),
    results,
    fit.recommender?.comparison && comparison(fit.recommender),
  ];
}
