import { get, key } from "./api.js";
import { bridgePage } from "./bridge.js";
import { costsPage } from "./costs.js";
import { card, field, fill, form, quiet } from "./dom.js";
import { portfolioPage } from "./portfolio.js";

const main = document.querySelector("main");

function signIn() {
  const input = field("API key", "key", { type: "password", required: true, autofocus: true, size: 50, autocomplete: "off" });
  return card("Sign in", quiet("The key is kept in this tab until you close it."), form("Sign in", input, async (values) => {
    key.set(values.key.trim());
    await get("/bridges", { limit: 1 });
    show();
  }));
}

function page() {
  const [name, id, tab] = location.hash.split("/").slice(1).map(decodeURIComponent);
  if (name === "sign-out") {
    key.forget();
    location.hash = "#/";
  }
  if (!key.get()) return signIn();
  return name === "bridges" ? bridgePage(id, tab) : name === "costs" ? costsPage() : portfolioPage();
}

async function show() {
  main.replaceChildren();
  await fill(main, page);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();
