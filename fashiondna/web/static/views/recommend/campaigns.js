import { api, badge, button, download, empty, field, grid, h, hitCard, into, link, number, section, table, toast } from "../../ui.js";

const PROSPECTS = 10;
const path = (name) => `recommend/campaigns/${encodeURIComponent(name)}`;

function reach({ campaign_id, articles }, fitted) {
  const [lookalikes, audience, json] = [h("div"), h("div", { class: "stack narrow" }), { article_ids: articles }];
  into(lookalikes, async () => grid((await api("recommend/lookalikes", { json })).hits.map((hit) => hitCard(hit)), "small"));
  if (fitted) {
    into(audience, async () => {
      const found = await api("recommend/audience", { json, params: { k: PROSPECTS } });
      const rows = found.map(({ customer_id, score }) => [h("a", { href: link("recommend", { customer_id }) }, customer_id), `${number(100 * score, 1)}%`]);
      return [table(["Customer", "Chance that it is their next choice"], rows), h("div", download("Download the best 10,000", "recommend/audience.csv", { campaign_id }))];
    });
  }
  return [section(`Lookalikes for ${campaign_id}`, lookalikes), fitted && section("Audience", audience)];
}

function form(chosen, saved) {
  const amount = (value, min) => h("input", { type: "number", required: true, min, step: "any", value });
  const name = h("input", { required: true, maxlength: 256, value: chosen?.campaign_id });
  const articles = h("input", { required: true, value: chosen?.articles.join(", ") });
  const [budget, bid] = [amount(chosen?.budget, 0), amount(chosen?.bid, 0.000001)];
  const onsubmit = (event) => {
    event.preventDefault();
    const json = { articles: articles.value.split(",").map((id) => id.trim()).filter(Boolean), budget: budget.value, bid: bid.value };
    api(path(name.value.trim()), { method: "PUT", json }).then(saved, (error) => toast(error.message, "error"));
  };
  const ids = field("Article ids, with commas", articles);
  ids.classList.add("wide");
  return h("form", { class: "panel row", onsubmit }, field("Campaign", name), ids, field("Budget", budget), field("Bid a slot", bid), h("button", { class: "primary" }, "Save"));
}

export default function (parameters, fit) {
  const place = h("div");
  const show = (name) =>
    into(place, async () => {
      const campaigns = await api("recommend/campaigns");
      const chosen = campaigns.find((each) => each.campaign_id === name);
      const end = ({ campaign_id }) => confirm(`End ${campaign_id}?`) && api(path(campaign_id), { method: "DELETE" }).then(() => show(name));
      const rows = campaigns.map((each) => [
        h("a", { href: link("recommend", { tab: "campaigns", campaign: each.campaign_id }) }, each.campaign_id),
        number(each.articles.length),
        each.bid.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 }),
        [h("progress", { value: each.spent, max: each.budget, "aria-label": "Budget spent" }), `${number(each.spent, 2)} of ${number(each.budget, 2)}`],
        number(each.slots),
        each.running ? badge("Running", "good") : badge("Spent"),
        button("End", () => end(each), "quiet"),
      ]);
      return [
        h(
          "div",
          { class: "stack" },
          form(chosen, (saved) => show(saved.campaign_id)),
          rows.length ? table(["Campaign", "Articles", "Bid", "Spent", "Slots", "State", ""], rows) : empty("There are no campaigns. Save one to see its lookalikes and its audience."),
        ),
        chosen && reach(chosen, Boolean(fit.recommender)),
      ];
    });
  show(parameters.get("campaign"));
  return place;
}
