// The dialogs for editing and for rejecting a proposal.
import { api, field, h } from "../../ui.js";
import { dialog, form } from "./parts.js";

const genesOf = (proposal) => proposal.origins.flatMap((origin) => Object.entries(origin.attributes));

function ask(title, action, fields, verdictOf, judge) {
  dialog(title, (close) =>
    form(
      { class: "stack" },
      async (data) => {
        await judge({ ...verdictOf(data), note: data.get("note") });
        close();
      },
      fields,
      field("Note", h("textarea", { name: "note", rows: 2, maxlength: 2000 })),
      h("div", h("button", { class: "primary" }, action)),
    ),
  );
}

export async function askEdit(proposal, judge) {
  const known = new Map(Object.entries(await api("attributes")));
  const genes = genesOf(proposal);
  const fields = genes.map(([name, values], number) => [
    field(name, h("input", { name: "gene", value: values.join(" / "), required: true, list: `design-values-${number}` })),
    h("datalist", { id: `design-values-${number}` }, Object.keys(known.get(name) ?? {}).map((value) => h("option", { value }))),
  ]);
  const verdictOf = (data) => {
    const typed = data.getAll("gene").map((text, number) => [...genes[number], text.trim()]);
    const changed = typed.filter(([, values, text]) => text !== values.join(" / "));
    if (!changed.length) throw new Error("Change at least one value, or accept the proposal as it is.");
    return { verdict: "edited", changes: Object.fromEntries(changed.map(([name, , text]) => [name, text.split(" / ")])) };
  };
  ask("Edit the design", "Accept with these changes", fields, verdictOf, judge);
}

export function askRejection(proposal, judge) {
  const boxes = genesOf(proposal).map(([name, values]) =>
    h("label", { class: "row" }, h("input", { type: "checkbox", name: "blamed", value: name }), `${name}: ${values.join(" / ")}`),
  );
  const fields = h("fieldset", h("legend", "What is wrong with it? The next generation avoids what you tick."), boxes);
  ask("Reject the design", "Reject", fields, (data) => ({ verdict: "rejected", blamed: data.getAll("blamed") }), judge);
}
