// The catalogue checks' findings as panels with their decisions, for the review queues and the article's page.
// A control's `data-key` is its shortcut in a queue.
import { api, articleLink, badge, button, fill, h, percent, photo, stylesheet, toast } from "./ui.js";

stylesheet("findings.css");

const SEPARATOR = "|";

export const readable = (name) => name.replaceAll("_", " ");
export const decideTag = (article_id, name, values) => api("checks/decisions/tag", { json: { article_id, name, values } });
export const decidePair = (article_ids, same) => api("checks/decisions/duplicate", { json: { article_ids, same } });
export const undo = ({ kind, subject }) => api(`checks/decisions/${kind}`, { method: "DELETE", params: { subject } });

export function outcome({ kind, subject, verdict, details }) {
  if (kind === "duplicate") return verdict === "same" ? "The same article" : "Different articles";
  const [name, values] = [readable(subject[1]), details.values.join(", ")];
  return values ? `${name}: ${verdict === "confirmed" ? "confirmed as" : "corrected to"} ${values}` : `${name}: does not apply`;
}

/** A text box for an attribute's values, which suggests the catalogue's own. `name` is a function. */
export function valuesInput(name, attributes = {}) {
  const list = h("datalist", { id: `values-${Math.random().toString(36).slice(2)}` });
  const input = h("input", { list: list.id, autocomplete: "off", title: `Put ${SEPARATOR} between several values`, ...attributes });
  input.onfocus = async () => {
    const known = await api("attributes", { params: { k: 1000 } }).catch(() => ({}));
    fill(list, Object.keys(known[name()] ?? {}).map((value) => h("option", { value })));
  };
  return { input, list, values: () => input.value.split(SEPARATOR), show: (values) => (input.value = values.join(` ${SEPARATOR} `)) };
}

/** A form that shows its failure, and stays as it is then. */
export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit().catch((error) => toast(error.message, "error"));
  };
  return h("form", { class: "row", onsubmit }, children);
}

function keyed(key, label, work, kind) {
  const element = button([h("kbd", { "aria-hidden": "true" }, key), label], work, kind);
  element.dataset.key = key.toLowerCase();
  return element;
}

const portrait = (article, key = article.photo, ...more) =>
  h(
    "div",
    { class: "portrait" },
    h("a", { href: articleLink(article.article_id), tabindex: -1, "aria-hidden": "true" }, photo(key)),
    h(
      "div",
      h("a", { href: articleLink(article.article_id) }, h("strong", article.title || article.article_id)),
      article.title && h("p", { class: "muted" }, article.article_id),
      more,
    ),
  );

function pairParts({ article, other, finding }, settle) {
  const byPhoto = finding.evidence === "photo";
  const facts = ({ attributes, style_id, source, price }) => ({ ...attributes, style_id: [style_id], source: [source], price: [price] });
  const shown = (of, name) => (facts(of)[name] ?? []).join(", ");
  const differing = Object.keys({ ...facts(article), ...facts(other) }).filter((name) => shown(article, name) !== shown(other, name));
  const side = (of, place) =>
    portrait(
      of,
      byPhoto ? finding.shared[place] : of.photo,
      h("dl", { class: "facts" }, differing.slice(0, 5).map((name) => [h("dt", readable(name)), h("dd", shown(of, name) || "–")])),
    );
  const decide = (same) => () => settle(decidePair([article.article_id, other.article_id], same));
  return {
    subject: h("div", { class: "pair" }, [article, other].map(side)),
    reason: [
      badge(byPhoto ? "Same photo" : `Same EAN ${finding.shared[0]}`, "warn"),
      h("span", { class: "muted" }, differing.length ? "Only the fields that differ are shown." : "No field differs."),
    ],
    actions: [keyed("Y", "Same article", decide(true), "primary"), keyed("N", "Different", decide(false))],
  };
}

function tagParts({ article, finding }, settle) {
  const { name, claimed, suggestions, score } = finding;
  const decide = (values) => settle(decideTag(article.article_id, name, values));
  const other = valuesInput(() => name, { placeholder: "Another value", "aria-label": `Another ${readable(name)}`, required: true, "data-key": "e" });
  const offered = suggestions.filter(({ value }) => !claimed.includes(value));
  return {
    subject: portrait(article),
    reason: claimed.length
      ? [h("span", `Its ${readable(name)} is given as `, h("strong", claimed.join(", ")), "."), badge(`${percent(Math.min(score, 0.99))} doubt`, "warn")]
      : h("span", "It has no ", h("strong", readable(name)), "."),
    actions: [
      offered.map(({ value, confidence }, place) =>
        keyed(String(place + 1), [value, h("small", percent(Math.min(confidence, 0.99)))], () => decide([value]), place ? "" : "primary"),
      ),
      keyed("N", claimed.length ? `Keep ${claimed.join(", ")}` : "Does not apply", () => decide(claimed)),
      form(() => decide(other.values()), other.input, other.list),
    ],
  };
}

/** One item of the API's queues. `onChange` gets the decision, or null once that is undone. */
export function findingPanel(item, onChange) {
  const panel = h("li", { class: `panel finding ${item.other ? "of-pair" : "of-tag"}`, tabindex: -1 });
  const actions = h("div", { class: "row actions" });
  const show = (decision) => {
    const takeBack = async () => {
      await undo(decision);
      show(null);
    };
    panel.classList.toggle("decided", Boolean(decision));
    fill(actions, decision ? [badge(outcome(decision), "good"), keyed("U", "Undo", takeBack, "quiet")] : parts.actions);
    panel.focus({ preventScroll: true });
    onChange(decision, panel);
  };
  const parts = (item.other ? pairParts : tagParts)(item, async (deciding) => show(await deciding));
  fill(actions, parts.actions);
  fill(panel, parts.subject, h("div", { class: "stack" }, h("p", { class: "row" }, parts.reason), actions));
  return panel;
}
