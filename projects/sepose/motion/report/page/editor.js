const GRASP = 22;  // pixels of the screen within which a joint is picked up
let held = null, picked = null, busy = false;

const pointsNow = () => person?.points[player.frame - person.first] ?? [];
const say = (text, className = "") => Object.assign($("#status"), { textContent: text, className });

function zoom(place) {
  const [width, height] = data.size, box = $("#zoom").checked ? person?.boxes[place] : null;
  let scale = 1, x = width / 2, y = height / 2;
  const stage = $("#stage").getBoundingClientRect(), fit = Math.min(stage.width / width, stage.height / height);
  if (box && box[0] !== null) {
    const side = Math.max(box[2] - box[0], box[3] - box[1], 20);
    scale = Math.max(1, (0.85 * Math.min(stage.width, stage.height)) / (fit * side));
    [x, y] = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
  }
  // A pixel's centre is at a whole number.
  $("#drawing").setAttribute("viewBox", `${x - 0.5 - width / scale / 2} ${y - 0.5 - height / scale / 2} ${width / scale} ${height / scale}`);
  if (player.video) player.video.style.transform = `scale(${scale}) translate(${(width / 2 - x) * fit}px, ${(height / 2 - y) * fit}px)`;
}

function drawSkeleton(points, own) {
  const seen = (joint) => points[joint][0] !== null;
  for (const [a, b] of data.links.filter((link) => link.every(seen))) {
    const sides = new Set([data.sides[a], data.sides[b]].filter(Boolean));
    shape("path", { class: `bone ${own ? (sides.size === 1 ? [...sides] : "") : "other"}`, d: `M${points[a]}L${points[b]}` });
  }
  points.forEach((point, joint) => {
    const chosen = joint === $("#joint").selectedIndex ? "picked" : "";
    if (own && seen(joint)) shape("path", { class: `joint ${data.sides[joint] ?? ""} ${chosen}`, d: `M${point}h0.01`, "data-joint": data.joints[joint] });
  });
}

function drawEverybody() {
  for (const [number, other] of Object.entries(data.people)) {
    const points = other.points[player.frame - other.first];
    if (!points || number === who) continue;
    drawSkeleton(points, false);
    const [x, y] = other.boxes[player.frame - other.first];
    if (x !== null) shape("text", { x, y, "font-size": data.size[1] / 18 }).textContent = number;
  }
  if (pointsNow().length) drawSkeleton(pointsNow(), true);
  const others = all("#other option");
  for (const option of others) option.disabled = option.value === who;
  if ($("#other").value === who) $("#other").value = others.find((option) => !option.disabled)?.value;
}

function inPicture({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("#drawing").getScreenCTM().inverse());
  return [x, y];
}

/** The joint under the pointer. Failing that, the chosen one if it is missing from this frame. */
function jointAt(pointer) {
  const [x, y] = inPicture(pointer), scale = $("#drawing").getScreenCTM().a, chosen = $("#joint").selectedIndex;
  const gaps = pointsNow().map((point) => (point[0] === null ? Infinity : Math.hypot(point[0] - x, point[1] - y) * scale));
  const least = Math.min(...gaps);
  if (gaps[chosen] < Math.min(least + 3, GRASP)) return chosen;  // of two that overlap
  return least < GRASP ? gaps.indexOf(least) : gaps[chosen] === Infinity ? chosen : null;
}

$("#stage").addEventListener("touchstart", (event) => {
  if (jointAt(event.touches[0]) !== null) event.preventDefault();  // elsewhere, a finger scrolls
}, { passive: false });

$("#stage").onpointerdown = (event) => {
  const joint = jointAt(event);
  if (joint === null || busy || event.button) return;
  event.preventDefault();
  player.video?.pause();
  $("#stage").setPointerCapture(event.pointerId);
  $("#joint").selectedIndex = joint;
  held = { points: pointsNow(), joint, was: pointsNow()[joint], from: event, number: data.numbers[player.frame] };
  redraw();
};

