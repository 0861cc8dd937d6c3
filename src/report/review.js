// The examiner's side of a review page: filters, keys, zoom, verdicts and notes.
"use strict";

const byId = (id) => document.getElementById(id);
const cases = [...document.querySelectorAll(".case")];
const zoom = byId("zoom");
let current = cases[0];
let canKeep = true;

const noteOf = (item) => item.querySelector("textarea");
const verdictOf = (item) => item.dataset.verdict ?? "";

function setVerdict(item, verdict) {
  item.dataset.verdict = verdict;
  for (const button of item.querySelectorAll("button")) {
    button.ariaPressed = button.value === verdict;
  }
}

function setNote(item, note) {
  // A text area prints only its first lines, so the style sheet prints this copy.
  item.querySelector(".judgement").dataset.note = note;
  if (noteOf(item).value !== note) noteOf(item).value = note;
}

// Keeping. Any local file can read the browser's storage, and a note may hold a name. So what is
// stored is encrypted under a key that only this page has: the hash of its contents.

const secret = Uint8Array.from(document.currentScript.dataset.secret.match(/../g), (pair) =>
  parseInt(pair, 16),
);
const prefix = `coeface ${document.currentScript.dataset.name} `;
const key = crypto.subtle?.importKey("raw", secret, "AES-GCM", false, ["encrypt", "decrypt"]);
let saving = Promise.resolve();

function cannotKeep() {
  canKeep = false;
  count();
}

// Each case has an entry of its own, so that two tabs do not undo each other's work.
function save(item) {
  const plain = new TextEncoder().encode(JSON.stringify([verdictOf(item), noteOf(item).value]));
  const write = async () => {
    const iv = crypto.getRandomValues(new Uint8Array(12));
    const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await key, plain);
    const text = Array.from([...iv, ...new Uint8Array(sealed)], (byte) => String.fromCharCode(byte));
    localStorage.setItem(prefix + cases.indexOf(item), btoa(text.join("")));
  };
  saving = saving.then(write).catch(cannotKeep);
}

async function restore(name) {
  const item = name?.startsWith(prefix) && cases[name.slice(prefix.length)];
  if (!item) return;
  const bytes = Uint8Array.from(atob(localStorage.getItem(name) ?? ""), (it) => it.charCodeAt(0));
  const method = { name: "AES-GCM", iv: bytes.slice(0, 12) };
  const plain = await crypto.subtle.decrypt(method, await key, bytes.slice(12));
  const [verdict, note] = JSON.parse(new TextDecoder().decode(plain));
  setVerdict(item, verdict);
  setNote(item, note);
}

// Filters and movement.

function count() {
  const shown = cases.filter((item) => !item.hidden).length;
  const judged = cases.filter(verdictOf).length;
  const warning = canKeep ? "" : ". This browser cannot keep verdicts: download them";
  byId("status").value = `${shown} of ${cases.length} shown, ${judged} with a verdict${warning}`;
}

function filter() {
  const [finding, verdict] = [byId("finding").value, byId("verdict").value];
  const sought = byId("search").value.trim().toLowerCase();
  const text = (item) => item.querySelector(".cards").textContent + noteOf(item).value;
  for (const item of cases) {
    item.hidden = Boolean(
      (finding && !item.dataset.findings.split(";").includes(finding)) ||
        (verdict && (verdictOf(item) || "none") !== verdict) ||
        (sought && !text(item).toLowerCase().includes(sought)),
    );
  }
  if (current?.hidden) select(cases.find((item) => !item.hidden));
  count();
}

function select(item) {
  if (!item) return;
  current.classList.remove("current");
  current = item;
  item.classList.add("current");
}

function move(step) {
  const shown = cases.filter((item) => !item.hidden);
  select(shown[shown.indexOf(current) + step]);
  current.scrollIntoView();
  if (zoom.open) enlarge();
  else current.focus({ preventScroll: true });
}

function judge(button) {
  if (current.hidden) return;
  setVerdict(current, verdictOf(current) === button.value ? "" : button.value);
  save(current);
  count();
}

function enlarge() {
  const cards = [...current.querySelectorAll(".card")];
  zoom.querySelector(".cards").replaceChildren(...cards.map((card) => card.cloneNode(true)));
  zoom.classList.remove("magnified");
  if (!zoom.open) zoom.showModal();
}

function aim(event) {
  const box = event.target.closest(".frame")?.getBoundingClientRect();
  if (!box) return;
  const [x, y] = [(event.x - box.left) / box.width, (event.y - box.top) / box.height];
  zoom.style.setProperty("--aim", `${100 * x}% ${100 * y}%`);
}

// Download. As in the command's own CSV, an apostrophe keeps a spreadsheet from running a cell.

function download() {
  const guarded = (text) => (/^'*(\s*[=+\-@]|[\t\r])/.test(text) ? `'${text}` : text);
  const line = (cells) => cells.map((it) => `"${guarded(it).replaceAll('"', '""')}"`).join(",");
  const rows = cases.map((item, at) => {
    const [[id, ...ids], [label, ...labels]] = [".id", ".label"].map((part) =>
      Array.from(item.querySelectorAll(part), (element) => element.textContent),
    );
    const found = [item.dataset.findings.split(";"), ids, labels].map((it) => it.join("; "));
    return [String(at + 1), id, label, ...found, verdictOf(item), noteOf(item).value];
  });
  const header = "case id label findings candidates candidate_labels verdict note".split(" ");
  // Without the byte order mark, Excel garbles accents.
  const text = `\ufeff${[header.join(","), ...rows.map(line)].join("\r\n")}\r\n`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "verdicts.csv";
  link.click();
}

const main = document.querySelector("main");
main.addEventListener("focusin", (event) => select(event.target.closest(".case")));
main.addEventListener("click", ({ target }) => {
  select(target.closest(".case"));
  if (target.closest("button")) judge(target.closest("button"));
  if (target.matches("img")) enlarge();
});
main.addEventListener("input", ({ target }) => {
  setNote(target.closest(".case"), target.value);
  save(target.closest(".case"));
});
zoom.addEventListener("pointermove", aim);
zoom.addEventListener("click", (event) => {
  aim(event);
  if (event.target.matches("img")) zoom.classList.toggle("magnified");
  if (event.target.matches("button")) zoom.close();
});
document.querySelector("nav").addEventListener("input", filter);
byId("download").addEventListener("click", download);
addEventListener("storage", (event) => restore(event.key).then(count));
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !current) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") current.focus();
    return;
  }
  const verdict = (at) => () => judge(current.querySelectorAll("button")[at]);
  const action = {
    j: () => move(1),
    k: () => move(-1),
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    1: verdict(0),
    2: verdict(1),
    3: verdict(2),
    n: () => (zoom.close(), noteOf(current).focus()),
    z: () => (zoom.open ? zoom.close() : enlarge()),
    "/": () => byId("search").focus(),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

select(current);
count();
(async () => {
  if (!key) throw new Error("no encryption");
  await Promise.all(Object.keys(localStorage).map(restore));
})().then(count, cannotKeep);
