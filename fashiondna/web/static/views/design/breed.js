// The ranked candidates, to choose or strike, and breeding from them.
import { api, badge, button, empty, field, go, grid, h, into, notice, number, percent, section, select } from "../../ui.js";
import { cardOf, form, SEASONS } from "./parts.js";

const MARKS = { chosen: "Choose", struck: "Strike" };

function candidateCard(articles, candidate) {
  const { article_id: id, rank, fitness, positive, trials } = candidate;
  const breeds = h("span", { class: "letter" }, badge("Would breed", "good"));
  const buttons = Object.entries(MARKS).map(([mark, label]) => {
    const element = button(label, async () => {
      const next = candidate.mark === mark ? null : mark;
      await api(`design/parents/${encodeURIComponent(id)}`, { method: "PUT", json: { mark: next } });
      candidate.mark = next;
      draw();
    });
    return Object.assign(element, { value: mark, ariaLabel: `${label} ${id}` });
  });
  const figures = h("p", { class: "muted" }, h("strong", `${rank}. Fitness ${percent(fitness)}`), h("br"), `${number(positive)} of ${number(trials)} positive`);
  const shown = cardOf(articles, id, breeds, figures, h("div", { class: "row" }, buttons));
  const draw = () => {
    for (const each of buttons) each.ariaPressed = String(each.value === candidate.mark);
    breeds.hidden = candidate.mark ? candidate.mark === "struck" : !candidate.breeds;
    shown.dataset.mark = candidate.mark ?? "";
  };
  draw();
  return shown;
}

async function candidates(order) {
  const found = await api("design/parents", { params: order });
  const lead = `From the ${found.measure}, ${found.first_day} to ${found.last_day}. Fitness is the share that an article has at least. `;
  return [
    h("p", { class: "muted" }, lead, "Two or more chosen parents of a category breed only with each other. Marks hold for the nightly runs too."),
    found.notes.map((note) => notice(note)),
    found.categories.map((group) => section(group.category ?? "Articles", grid(group.candidates.map((each) => candidateCard(found.articles, each))))),
  ];
}

export async function breedTab(parameters) {
  const segments = await api("design/segments");
  const place = h("div", empty("Rank the candidates to choose or strike parents, or breed from the fittest straight away."));
  const submit = async (data, action) => {
    const order = Object.fromEntries([...data].filter(([, value]) => value.trim()));
    if (action === "breed") go("design", { run: (await api("design/runs", { json: order })).run_id });
    else await into(place, () => candidates(order));
  };
  const controls = h(
    "div",
    { class: "row" },
    field("Segment", select([["", "All customers"], ...segments], parameters.get("segment") ?? "", { name: "segment" })),
    field("Season", select(SEASONS, "", { name: "season" })),
    field("From", h("input", { type: "date", name: "first_day" })),
    field("To", h("input", { type: "date", name: "last_day" })),
    field("Category", h("input", { name: "category", placeholder: "All", size: 12 })),
    h("button", { value: "rank" }, "Rank candidates"),
    h("button", { value: "breed", class: "primary" }, "Breed"),
  );
  return [form({ class: "filters" }, submit, controls), place];
}