$("#stage").onpointermove = (event) => {
  if (!held || !(held.moved ||= Math.hypot(event.clientX - held.from.clientX, event.clientY - held.from.clientY) > 3)) return;
  // It keeps its distance from a finger, which would hide it.
  const now = inPicture(event), from = inPicture(held.from);
  held.points[held.joint] = now.map((value, axis) => value - from[axis] + (held.was[axis] ?? from[axis]));
  redraw();
};

$("#stage").onpointerup = $("#stage").onpointercancel = async (event) => {
  if (!held) return;
  const { points, joint, was, number, moved } = held, to = points[joint].map((value) => value?.toFixed(1));
  held = null;
  const line = `move ${who} ${data.joints[joint]} frame ${number} to ${to.join(" ")}`;
  if (!(moved && event.type === "pointerup" && await send("add", line))) points[joint] = was;
  redraw();
};

/** Ask the server for an edit, and take from the page that it answers with. */
async function send(action, line = "") {
  if (busy) return false;
  busy = true;
  $("main").classList.add("busy");
  say("Working…");
  try {
    const answer = await fetch(action, { method: "POST", body: line }), text = await answer.text();
    if (!answer.ok) throw new Error(text);
    if (action === "finish") {
      say(text);
      $("#stage").inert = true;
      $("#editor").classList.add("finished");
      return true;
    }
    const page = new DOMParser().parseFromString(text, "text/html"), scrolled = $(".chosen .strip")?.scrollLeft;
    for (const part of all(".live")) part.replaceWith(page.getElementById(part.id));
    [data, picked] = [JSON.parse($("#data").textContent), null];
    load(who);
    $(".chosen .strip")?.scrollTo(scrolled ?? 0, 0);
    say({ add: `Saved: ${line}`, withdraw: "Taken back.", undo: "Undone." }[action]);
    return true;
  } catch (error) {
    say(error instanceof TypeError ? "The review has ended, so that was not saved. Run sepose review again." : error.message, "alert");
    return false;
  } finally {
    busy = false;
    $("main").classList.remove("busy");
  }
}

/** The line of a button, or else an error that says what it still needs. */
function lineOf(button) {
  const ends = [$("#from").value, $("#to").value], span = ends.some(Boolean) ? `frames ${ends.join("-")}` : "";
  const fields = { person: who, span, needed_span: span || undefined, other: $("#other").value, joint: $("#joint").value,
    event: $("#event").value, frame: data.numbers[player.frame], picked: picked ?? undefined };
  const needs = { person: "There is nobody to correct.", needed_span: "Give a span first.", picked: "Choose an event's ▼ or ▲ in the plot first." };
  return button.dataset.line.replace(/\{(\w+)\}/g, (_, field) => {
    if (fields[field] === undefined) throw new Error(needs[field]);
    return fields[field];
  }).trim();
}

addEventListener("click", async ({ target }) => {
  const mark = target.closest("[data-event]"), { line, withdraw } = target.dataset;
  if (mark) {
    for (const other of all("[data-event]")) other.classList.toggle("picked", other === mark);
    picked = `${mark.dataset.event} frame ${mark.dataset.frame}`;
    say(`Chosen: ${picked}. Delete it, or go to its true frame and move it there.`);
  }
  if (target.id.endsWith("-here")) $(`#${target.id.split("-")[0]}`).value = data.numbers[player.frame];
  if (["undo", "finish"].includes(target.id)) send(target.id);
  if (withdraw) send("withdraw", `${target.parentNode.value} ${withdraw}`);
  try {
    if (line && await send("add", lineOf(target))) $("#from").value = $("#to").value = "";
  } catch (error) {
    say(error.message, "alert");
  }
});
addEventListener("change", ({ target }) => {
  if (target.id === "person") picked = null;
  if (target.matches("#zoom, #joint")) redraw();
});
addEventListener("keydown", (event) => {
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && event.target.type !== "number" && $("#undo:enabled")) send("undo");
});
drawers.push(zoom, drawEverybody);
