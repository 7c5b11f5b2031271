import { findingPanel } from "../findings.js";
import { api, button, download, empty, fill, h, heading, link, number } from "../ui.js";

const PAGE = 20;
const QUEUES = {
  duplicates: ["Duplicates", "Two ids that share a photo or an EAN."],
  brands: ["Brands", "Articles that do not look like the brand that they claim."],
  doubtful: ["Doubtful tags", "Attributes that the photos contradict."],
  missing: ["Missing tags", "Attributes that articles like these usually have, with what the photos suggest."],
};

function shortcuts(queue) {
  const own = queue === "duplicates" ? { Y: "same", N: "different" } : { "1–3": "take a suggestion", N: "leave as it is", E: "another value" };
  const all = { J: "next", K: "previous", ...own, U: "undo" };
  return h("p", { class: "shortcuts row muted" }, Object.entries(all).map(([key, does]) => h("span", h("kbd", key), ` ${does}`)));
}

function visit(panel) {
  panel?.focus({ preventScroll: true });
  panel?.scrollIntoView({ block: "nearest" });
}

/** Until the view is left. `lastDecided` lets U reach the decision that the focus has just moved on from. */
function listenToKeys(list, lastDecided) {
  const listener = (event) => {
    if (!list.isConnected) return removeEventListener("keydown", listener);
    const [key, panel] = [event.key.toLowerCase(), event.target.closest(".finding")];
    if (key === "escape") return visit(panel);
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
    const control = (within) => [...(within?.querySelectorAll("[data-key]") ?? [])].find((each) => each.dataset.key === key);
    const target = control(panel) ?? (key === "u" && control(lastDecided()));
    if (key === "j") visit(panel ? panel.nextElementSibling : list.firstElementChild);
    else if (key === "k") visit(panel?.previousElementSibling);
    else if (!target || event.repeat) return; // a key that is held must not decide a whole queue
    else if (target.matches("input")) target.focus();
    else target.click();
    event.preventDefault();
  };
  addEventListener("keydown", listener);
}

export default {
  title: "Review",
  async render(root, parameters) {
    const asked = parameters.get("queue");
    let queue = Object.hasOwn(QUEUES, asked) ? asked : "duplicates";
    let { counts, items } = await api(`checks/${queue}`, { params: { k: PAGE } });
    if (!asked && !items.length) {
      queue = Object.keys(QUEUES).find((name) => counts[name]) ?? queue;
      ({ counts, items } = await api(`checks/${queue}`, { params: { k: PAGE } }));
    }
    const [tabs, list, pager] = [h("nav", { class: "queues row", "aria-label": "Queues" }), h("ul", { class: "findings" }), h("div", { class: "pager row" })];
    const [listed, decided] = [new Set(), []];
    const undecided = () => list.querySelectorAll(".finding:not(.decided)").length;

    function showCounts() {
      const tab = ([name, [label]]) =>
        h("a", { class: "button", id: `queue-${name}`, href: link("review", { queue: name }), "aria-current": name === queue && "page" }, label, h("b", number(counts[name])));
      fill(tabs, Object.entries(QUEUES).map(tab));
      fill(pager, counts[queue] > undecided() && button("Show more", loadMore));
    }

    function add(items) {
      for (const item of items) {
        const key = JSON.stringify(item.other ? [item.article.article_id, item.other.article_id].sort() : [item.article.article_id, item.finding.name]);
        if (!listed.has(key)) list.append(findingPanel(item, onChange));
        listed.add(key);
      }
      showCounts();
    }

    // Decided items have left the server's queue, so only the skipped ones count towards the offset.
    async function loadMore() {
      const page = await api(`checks/${queue}`, { params: { k: PAGE, offset: undecided() } });
      counts = page.counts;
      add(page.items);
    }

    async function onChange(decision, panel) {
      counts[queue] += decision ? -1 : 1;
      showCounts();
      if (!decision) return visit(panel);
      decided.push(panel);
      if (!panel.nextElementSibling && counts[queue] > undecided()) await loadMore();
      visit(panel.nextElementSibling);
    }

    add(items);
    fill(
      root,
      heading("Review", QUEUES[queue][1], download("Export this queue", `checks/${queue}.csv`), download("Export decisions", "checks/decisions.csv")),
      tabs,
      items.length ? [shortcuts(queue), list, pager] : empty("Nothing waits here. New articles are checked as they arrive."),
    );
    listenToKeys(list, () => decided.findLast((panel) => panel.matches(".decided")));
    list.firstElementChild?.focus({ preventScroll: true });
  },
};
