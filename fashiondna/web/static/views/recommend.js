import { tabs } from "../tabs.js";
import { api, badge, fill, h, heading, notice, stylesheet } from "../ui.js";

const TABS = { shoppers: "Recommendations", clusters: "Clusters", campaigns: "Campaigns" };

export default {
  title: "Customers",
  async render(root, parameters) {
    stylesheet("views/recommend.css");
    const [tab, links] = tabs("recommend", "Customers", TABS, parameters);
    const [fit, { default: content }] = await Promise.all([api("recommend/fit"), import(`./recommend/${tab}.js`)]);
    fill(
      root,
      heading("Customers", "What each one would choose next, the tastes that they share, and who a campaign should reach.", fit.recommender?.simulated && badge("Simulated feedback")),
      links,
      !fit.recommender && notice(["Nothing has been learnt yet. Import feedback, then run ", h("code", "fashiondna recommend fit"), "."], "warn"),
      content(parameters, fit),
    );
  },
};
