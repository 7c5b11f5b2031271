import { api, badge, fill, h, heading, link, notice, stylesheet } from "../ui.js";

const TABS = { shoppers: "Recommendations", clusters: "Clusters", campaigns: "Campaigns" };

export default {
  title: "Customers",
  async render(root, parameters) {
    stylesheet("views/recommend.css");
    const tab = Object.hasOwn(TABS, parameters.get("tab")) ? parameters.get("tab") : "shoppers";
    const [fit, { default: content }] = await Promise.all([api("recommend/fit"), import(`./recommend/${tab}.js`)]);
    const tabs = Object.entries(TABS).map(([name, label]) =>
      h("a", { id: `tab-${name}`, href: link("recommend", { tab: name }), "aria-current": name === tab && "page" }, label),
    );
    fill(
      root,
      heading("Customers", "What each one would choose next, the tastes that they share, and who a campaign should reach.", fit.recommender?.simulated && badge("Simulated feedback")),
      h("nav", { class: "tabs", "aria-label": "Customers" }, tabs),
      !fit.recommender && notice(["Nothing has been learnt yet. Import feedback, then run ", h("code", "fashiondna recommend fit"), "."], "warn"),
      content(parameters, fit),
    );
  },
};
