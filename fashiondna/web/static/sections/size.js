import { api, badge, empty, h, number, percent, plural, section, stylesheet } from "../ui.js";

const SIDES = { too_small: "too small", too_large: "too large" };
const FLAGS = { too_small: "Runs small", too_large: "Runs large" };

/** The expected share as a bar, with the usual share and the one that is a size issue marked on it. */
function gauge(score, side, scale) {
  const place = (share) => `${(100 * share) / scale}%`;
  const mark = (name, label) => h("span", { class: `mark ${name}`, style: { left: place(score[`${name}_${side}`]) } }, h("span", `${label} ${percent(score[`${name}_${side}`])}`));
  return h(
    "div",
    { class: "panel figure" },
    h("span", { class: "label" }, `Will say ${SIDES[side]}`),
    h("strong", percent(score[side])),
    h("span", { class: "muted" }, score.buyers ? `${number(score[`said_${side}`])} of ${plural(score.buyers, "buyer")} so far` : "Before its first sale"),
    h("div", { class: `gauge ${score.flag === side ? "flagged" : ""}` }, h("span", { class: "share", style: { width: place(score[side]) } }), mark("usual", "usual"), mark("bar", "an issue over")),
  );
}

function history({ flagged_on, prior, buyers, returns_until_flag: returns, returns_until_flag_without_photos: unaided }) {
  const raised = flagged_on ? `Raised on ${flagged_on}, after ${plural(returns, "size return")}.` : "Raised from its photos, before the first sale.";
  if (prior !== "photos" || !buyers) return raised;
  return `${raised} Without its photos, it would ${unaided === null ? "not be raised yet" : `have taken ${plural(unaided, "return")}`}.`;
}

export default async function size({ article_id, source }) {
  stylesheet("size.css");
  const score = await api(`size/articles/${encodeURIComponent(article_id)}`).catch((error) => (error.status === 404 ? error : Promise.reject(error)));
  if (score instanceof Error) return section("Size", empty(`No advice: ${score.message}.`));
  const sides = Object.keys(SIDES);
  const scale = Math.min(1, 1.15 * Math.max(...sides.flatMap((side) => [score[side], 1.5 * score[`bar_${side}`]])));
  return section(
    "Size",
    h(
      "div",
      { class: "stack" },
      h("div", { class: "row" }, score.flag ? badge(FLAGS[score.flag], "warn") : badge("No size flag"), source === "drawn-sample" && badge("Simulated feedback")),
      h("div", { class: "columns" }, sides.map((side) => gauge(score, side, scale))),
      h("p", score.reason),
      score.flag && h("p", { class: "muted" }, history(score)),
    ),
  );
}
