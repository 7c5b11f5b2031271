import { decidePair, decideTag, findingPanel, form, outcome, undo, valuesInput } from "../findings.js";
import { api, articleLink, badge, button, field, fill, h, section } from "../ui.js";

function tagForm({ article_id, attributes, tags }, done) {
  const names = [...new Set([...Object.keys(attributes), ...tags.map((tag) => tag.name)])];
  const name = h("input", { list: "attribute-names", required: true, maxlength: 256, autocomplete: "off" });
  const right = valuesInput(() => name.value);
  name.onchange = () => right.show(Object.hasOwn(attributes, name.value) ? attributes[name.value] : []);
  return form(
    async () => done(await decideTag(article_id, name.value, right.values())),
    field("Attribute", name),
    field("Right value", right.input),
    h("button", "Save"),
    h("datalist", { id: "attribute-names" }, names.map((value) => h("option", { value }))),
    right.list,
  );
}

function pairForm({ article_id }, done) {
  const other = h("input", { required: true, maxlength: 256, placeholder: "Its id" });
  return form(async () => done(await decidePair([article_id, other.value.trim()], true)), field("Same article as", other), h("button", "Mark as duplicate"));
}

export default async function checks(article) {
  const { article_id } = article;
  const content = h("div", { tabindex: -1, style: { outline: 0 } });

  function decided(decision) {
    const other = decision.kind === "duplicate" && decision.subject.find((each) => each !== article_id);
    const takeBack = async () => {
      await undo(decision);
      await refresh();
    };
    return h("li", { class: "row" }, badge(outcome(decision), "good"), other && h("a", { href: articleLink(other) }, other), button("Undo", takeBack, "quiet"));
  }

  async function show() {
    const { items, decisions } = await api(`checks/articles/${encodeURIComponent(article_id)}`);
    fill(
      content,
      items.length > 0 && h("ul", { class: "findings" }, items.map((item) => findingPanel(item, () => {}))),
      decisions.length > 0 && h("ul", { class: "decisions", "aria-label": "Decisions" }, decisions.map(decided)),
      !items.length && !decisions.length && h("p", { class: "muted" }, "Nothing is open."),
      h("div", { class: "correcting" }, tagForm(article, refresh), pairForm(article, refresh)),
    );
  }

  async function refresh() {
    await show();
    content.focus({ preventScroll: true });
  }

  await show();
  return section("Checks and corrections", content);
}
