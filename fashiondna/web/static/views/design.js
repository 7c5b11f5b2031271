import { fill, h, heading, into, link, stylesheet } from "../ui.js";
import { breedTab } from "./design/breed.js";
import { proposalsTab } from "./design/proposals.js";
import { rulesTab } from "./design/rules.js";

const TABS = { proposals: ["Proposals", proposalsTab], breed: ["Parents and breeding", breedTab], rules: ["Rules", rulesTab] };

export default {
  title: "Design",
  async render(root, parameters) {
    stylesheet("views/design/design.css");
    const shown = Object.hasOwn(TABS, parameters.get("tab")) ? parameters.get("tab") : "proposals";
    const tabs = Object.entries(TABS).map(([tab, [label]]) =>
      h("a", { id: `tab-${tab}`, href: link("design", { tab }), "aria-current": tab === shown && "true" }, label),
    );
    const body = h("div");
    fill(
      root,
      heading("Design", "New designs, bred from what customers liked. You have the last word."),
      h("nav", { class: "design-tabs", "aria-label": "Design" }, tabs),
      body,
    );
    await into(body, () => TABS[shown][1](parameters));
  },
};
