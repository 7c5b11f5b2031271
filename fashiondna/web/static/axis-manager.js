// The list of axes, and the form that learns another.
import { ends } from "./axes.js";
import { api, badge, button, field, fill, h, into, number, section, select, table } from "./ui.js";

function quality({ auc, problem }) {
  if (problem) return badge(problem, "error");
  const [word, kind] = auc >= 0.9 ? ["clear", "good"] : auc >= 0.75 ? ["fair", ""] : ["weak", "warn"];
  return badge(`${word}, AUC ${auc.toFixed(2)}`, kind);
}

function learner(attributes, onLearnt) {
  const names = Object.keys(attributes).filter((name) => Object.keys(attributes[name]).length > 1);
  if (!names.length) return h("p", { class: "muted" }, "An axis is learnt from attributes, and the catalogue has none with two values.");
  const attribute = select(names, names.find((each) => /^colou?r$/i.test(each)), { onchange: offerValues });
  const [from, to, failure] = [h("select"), h("select"), h("div")];
  const name = h("input", { maxlength: 256, placeholder: "Optional" });

  function offerValues() {
    const options = () => Object.entries(attributes[attribute.value]).map(([value, count]) => h("option", { value }, `${value} (${number(count)})`));
    fill(from, h("option", { value: "" }, "All the others"), options());
    fill(to, options());
    [from.selectedIndex, to.selectedIndex] = [1, 1];
  }

  function onsubmit(event) {
    event.preventDefault();
    into(failure, async () => {
      const json = {
        name: name.value.trim() || (from.value ? `${from.value} to ${to.value}` : to.value),
        from: from.value ? [[attribute.value, from.value]] : [],
        to: [[attribute.value, to.value]],
      };
      onLearnt((await api("axes", { json })).name);
    });
  }

  offerValues();
  const fields = [field("Attribute", attribute), field("From", from), field("To", to), field("Name", name)];
  return h("div", h("form", { class: "learning row", onsubmit }, fields, h("button", { class: "primary" }, "Learn an axis")), failure);
}

/** `onChange` gets the name of an axis that was learnt, or nothing after a removal. */
export async function axisManager(axes, onChange) {
  const remove = (name) => async () => {
    await api("axes", { method: "DELETE", params: { axis: name } });
    onChange();
  };
  const rows = axes.map((axis) => [
    axis.name,
    ...ends(axis),
    axis.examples?.map((count) => number(count)).join(" and "),
    quality(axis),
    button("Remove", remove(axis.name), "quiet"),
  ]);
  return section(
    "Axes",
    h(
      "div",
      { class: "stack" },
      rows.length > 0 && table(["Axis", "From", "To", "Examples", "On unseen articles", "Action"], rows),
      learner(await api("attributes"), onChange),
    ),
  );
}
