// A run's proposals, each with its evidence.
import { api, badge, button, download, empty, field, fill, go, grid, h, link, notice, percent, select, url } from "../../ui.js";
import { showLineage } from "./lineage.js";
import { cardOf, whom, words } from "./parts.js";
import { askEdit, askRejection } from "./verdicts.js";

const LETTERS = ["A", "B"];
const VERDICTS = { accepted: "good", edited: "good", rejected: "error" };

function source(origin, parents) {
  if (origin.source === "parent") {
    const letter = LETTERS[parents.indexOf(origin.parent)];
    return badge(`Parent ${letter}`, `from-${letter}`);
  }
  return origin.source === "mutation" ? badge("Mutation", "warn") : badge({ both: "Both parents", lock: "Locked" }[origin.source]);
}

function gene(origin, { parents, decision }) {
  const changes = new Map(Object.entries(decision?.changes ?? {}));
  const values = Object.entries(origin.attributes).map(([name, own]) =>
    h(
      "div",
      h("span", { class: "label" }, name),
      changes.has(name) ? h("span", h("del", own.join(" / ")), " ", h("strong", changes.get(name).join(" / "))) : h("strong", own.join(" / ")),
    ),
  );
  const reason = ["parent", "mutation"].includes(origin.source) && origin.reason.replace(`from ${origin.parent}; `, "");
  return h("li", h("div", values), h("div", source(origin, parents)), h("p", { class: "muted" }, reason));
}

function expectation({ expected: { mean, low, high, baseline }, decision }) {
  const at = (share) => `${100 * share}%`;
  const verdict = low > baseline ? badge("Clearly above the category", "good") : badge("Not clearly above the category");
  return h(
    "div",
    { class: "expectation" },
    h("span", { class: "label" }, decision?.verdict === "edited" ? "Expected before the edit" : "Expected positive feedback"),
    h("p", { class: "figure" }, h("strong", percent(mean))),
    h(
      "div",
      { class: "interval", "aria-hidden": "true" },
      h("i", { class: "range", style: { left: at(low), width: at(high - low) } }),
      h("i", { class: "mean", style: { left: at(mean) } }),
      h("i", { class: "baseline", style: { left: at(baseline) } }),
    ),
    h("p", { class: "muted" }, `90% interval ${percent(low)} to ${percent(high)}. The category averages ${percent(baseline)}.`),
    h("p", verdict),
  );
}

function proposalPanel(run, proposal) {
  const { proposal_id: id, parents } = proposal;
  const panel = h("article", { class: "panel proposal", tabindex: -1, "aria-label": `Proposal ${proposal.rank}` });
  const judge = async (verdict) => {
    proposal.decision = await api(`design/runs/${run.run_id}/proposals/${id}/verdict`, { method: "PUT", json: verdict });
    draw();
    panel.focus({ preventScroll: true });
  };
  const draw = () => {
    const { decision } = proposal;
    const actions = decision
      ? [badge(decision.verdict, VERDICTS[decision.verdict]), button("Undo", () => judge(), "quiet")]
      : [
          button("Accept", () => judge({ verdict: "accepted" }), "primary"),
          button("Edit", () => askEdit(proposal, judge)),
          button("Reject", () => askRejection(proposal, judge)),
        ];
    panel.dataset.verdict = decision?.verdict ?? "";
    fill(
      panel,
      h(
        "header",
        { class: "heading" },
        h(
          "div",
          h("h2", `${proposal.rank}. ${words({ ...proposal.attributes, ...decision?.changes })}`),
          h("p", { class: "muted" }, `${id} · generation ${proposal.generation} · novelty ${proposal.novelty.toFixed(2)}`),
        ),
        h("div", { class: "row" }, button("Lineage", () => showLineage(id, run.run_id), "quiet"), actions),
      ),
      decision?.note ? notice(decision.note) : null,
      h(
        "div",
        { class: "evidence" },
        grid(parents.map((each, side) => cardOf(run.articles, each, h("span", { class: `badge letter from-${LETTERS[side]}` }, `Parent ${LETTERS[side]}`))), "parents"),
        h("ul", { class: "genes" }, proposal.origins.map((origin) => gene(origin, proposal))),
        expectation(proposal),
      ),
      h("p", { class: "muted more" }, proposal.reasons.slice(proposal.origins.length).join(" · ")),
      h("h3", { class: "label" }, "Mood board: the nearest existing articles"),
      grid(proposal.mood_board.map((each) => cardOf(run.articles, each)), "small"),
    );
  };
  draw();
  return panel;
}

export async function proposalsTab(parameters) {
  const runs = await api("design/runs");
  if (!runs.length) {
    return empty("No proposals yet. They are bred each night once there is feedback, or you can ", h("a", { href: link("design", { tab: "breed" }) }, "breed some now"), ".");
  }
  const run = await api(`design/runs/${encodeURIComponent(parameters.get("run") ?? runs[0].run_id)}`);
  const when = (each) => (each.night ? `night of ${each.night}` : new Date(each.created_at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }));
  const choices = runs.map((each) => [each.run_id, `${whom(each)} · ${when(each)}`]);
  return h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "row" },
      field("Run", select(choices, run.run_id, { id: "design-run", onchange: (event) => go("design", { run: event.target.value }) })),
      h("a", { class: "button", href: url(`design/runs/${run.run_id}/brief`), target: "_blank" }, "Printable brief"),
      download("CSV", `design/runs/${run.run_id}/csv`),
    ),
    h("p", { class: "muted" }, `From the ${run.measure}, ${run.first_day} to ${run.last_day}.`),
    run.notes.map((note) => notice(note)),
    run.proposals.map((proposal) => proposalPanel(run, proposal)),
  );
}
