// Now: the cameras, the place to name what they show, and the decision.

import { get, poll, showReceipt, teach } from "./api.js";
import { $, button, duration, el, nameForm, say } from "./dom.js";
import * as ground from "./ground.js";
import * as passing from "./passing.js";
import { Picker, nameOf } from "./picker.js";

const STALE = 3; // Seconds.
const SUGGESTIONS = 8;
let frozen = false, suggested = "";

function newCamera(number, parent, alt) {
  const camera = { number, takenAt: null, blind: false };
  const onPick = (pick) => {
    if (pick && camera.picker !== picker) { // One pick at a time, in either picture.
      const other = picker;
      picker = camera.picker;
      other.choose(null);
    }
    draw();
  };
  camera.picker = new Picker(parent, alt, { onHold: freeze, onPick });
  return camera;
}

const cameras = [newCamera(1, $("live"), "The camera's picture"), newCamera(2, $("second-live"), "The second camera")];
const shown = () => ($("second").hidden ? cameras.slice(0, 1) : cameras);
let { picker } = cameras[0]; // The one that was last picked in.
const { form, input } = nameForm("Name of the object", "Teach", send);
const falseBox = button("No object", () => send("no object"), { class: "small" });
const places = ["Drive here", "Keep off"].map((label) => button(label, () => send(label), { class: "small" }));
const suggestions = el("div", { class: "row chips" });
$("second").append(button("Draw a box here", () => cameras[1].picker.startBox(), { class: "small" }));
$("live-form").append(form, suggestions, el("div", { class: "row for-detector" },
  button("Draw a box", () => cameras[0].picker.startBox(), { class: "small" }), falseBox, ...places));

function freeze() {
  frozen = shown().some((camera) => camera.picker.shot);
  draw();
}

function resume() {
  frozen = false;
  picker.choose(null);
}

async function send(label) {
  const { pick, shot } = picker;
  if (!pick) {
    showReceipt("Nothing is picked. Tap an object in the picture, or draw a box around it.", "bad");
    return false;
  }
  const own = picker, camera = cameras.find((each) => each.picker === own).number;
  const meant = pick.drawn ? { stamp: shot.stamp, box: pick.box, camera } : { approach: pick.approach };
  const taught = await teach({ label, ...meant });
  if (taught && own.pick === pick) own.choose(null);
  if (taught && own.shot === shot) own.rename(pick, label);
  return taught;
}

function hint() {
  const { pick } = picker;
  if (!frozen) return "Tap an object to name it, or draw a box.";
  if (!pick) return "Frozen. Tap an object, or draw a box.";
  return pick.drawn ? "Frozen. Move your box or pull its corner. Name it, or say whether it is ground to drive on." : `Frozen. Picked: ${nameOf(pick)}.`;
}

function coverOf({ takenAt, blind }) {
  if (takenAt === null) return blind ? "This robot sends no pictures" : "Waiting for the camera…";
  const age = (performance.now() - takenAt) / 1000;
  return !frozen && age > STALE ? `Stale: this picture is ${duration(age)} old` : "";
}

function draw() {
  for (const camera of cameras) camera.picker.cover(coverOf(camera));
  const live = shown().filter((camera) => !coverOf(camera));
  passing.show(live.length ? live.flatMap((camera) => camera.picker.shot?.objects ?? []) : null, picker.pick);
  $("camera").classList.toggle("frozen", frozen);
  say($("freeze"), frozen ? "Resume" : "Freeze");
  say($("camera-hint"), hint());
  falseBox.disabled = !picker.pick || Boolean(picker.pick.drawn);
  for (const each of places) each.hidden = !picker.pick?.drawn;
}

$("freeze").addEventListener("click", () => (frozen ? resume() : freeze()));
input.addEventListener("input", freeze); // The name is for what the owner saw when typing began.
$("camera").addEventListener("keydown", (event) => event.key === "Escape" && resume());

for (const camera of cameras) {
  poll(80, async () => {
    if ($("now").hidden || !shown().includes(camera)) return;
    const askedAt = performance.now();
    const frame = await get("frame", { shown: camera.picker.shot?.heard ?? 0, camera: camera.number }, 5);
    camera.blind = frame.blind;
    if (frozen && camera.picker.shot) return new Promise((resolve) => setTimeout(resolve, 400));
    if (camera.picker.pressed) return; // What is under a finger stays there.
    if (frame.picture) camera.picker.show(frame);
    if (frame.age !== null) camera.takenAt = askedAt - 1000 * frame.age;
    draw();
  });
}

export function update(status) {
  $("second").hidden = !status.second_camera;
  if (!status.second_camera) ({ picker } = cameras[0]);
  ground.update(status);
  draw();
  const { decision, title, meaning, advice, reason } = status.verdict;
  $("verdict").dataset.decision = decision;
  say($("verdict-title"), title);
  say($("verdict-meaning"), meaning);
  say($("verdict-advice"), advice && `What helps: ${advice}`);
  say($("verdict-reason"), reason && `In the robot's words: ${reason}`);
  say($("complaints"), status.estimate ? status.complaints.map((each) => `Note: ${each}.`).join(" ") : "");
  const labels = status.labels.slice(-SUGGESTIONS);
  if (suggested === JSON.stringify(labels)) return;
  suggested = JSON.stringify(labels);
  suggestions.replaceChildren(...labels.map((label) => button(label, () => {
    freeze();
    input.value = label;
  }, { class: "small chip" })));
}
