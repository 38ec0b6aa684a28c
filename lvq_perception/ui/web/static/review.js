// Review: the inbox. Its cards hold still, so that an answer meets the pictures that were seen.

import { actions, command, get, showReceipt } from "./api.js";
import { $, button, counted, dialog, el, jpeg, nameForm, say, thumbnail, when } from "./dom.js";

const PAGE = 10;
let offset = 0, latest = null, shown = null, loads = 0, loading = false;

function question({ reason, guess }) {
  if (!guess) return "What is this?";
  return reason === "spot check" ? `Spot check: is this “${guess}”?` : `Is this “${guess}”?`;
}

async function enlarge(find) {
  try {
    const { pictures } = await get("lookup/picture", { approach: find.approach });
    const views = pictures.map((each) => el("img", { src: jpeg(each), alt: "A view of the find" }));
    dialog(`Seen ${when(find.time)}`, [el("div", { class: "views" }, views)], "Close");
  } catch (error) {
    showReceipt(error.message, "bad");
  }
}

function sort(kind, approaches) {
  return command({ command: kind, approaches }, { command: "restore", approaches });
}

function tile(find, inGroup) {
  const picture = thumbnail(find.thumbnail, `Find of ${when(find.time)}`);
  return el("li", {},
    find.thumbnail ? button(picture, () => enlarge(find), { class: "bare" }) : picture,
    inGroup && button("Take out", () => sort("separate", [find.approach]), { class: "small" }));
}

function card(group, typed) {
  const approaches = group.finds.map((find) => find.approach), several = approaches.length > 1;
  const answer = (label) => command({ command: "answer", label, approaches });
  const draft = approaches.map((approach) => typed.get(approach)).find(Boolean);
  const { form, input } = nameForm(
    several ? `Name for all ${approaches.length}` : "Name", "Teach", answer, draft);
  const last = when(Math.max(...group.finds.map((find) => find.time)));
  const node = el("article", { class: "card", tabindex: -1 },
    el("h3", {}, question(group)),
    el("p", { class: "hint" }, several ? `Seen ${approaches.length} times, last ${last}` : `Seen ${last}`),
    el("ul", { class: "tiles" }, group.finds.map((find) => tile(find, several))),
    group.guess && button(`Yes, it is “${group.guess}”`, () => answer(group.guess), { class: "primary" }),
    form,
    el("div", { class: "row" },
      button("No object", () => answer("no object"), { class: "small for-detector" }),
      button("Dismiss", () => sort("dismiss", approaches), { class: "small" })));
  return Object.assign(node, { approaches, input });
}

/** Puts the cursor back into the name that was being typed, if its finds still wait. */
function refocus(cards, typing) {
  const heir = typing && cards.find(({ approaches }) => approaches.some((each) => typing.approaches.includes(each)));
  (heir?.input ?? cards[0])?.focus({ preventScroll: true });
  heir?.input.setSelectionRange(typing.input.selectionStart, typing.input.selectionEnd);
}

function draw(page) {
  const list = $("groups"), hadFocus = list.contains(document.activeElement);
  const typed = new Map([...list.children].flatMap(
    ({ approaches, input }) => approaches.map((approach) => [approach, input.value])));
  const typing = [...list.children].find(({ input }) => input === document.activeElement);
  list.replaceChildren(...page.groups.map((group) => card(group, typed)));
  if (hadFocus) refocus([...list.children], typing);
  say($("review-title"), page.waiting ? `${counted(page.waiting, "find")} to review` : "Nothing to review");
  say($("review-hint"), page.waiting
    ? "One name teaches a whole group. Take out any picture that does not belong."
    : "What the robot does not know, or is unsure of, waits here for you.");
  $("review-back").hidden = !offset;
  $("review-on").hidden = offset + PAGE >= page.total;
}

async function load() {
  const mine = ++loads;
  loading = true;
  try {
    const page = await get("lookup/inbox", { offset, limit: PAGE });
    if (mine !== loads) return;
    if (offset && !page.groups.length) return turn(-offset);
    shown = { waiting: page.waiting, revision: latest?.revision };
    draw(page);
  } catch (error) {
    shown = null;
    say($("review-hint"), error.message);
  }
  loading = false;
}

function turn(by) {
  offset += by;
  scrollTo(0, 0);
  return load();
}

$("review-fresh").addEventListener("click", () => turn(-offset));
$("review-back").addEventListener("click", () => turn(-PAGE));
$("review-on").addEventListener("click", () => turn(PAGE));
actions.addEventListener("changed", () => $("review").hidden || load());

export function open() {
  offset = 0;
  load();
}

export function update(status) {
  latest = status.review;
  if (!status.estimate || !latest || loading) return;
  if (!shown || (latest.waiting && !shown.waiting)) return load();
  const more = latest.revision === shown.revision ? 0 : latest.waiting - shown.waiting;
  $("review-fresh").classList.toggle("chip", more > 0);
  say($("review-fresh"), more > 0 ? `Show ${more} new` : "Refresh");
}
