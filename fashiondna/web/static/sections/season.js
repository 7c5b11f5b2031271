import { api, badge, empty, h, number, percent, plural, section, stylesheet, svg } from "../ui.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [200, 34, 8, 20];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const BASES = {
  looks: () => "its photos and attributes alone",
  demand: (own) => own,
  looks_and_demand: (own) => `its photos, its attributes and ${own}`,
  shop: () => "the whole shop, as nothing yet sets this article apart",
};

/** Roughly when an ISO week is, by its Thursday. */
function when(week) {
  const day = new Date(Date.UTC(2023, 0, 7 * week - 3));
  return `${["early", "mid", "late", "late"][Math.floor((day.getUTCDate() - 1) / 10)]} ${MONTHS[day.getUTCMonth()]}`;
}

/** Weekly shares up to `highest`. `draw` gets the scales, and each of `labels` is [week from 0, text]. */
function plot(label, shares, highest, labels, draw) {
  const width = Math.min(560, Math.max(280, innerWidth - 76)); // so that its text keeps its size on a phone
  const tick = [0.005, 0.01, 0.02, 0.05, 0.1, 0.25].find((each) => highest / each <= 4.01) ?? 0.25;
  const ticks = Array.from({ length: Math.ceil(highest / tick) + 1 }, (_, place) => place * tick);
  const step = (width - LEFT) / shares.length;
  const x = (week) => LEFT + week * step;
  const y = (share) => HEIGHT - BOTTOM - (share / ticks.at(-1)) * (HEIGHT - BOTTOM - TOP);
  const column = (from, to, kind, ...children) =>
    svg("rect", { class: kind, x: x(from), width: (to - from) * step, y: TOP, height: y(0) - TOP }, children);
  const [behind, marks] = draw({ x, y, step, column });
  return svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": label },
    behind,
    ticks.map((share) => [
      svg("line", { class: "rule", x1: LEFT, x2: width, y1: y(share), y2: y(share) }),
      svg("text", { x: LEFT - 6, y: y(share) + 4, "text-anchor": "end" }, `${number(100 * share, tick < 0.01 ? 1 : 0)}%`),
    ]),
    labels.map(([week, text]) => svg("text", { x: x(week), y: HEIGHT - 4, "text-anchor": "middle" }, step * shares.length < 340 && isNaN(text) ? text[0] : text)),
    marks,
    shares.map((share, week) => column(week, week + 1, "hover", svg("title", `Week ${week + 1}: ${number(100 * share, 1)}%`))),
  );
}

function seasonsOf({ pattern, start, peak, end, second_start, second_peak, second_end }) {
  const count = { one_peak: 1, two_peaks: 2 }[pattern] ?? 0;
  return [[start, peak, end], [second_start, second_peak, second_end]].slice(0, count);
}

function yearPlot(score) {
  const { curve, curve_low, curve_high } = score;
  const highest = Math.max(0.03, Math.min(Math.max(...curve_high), 2.5 * Math.max(...curve)));
  const months = MONTHS.map((name, month) => [((month + 0.5) * 52) / 12, name]);
  return plot("Share of the year's demand in each week", curve, highest, months, ({ x, y, column }) => {
    const points = (shares) => shares.map((share, week) => `${x(week + 0.5).toFixed(1)},${y(Math.min(share, highest)).toFixed(1)}`);
    const runs = seasonsOf(score).flatMap(([start, , end]) => (start <= end ? [[start - 1, end]] : [[start - 1, 52], [0, end]]));
    return [
      runs.map(([from, to]) => column(from, to, "in-season")),
      [
        svg("line", { class: "average", x1: x(0), x2: x(52), y1: y(1 / 52), y2: y(1 / 52) }),
        svg("polygon", { class: "band", points: [...points(curve_high), ...points(curve_low).reverse()].join(" ") }),
        svg("polyline", { class: "curve", points: points(curve).join(" ") }),
        seasonsOf(score).map(([, peak]) => svg("circle", { class: "mark", cx: x(peak - 0.5), cy: y(curve[peak - 1]), r: 4 })),
      ],
    ];
  });
}

function lifePlot({ lifecycle }) {
  const every = lifecycle.length > 16 ? 4 : 1;
  const labels = lifecycle.map((_, week) => [week + 0.5, String(week + 1)]).filter((_, week) => !week || (week + 1) % every === 0);
  return plot("Share of demand in each week since launch", lifecycle, Math.max(...lifecycle), labels, ({ x, y, step }) => [
    [],
    lifecycle.map((share, week) => svg("rect", { class: "mark", x: x(week + 0.12), width: 0.76 * step, y: y(share), height: y(0) - y(share) })),
  ]);
}

function timing(score) {
  if (score.pattern === "all_year") return h("p", "In demand all year.");
  if (score.pattern === "unclear") return h("p", "It is too early to tell whether this article has a season.");
  const [main, second] = seasonsOf(score);
  const margins = [score.start_margin, score.peak_margin, score.end_margin];
  const moments = ["Starts", "Peaks", "Ends"].map((name, place) =>
    h("div", { class: "figure" }, h("span", { class: "label" }, name), h("strong", `Week ${main[place]}`),
      h("span", { class: "muted" }, `${when(main[place])}, ± ${plural(margins[place], "week")}`)),
  );
  return [
    h("div", { class: "row", style: { gap: "1rem 3rem" } }, moments),
    second && h("p", `A second season runs from week ${second[0]} (${when(second[0])}) to week ${second[2]}, and peaks in week ${second[1]}.`),
  ];
}

function firstOrder({ lifecycle, launches_known }) {
  const weeks = lifecycle.length > 12 ? 8 : Math.ceil(lifecycle.length / 3);
  const share = lifecycle.slice(0, weeks).reduce((sum, each) => sum + each);
  return [
    `For a first order: ${percent(share)} of the demand in its first ${lifecycle.length} weeks comes by the end of week ${weeks}.`,
    !launches_known && " The records hold few launches, so this assumes one at the time of year when they begin.",
  ];
}

const figure = (title, drawing, caption) => h("figure", { class: "panel" }, h("h3", title), drawing, h("figcaption", { class: "muted" }, caption));

export default async function season({ article_id, source }) {
  stylesheet("season.css");
  const score = await api(`season/articles/${encodeURIComponent(article_id)}`).catch((error) => (error.status === 404 ? error : Promise.reject(error)));
  if (score instanceof Error) return section("Season", empty(`No curve: ${score.message}.`));
  const basis = BASES[score.basis](`its ${plural(score.units, score.demand_kind)}`);
  return section(
    "Season",
    h(
      "div",
      { class: "stack" },
      timing(score),
      h(
        "div",
        { class: "columns plots" },
        figure("Through the year", yearPlot(score), "Each week's share of the year's demand. The band holds the true share four times in five; the dashed line is an average week."),
        figure("By week since launch", lifePlot(score), firstOrder(score)),
      ),
      h(
        "p",
        { class: "row muted" },
        badge(`${percent(score.uncertainty)} uncertain`, score.uncertainty > 0.2 ? "warn" : ""),
        source === "drawn-sample" && badge("Simulated feedback"),
        `From ${basis}.`,
      ),
    ),
  );
}
