// The router. `#/NAME?PARAMETERS` shows views/NAME.js, whose default export is { title, render(root, parameters) }.
// `render` gets an empty element of its own, which is disconnected once the user has moved on.
import { go, h, into } from "./ui.js";

const main = document.getElementById("main");
const links = [...document.querySelectorAll("nav a")];
const views = new Set([...links.map((link) => link.hash.slice(2)), "article", "upload"]);

async function show(event) {
  const [path, ...query] = location.hash.slice(2).split("?");
  const name = views.has(path) ? path : "browse";
  const parameters = new URLSearchParams(query.join("?"));
  const focused = main.contains(document.activeElement) && main.dataset.view === name && document.activeElement.id;
  const root = h("div", { class: `view view-${name}` });
  main.dataset.view = name;
  main.replaceChildren(root);
  for (const link of links) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.querySelector("#find input").value = (name === "browse" && parameters.get("q")) || "";
  await into(root, async () => {
    const { default: view } = await import(`./views/${name}.js`);
    document.title = `${view.title} · FashionDNA`;
    await view.render(root, parameters);
  });
  if (event && root.isConnected && document.activeElement === document.body) {
    (document.getElementById(focused) ?? main).focus({ preventScroll: true });
  }
}

document.getElementById("skip").onclick = () => main.focus();
document.getElementById("find").onsubmit = (event) => {
  event.preventDefault();
  go("browse", { q: event.target.q.value.trim() });
};
addEventListener("hashchange", show);
show();
