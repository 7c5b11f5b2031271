// Choosing attribute values, as the API's `where` parameters.
import { api, h, select } from "./ui.js";

const ALWAYS_SHOWN = 5;

/** `onChange` gets the new list of NAME=VALUE. */
export async function filters(where, onChange) {
  const attributes = Object.entries(await api("attributes"));
  const useful = attributes.filter(([name, counts]) => Object.keys(counts).length > 1 && !name.includes("="));
  const selects = useful.map(([name, counts], place) => {
    const values = Object.keys(counts).sort((a, b) => a.localeCompare(b));
    return select([["", name.replaceAll("_", " ")], ...values], "", {
      id: `filter-${place}`,
      "aria-label": `Filter by ${name}`,
      onchange: ({ target }) => target.value && onChange([...new Set([...where, `${name}=${target.value}`])]),
    });
  });
  const chips = where.map((condition) =>
    h(
      "button",
      { type: "button", class: "chip", "aria-label": `Remove the filter ${condition}`, onclick: () => onChange(where.filter((each) => each !== condition)) },
      `${condition.replace("=", ": ")} ×`,
    ),
  );
  const rest = selects.splice(ALWAYS_SHOWN);
  const more = h("button", { type: "button", class: "quiet" }, "More filters");
  more.onclick = () => {
    more.replaceWith(...rest);
    rest[0].focus();
  };
  return h("div", { class: "filters row" }, selects, rest.length > 0 && more, chips);
}
