// The rules that every run keeps to. Each change is saved at once.
import { api, button, field, fill, h, select, toast } from "../../ui.js";
import { form, SEASONS, whom } from "./parts.js";

const ASPECTS = ["style", "fit", "size", "price"];
const METHODS = {
  selection: [["top", "The fittest"], ["roulette", "Roulette wheel"]],
  crossover: [["model", "Guided by the model"], "uniform", "k-point"],
  mutation: [["model", "Guided by the model"], "uniform", "boundary", ["frequency", "by frequency"]],
};

const inWords = ({ attributes, category }) =>
  Object.entries(attributes).map((pair) => pair.join(" ")).join(" with ") + (category ? `, in ${category}` : "");

function combination(data) {
  const values = data.getAll("value");
  const pairs = data.getAll("name").map((name, number) => [name, values[number].trim()]);
  return { attributes: Object.fromEntries(pairs.filter(([, value]) => value)), category: data.get("category").trim() || null };
}

export async function rulesTab() {
  let [rules, known, segments] = await Promise.all([api("design/rules"), api("attributes"), api("design/segments")]);
  const names = Object.keys(known);
  // Read again first, so that a colleague's change to another rule is not undone.
  const save = async (change) => {
    const stored = await api("design/rules");
    rules = await api("design/rules", { method: "PUT", json: { ...stored, ...change(stored) } });
    toast("Saved.");
  };
  const attribute = (label, first = 0) => field(label, select(names, names[first], { name: "name" }));
  const pair = (id, required) => {
    const [name, values] = [select(names, names[0], { name: "name" }), h("datalist", { id })];
    name.onchange = () => fill(values, Object.keys(known[name.value] ?? {}).map((value) => h("option", { value })));
    name.onchange();
    return h("div", { class: "row" }, field(required ? "Attribute" : "Together with", name), field("Value", h("input", { name: "value", list: id, size: 12, required })), values);
  };
  const category = () => field("Only in the category", h("input", { name: "category", placeholder: "All", size: 12 }));

  const listPanel = (key, title, lead, describe, fields, read) => {
    const list = h("ul", { class: "rule-list" });
    const change = async (edit) => {
      await save((stored) => ({ [key]: edit(stored[key]) }));
      draw();
    };
    const without = (rule) => (all) => all.filter((each) => JSON.stringify(each) !== JSON.stringify(rule));
    const draw = () => fill(list, rules[key].map((rule) => h("li", h("span", describe(rule)), button("Remove", () => change(without(rule)), "quiet"))));
    draw();
    const add = (data) => change((all) => [...without(read(data))(all), read(data)]);
    return form({ class: "panel stack", "aria-label": title }, add, h("h2", title), h("p", { class: "muted" }, lead), list, fields, h("div", h("button", "Add")));
  };

  const numeric = (name, value, more) => field(name, h("input", { type: "number", name, value, max: 100, required: true, ...more }));
  const method = form(
    { class: "panel stack", "aria-label": "Method" },
    (data) =>
      save(() => ({
        ...Object.fromEntries([...Object.keys(METHODS), "proposals"].map((name) => [name, data.get(name)])),
        weights: Object.fromEntries(ASPECTS.map((name) => [name, data.get(name)])),
      })),
    h("h2", "Method"),
    h("p", { class: "muted" }, "How much each kind of rating counts, and how to breed."),
    h("div", { class: "row" }, ASPECTS.map((name) => numeric(name, rules.weights[name] ?? 1, { min: 0, step: "any" }))),
    h("div", { class: "row" }, Object.entries(METHODS).map(([name, choices]) => field(name, select(choices, rules[name], { name }))), numeric("proposals", rules.proposals, { min: 1 })),
    h("div", h("button", "Save")),
  );
  const audience = h("div", { class: "row" }, field("Segment", select([["", "All customers"], ...segments], "", { name: "segment" })), field("Season", select(SEASONS, "", { name: "season" })));
  return h(
    "div",
    { class: "columns rules" },
    listPanel("locks", "Locked genes", "Every proposal has these.", inWords, [pair("lock-values", true), category()], combination),
    listPanel("forbidden", "Forbidden combinations", "No proposal has these.", inWords, [pair("forbid-values", true), pair("forbid-more", false), category()], combination),
    method,
    listPanel("linked", "Linked genes", "These travel as a unit, as those of a sleeve or a collar always do.", (group) => group.join(" and "), h("div", { class: "row" }, attribute("Attribute"), attribute("And", 1)), (data) => data.getAll("name")),
    listPanel("ignored", "Ignored attributes", "These are not part of a design.", (name) => name, attribute("Attribute"), (data) => data.get("name")),
    listPanel("nightly", "Each night", "With none listed: all customers, and the largest segments.", whom, audience, (data) => ({ segment: data.get("segment") || null, season: data.get("season") || null })),
  );
}
