import { api, articleLink, dropzone, field, fill, h, heading, into, notice } from "../ui.js";

const WAIT_SECONDS = 30;

function attributesOf(text) {
  const attributes = new Map();
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [name, ...rest] = line.split(":");
    if (!rest.length) throw new Error(`“${line}” is not of the form name: value.`);
    attributes.set(name.trim(), [...(attributes.get(name.trim()) ?? []), rest.join(":").trim()]);
  }
  return Object.fromEntries(attributes);
}

/** null where there is no such article. Any other failure must not pass for that, or one would be replaced unasked. */
const revisionOf = (id) =>
  api(`articles/${encodeURIComponent(id)}`).then(({ revision }) => revision, (error) => (error.status === 404 ? null : Promise.reject(error)));

async function publish({ article_id, title, attributes }, files) {
  if (!files.length) throw new Error("Add at least one photo.");
  const id = article_id.value.trim();
  const before = await revisionOf(id);
  if (before && !confirm(`${id} exists already. Replace it?`)) return null;
  const form = new FormData();
  form.append("article_id", id);
  form.append("details", JSON.stringify({ title: title.value, attributes: attributesOf(attributes.value) }));
  for (const file of files) form.append("photos", file);
  await api("articles", { form });
  for (let turn = 0; turn < 4 * WAIT_SECONDS; turn++) {
    await new Promise((resolve) => setTimeout(resolve, 250));
    const now = await revisionOf(id).catch(() => null);
    if (now && now !== before) return notice([h("a", { href: articleLink(id) }, id), " is searchable."], "good");
  }
  return notice("It is published, but not embedded yet. The Pipeline page shows why.", "warn");
}

export default {
  title: "Add an article",
  render(root) {
    let files = [];
    const [chosen, outcome] = [h("p", { class: "muted" }), h("div", { role: "status" })];
    const inputs = {
      article_id: h("input", { required: true, maxlength: 256 }),
      title: h("input"),
      attributes: h("textarea", { rows: 4, placeholder: "category: Dress\ncolour: Red" }),
    };
    const onsubmit = (event) => {
      event.preventDefault();
      into(outcome, () => publish(inputs, files));
    };
    fill(
      root,
      heading("Add an article", "It gets its fingerprint within a second or two."),
      h(
        "form",
        { class: "stack narrow", onsubmit },
        dropzone("Drop its photos here", (dropped) => fill(chosen, (files = dropped).map(({ name }) => name).join(", "))),
        chosen,
        field("Article id", inputs.article_id),
        field("Title", inputs.title),
        field("Attributes, one a line", inputs.attributes),
        h("div", h("button", { class: "primary" }, "Publish")),
        outcome,
      ),
    );
  },
};
