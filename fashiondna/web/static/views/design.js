import { tabs } from "../tabs.js";
import { fill, h, heading, into, stylesheet } from "../ui.js";
import { breedTab } from "./design/breed.js";
import { proposalsTab } from "./design/proposals.js";
import { rulesTab } from "./design/rules.js";

const LABELS = { proposals: "Proposals", breed: "Parents and breeding", rules: "Rules" };
const CONTENT = { proposals: proposalsTab, breed: breedTab, rules: rulesTab };

export default {
  title: "Design",
  async render(root, parameters) {
    stylesheet("views/design/design.css");
    const [shown, links] = tabs("design", "Design", LABELS, parameters);
    const body = h("div");
    fill(root, heading("Design", "New designs, bred from what customers liked. You have the last word."), links, body);
    await into(body, () => CONTENT[shown](parameters));
  },
};
