import { api, articleLink, badge, button, card, download, empty, field, fill, go, grid, h, heading, into, notice, number, percent, photo, plural, section, select, stylesheet, table } from "../ui.js";

const ARTICLES = 24;
const ROWS = 25;
const WEEK_MS = 7 * 86_400_000;
const OUTLOOKS = [["13", "3 months"], ["26", "6 months"], ["52", "A year"]];

const dated = (day, parts = { day: "numeric", month: "short" }) => new Date(day).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
const total = (starts) => starts.reduce((sum, each) => sum + each.articles, 0);
const orUnfitted = (error) => (error.status === 404 ? empty(`Nothing to show: ${error.message}.`) : Promise.reject(error));

/** The Mondays from this week's on, as the API writes dates. */
function mondays({ from, weeks }) {
  const first = new Date(from);
  first.setUTCDate(first.getUTCDate() - ((first.getUTCDay() + 6) % 7));
  return Array.from({ length: +weeks + (weeks === "52") }, (_, ahead) => new Date(+first + ahead * WEEK_MS).toISOString().slice(0, 10));
}

/** The first `count` of `items`, and a button for more. */
function paged(items, show, count = ROWS, place = h("div")) {
  const more = button(`Show more of the ${number(items.length)}`, () => paged(items, show, count + 4 * ROWS, place));
  fill(place, show(items.slice(0, count)), items.length > count && h("div", { class: "pager row" }, more));
  return place;
}

function strip(starts, outlook) {
  const byDate = new Map(starts.map((each) => [each.start_date, each]));
  const most = Math.max(...starts.map((each) => each.articles));
  const weeks = mondays(outlook).map((monday, ahead) => {
    const start = byDate.get(monday);
    const title = start && `Week ${start.start_week}: ${plural(start.articles, "article")}, to order by ${dated(start.order_by_date)}`;
    return h("span", { class: ahead < outlook.lead_weeks && "overdue", title }, start && h("i", { style: { height: `${Math.max(8, (100 * start.articles) / most)}%` } }));
  });
  return h("span", { class: "strip", "aria-hidden": "true" }, weeks);
}

function months(outlook) {
  const isLabelled = (monday, ahead) => ahead < outlook.weeks - 1 && monday.slice(8) <= "07" && (outlook.weeks !== "52" || innerWidth > 1100 || monday.slice(5, 7) % 2);
  const labels = mondays(outlook).map((monday, ahead) => h("span", isLabelled(monday, ahead) ? dated(monday, { month: "short" }) : ""));
  return h("div", { class: "starts-key", "aria-hidden": "true" }, h("span", { class: "label" }, "Category"), h("span", { class: "strip" }, labels), h("span", { class: "label" }, "Next order"));
}

function showArticles(place, category, outlook, count, k = ARTICLES) {
  return into(place, async () => {
    const found = await api("season/starts/articles", { params: { ...outlook, category, k } });
    const cards = found.map(({ article, start }) => {
      const order = `${start.overdue ? "Was due" : "Order by"} ${dated(start.order_by_date)}`;
      const notes = [`Starts week ${start.start_week}`, order].map((text) => h("p", { class: "note" }, text));
      return article ? card(article, notes) : h("li", { class: "card" }, photo(null), h("span", { class: "title" }, start.article_id), notes);
    });
    const more = k < Math.min(count, 10 * ARTICLES) && button("Show more", () => showArticles(place, category, outlook, count, k + 2 * ARTICLES));
    return [grid(cards, "small"), more && h("div", { class: "pager row" }, more)];
  });
}

function categoryRow(starts, outlook) {
  const [{ category }, next, overdue] = [starts[0], starts.find((each) => !each.overdue), total(starts.filter((each) => each.overdue))];
  const articles = h("div");
  return h(
    "details",
    { class: "starts", ontoggle: () => articles.hasChildNodes() || showArticles(articles, category, outlook, total(starts)) },
    h(
      "summary",
      h("span", h("strong", category ?? "No category"), h("small", plural(total(starts), "season start"))),
      strip(starts, outlook),
      h(
        "span",
        next && `Week ${next.order_by_week}, ${dated(next.order_by_date)} `,
        overdue > 0 && badge(`${number(overdue)} overdue`, "warn"),
        next && h("small", `${plural(next.articles, "article")} for week ${next.start_week}`),
      ),
    ),
    articles,
  );
}

async function seasonStarts(outlook) {
  const starts = await api("season/starts", { params: outlook });
  if (!starts.length) return empty("No article's season starts in this period.");
  const categories = [...Map.groupBy(starts, (each) => each.category).values()];
  categories.sort((one, other) => one[0].start_date.localeCompare(other[0].start_date) || total(other) - total(one));
  return [
    h(
      "div",
      { class: "row" },
      download("CSV by article", "season/starts.csv", outlook),
      download("CSV by category", "season/starts.csv", { ...outlook, totals: true }),
      h("span", { class: "muted" }, "Bars count the articles that come into season. An order placed now misses the shaded weeks."),
    ),
    paged(categories, (shown) => [months(outlook), shown.map((each) => categoryRow(each, outlook))]),
  ];
}

async function sizeFlags() {
  const flags = await api("size/flags");
  if (!flags.length) return empty("No size flag is raised.");
  const row = (each) => [
    h("a", { href: articleLink(each.article_id) }, each.article_id),
    each.category,
    badge(each.flag === "too_small" ? "Runs small" : "Runs large", "warn"),
    percent(each[each.flag]),
    number(each.buyers),
    each.reason,
  ];
  return [
    h("div", { class: "row" }, download("CSV of flags", "size/flags.csv"), h("span", { class: "muted" }, "Those that cost the most returns come first.")),
    paged(flags, (shown) => table(["Article", "Category", "Flag", "Will say so", "Buyers", "Why"], shown.map(row))),
  ];
}

async function sampleNotice() {
  const found = await api("articles", { params: { where: "source=drawn-sample", k: 1 } });
  return found.total ? notice("The sample shop's sales and returns are simulated.") : null;
}

export default {
  title: "Planning",
  async render(root, parameters) {
    stylesheet("season.css");
    const weeks = OUTLOOKS.find(([value]) => value === parameters.get("weeks"))?.[0] ?? "26";
    const from = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString().slice(0, 10);
    const outlook = { lead_weeks: parameters.get("lead_weeks") || "8", weeks, from };
    const apply = (event) => {
      event.preventDefault();
      if (form.reportValidity()) go("planning", Object.fromEntries(new FormData(form)));
    };
    const form = h(
      "form",
      { class: "row", onchange: apply, onsubmit: apply },
      field("Lead time, weeks", h("input", { id: "lead-weeks", name: "lead_weeks", type: "number", min: 0, max: 104, required: true, value: outlook.lead_weeks })),
      field("Look ahead", select(OUTLOOKS, weeks, { id: "look-ahead", name: "weeks" })),
    );
    const [sample, seasons, sizes] = [h("div"), h("div", { class: "stack" }), h("div", { class: "stack" })];
    fill(root, heading("Planning", "What to order when, and which articles do not fit.", form), sample, section("Coming season starts", seasons), section("Size flags", sizes));
    await Promise.all([
      into(sample, sampleNotice),
      into(seasons, () => seasonStarts(outlook).catch(orUnfitted)),
      into(sizes, () => sizeFlags().catch(orUnfitted)),
    ]);
  },
};
