import { api, badge, button, empty, fill, h, heading, into, notice, number, section, table, toast } from "../ui.js";

const REFRESH_SECONDS = 5;
const LETTERS = 50;

const figure = (label, value) => h("div", { class: "panel figure" }, h("strong", value ?? "unknown"), h("span", { class: "muted" }, label));

function health({ problems, pid }) {
  if (problems.length) return badge(problems.join("; "), "error");
  return pid ? badge("healthy", "good") : badge("not run here");
}

async function overview() {
  const { articles, live_model, services, problems } = await api("status");
  const waiting = services.reduce((sum, { lag }) => sum + (lag ?? 0), 0);
  const rows = services.map((each) => [each.name, health(each), each.lag == null ? "" : number(each.lag), each.restarts]);
  return [
    problems.map((problem) => notice(problem, "error")),
    h(
      "div",
      { class: "columns" },
      figure("searchable articles", articles == null ? null : number(articles)),
      figure("live model", live_model),
      figure("records waiting", number(waiting)),
    ),
    section("Services", table(["Service", "Health", "Waiting", "Restarts"], rows)),
  ];
}

function showLetters(place, k = LETTERS) {
  const replay = async (origins) => {
    const { sent, kept } = await api("dead-letters/replay", { json: { origins } });
    toast(`${number(sent)} sent again. ${number(kept)} would fail as before.`);
    await showLetters(place, k);
  };
  return into(place, async () => {
    const { total, letters } = await api("dead-letters", { params: { k } });
    if (!total) return empty("No dead letter needs attention.");
    const rows = letters.map(({ received, article_id, reason, retrying, event, origin }) => [
      new Date(received).toLocaleString(),
      article_id,
      h("details", h("summary", reason, " ", retrying && badge("retries go on", "warn")), h("pre", event.slice(0, 4000))),
      button("Replay", () => replay([origin]), "quiet"),
    ]);
    return [
      table(["Received", "Article", "Reason", ""], rows),
      h(
        "div",
        { class: "pager row" },
        total > k && k < 1000 && button("Show more", () => showLetters(place, k + LETTERS)),
        button(`Replay all ${number(total)}`, () => replay(null)),
      ),
    ];
  });
}

export default {
  title: "Pipeline",
  async render(root) {
    const [top, letters] = [h("div"), h("div")];
    const refresh = async () => {
      if (!root.isConnected) return;
      if (!document.hidden) fill(top, await overview().catch((error) => notice(error.message, "error")));
      setTimeout(refresh, 1000 * REFRESH_SECONDS);
    };
    fill(
      root,
      heading("Pipeline", "From onboarding event to every store.", h("a", { class: "button", href: "docs" }, "API docs")),
      top,
      section("Dead letters", letters),
    );
    await Promise.all([refresh(), showLetters(letters)]);
  },
};
