// Asks for the API key. It is kept in a cookie, since photos and downloads can send no header.
import { field, h } from "./ui.js";

let asking = null;
let tries = 0;

export function signIn() {
  asking ??= new Promise((resolve) => {
    const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
    const form = h(
      "form",
      { method: "dialog", class: "stack" },
      h("h2", "Sign in"),
      tries++ > 0 && h("p", { class: "notice error", role: "alert" }, "That key is wrong."),
      field("API key", key),
      h("button", { class: "primary" }, "Continue"),
    );
    const dialog = h("dialog", { "aria-label": "Sign in" }, form);
    dialog.onclose = () => {
      const secure = location.protocol === "https:" ? "; Secure" : "";
      document.cookie = `fashiondna_key=${encodeURIComponent(key.value)}; SameSite=Strict${secure}`;
      dialog.remove();
      asking = null;
      resolve();
    };
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
