// A proposal's family tree.
import { api, articleLink, badge, h, photo } from "../../ui.js";
import { dialog, words } from "./parts.js";

export async function showLineage(id, runId) {
  const { proposals, articles } = await api(`design/proposals/${id}/lineage`, { params: { run_id: runId } });
  const drawn = new Set();
  const branch = (name) => {
    if (!Object.hasOwn(proposals, name)) {
      if (!Object.hasOwn(articles, name)) return h("li", `${name} (withdrawn)`);
      const { title, photo: key } = articles[name];
      return h("li", h("a", { class: "row", href: articleLink(name) }, photo(key), title ? `${title} (${name})` : name));
    }
    const { attributes, generation, verdict, parents } = proposals[name];
    // An ancestor on both sides is drawn out once, or the tree would double with each generation.
    const isRepeat = drawn.has(name);
    drawn.add(name);
    return h(
      "li",
      h("strong", words(attributes)),
      h("p", { class: "muted" }, `${name} · generation ${generation} `, verdict && badge(verdict), isRepeat && " (see above)"),
      !isRepeat && h("ul", parents.map(branch)),
    );
  };
  dialog("Lineage", () => h("ul", { class: "lineage" }, branch(id)));
}
