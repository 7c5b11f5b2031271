import {
  api, badge, button, card, download, dropzone, empty, fill, go, grid, h, heading, hitCard, into, link, notice, plural, section,
  stylesheet, table, toast, url,
} from "../ui.js";

const POLL_MILLISECONDS = 700;
const PAGE = 50;
const VERDICTS = [["accepted", "Accept"], ["rejected", "Reject"]];
const STATES = { searching: ["Searching", "warn"], done: ["Searched", "good"], failed: ["Failed", "error"] };

// The server keeps no clip, so only one that was chosen in this tab can be played.
const playable = new Map();

const short = (code) => code.replace(/^00:/, "").slice(0, -2);
const length = (seconds) => (seconds ? new Date(1000 * Math.round(seconds)).toISOString().slice(14, 19) : "");

async function showList(root, offset) {
  const outcome = h("div", { role: "status" });
  const send = ([file]) => {
    fill(outcome, notice(`Sending ${file.name}…`));
    into(outcome, async () => {
      const form = new FormData();
      form.append("clip", file);
      const { clip_id } = await api("videos", { form, params: { wait: false } });
      playable.set(clip_id, URL.createObjectURL(file));
      if (root.isConnected) go("video", { clip: clip_id });
    });
  };
  const clips = await api("videos", { params: { k: PAGE, offset } });
  const rows = clips.map((clip) => [
    h("a", { href: link("video", { clip: clip.clip_id }) }, clip.name),
    length(clip.seconds),
    badge(...STATES[clip.state]),
    new Date(clip.updated).toLocaleString(),
  ]);
  const older = h("p", { class: "pager row" }, h("a", { class: "button", href: link("video", { offset: offset + PAGE }) }, "Older"));
  fill(
    root,
    heading("Video", "Find the garments in a clip, confirm their articles, and export the links with time codes."),
    dropzone("Drop a clip here, of up to 30 minutes and 256 MiB", send, { accept: "video/*,.mkv,.mxf,.ts", multiple: false }),
    outcome,
    rows.length > 0 && section("Clips", table(["Clip", "Length", "State", "When"], rows), rows.length === PAGE && older),
  );
}

function candidate(article, verdict, judge) {
  const name = article.title || article.article_id;
  const buttons = VERDICTS.map(([value, label]) => {
    const press = button(label, async () => {
      const next = element.dataset.verdict === value ? null : value;
      await judge(article.article_id, next);
      mark(next);
    });
    press.ariaLabel = `${label} ${name}`;
    return press;
  });
  const element = (article.score == null ? card : hitCard)(article, h("div", { class: "verdict" }, buttons));
  function mark(now) {
    element.dataset.verdict = now ?? "";
    buttons.forEach((each, place) => (each.ariaPressed = String(VERDICTS[place][0] === now)));
  }
  mark(verdict);
  return element;
}

function sighted(clip, garment, player) {
  const path = `videos/${clip.clip_id}`;
  const judge = (article_id, verdict) => api(`${path}/verdicts`, { json: { garment: garment.number, article_id, verdict } });
  const list = grid([], "small");
  const showCandidates = ({ verdicts }) => {
    const own = new Map(verdicts.filter((each) => each.garment === garment.number).map((each) => [each.article.article_id, each]));
    const added = [...own.values()].filter(({ article }) => !garment.hits.some((hit) => hit.article_id === article.article_id));
    const articles = [...added.map(({ article }) => article), ...garment.hits];
    fill(list, articles.map((article) => candidate(article, own.get(article.article_id)?.verdict, judge)));
  };
  showCandidates(clip);
  const input = h("input", { required: true, maxlength: 256, placeholder: "Other article id", "aria-label": "Link another article by its id" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await judge(input.value.trim(), "accepted");
      showCandidates(await api(path));
      input.value = "";
    } catch (error) {
      toast(error.message, "error");
    }
  };
  const times = garment.times.map(({ start, start_code, end_code }) => {
    const text = `${short(start_code)}–${short(end_code)}`;
    const onclick = () => {
      player.currentTime = start + 0.05;
      player.scrollIntoView({ block: "nearest" });
    };
    return player ? h("button", { type: "button", class: "chip", onclick }, text) : h("span", { class: "chip" }, text);
  });
  const name = `${garment.label ?? "whole frame"} ${garment.number}`;
  const still = h("img", { class: "photo", src: url(`${path}/garments/${garment.number}.jpg`), alt: `A still of ${name}`, loading: "lazy" });
  const about = h("div", { class: "stack" }, still, h("div", { class: "row" }, times), h("form", { class: "row", onsubmit }, input, h("button", "Link")));
  return h("section", { class: "section" }, h("h2", { class: "garment-name" }, name), h("div", { class: "sighted" }, about, list));
}

function showResult(root, clip) {
  const path = `videos/${clip.clip_id}`;
  const player = playable.has(clip.clip_id) && h("video", { src: playable.get(clip.clip_id), controls: true, muted: true });
  if (player) player.onerror = () => player.remove(); // a format that this browser cannot play
  const remove = async () => {
    if (!confirm(`Delete ${clip.name}? Its verdicts are kept.`)) return;
    await api(path, { method: "DELETE" });
    go("video");
  };
  const isDone = clip.state === "done";
  const lead = isDone && `${plural(clip.garments.length, "garment")} in ${length(clip.seconds)}. Accepted matches become links.`;
  fill(
    root,
    heading(clip.name, lead, h("a", { class: "button", href: link("video") }, "All clips"), button("Delete", remove), isDone && download("Export links", `${path}/links.csv`)),
    clip.notice && notice(clip.notice.replaceAll("`", ""), isDone ? "" : "error"),
    isDone && player,
    clip.garments.map((garment) => sighted(clip, garment, player)),
    isDone && !clip.garments.length && empty("No garment was found in this clip."),
  );
}

async function follow(root, id) {
  const bar = h("progress", { "aria-label": "How much of the clip has been searched" });
  while (root.isConnected) {
    const clip = await api(`videos/${encodeURIComponent(id)}`);
    if (clip.state !== "searching") return showResult(root, clip);
    if (!bar.isConnected) fill(root, heading(clip.name, "Searching. It goes on if you leave this page."), bar);
    if (clip.seconds) bar.value = clip.seconds_read / clip.seconds;
    root.ariaBusy = null; // the bar shows that
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

export default {
  title: "Video",
  render(root, parameters) {
    stylesheet("street.css");
    root.classList.add("clips");
    return parameters.has("clip") ? follow(root, parameters.get("clip")) : showList(root, Number(parameters.get("offset")));
  },
};
