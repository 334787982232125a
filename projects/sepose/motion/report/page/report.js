let data = JSON.parse($("#data").textContent), who, person, section;
const ticked = new Map();  // the angles that the reader has turned on or off
let span = getComputedStyle($("main")).getPropertyValue("--span").trim();
const drawers = [showReadings, movePlayhead, markPerson];
const player = new Player(data, redraw);

function redraw() {
  const place = player.frame - (person?.first ?? Infinity);
  $("#drawing")?.replaceChildren();
  for (const draw of drawers) draw(place >= 0 && place < person.length ? place : null);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS($("#drawing").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return $("#drawing").appendChild(made);
}

function showReadings(place) {
  const lines = [[element("b", {}, `${data.seconds[player.frame].toFixed(2)} s, frame ${data.numbers[player.frame]}`)]];
  if (person && place === null) {
    const link = element("a", { href: "#" }, "Go to them");
    link.dataset.frame = data.numbers[person.start];
    lines.push(["This person is not in view. ", link]);
  }
  for (const { value: angle } of place === null ? [] : all(".choices :checked[type]", section)) {
    const readings = Object.entries(person.angles[angle]).map(([side, degrees]) => {
      const value = degrees[place] === null ? "·" : `${degrees[place]}°`.replace("-", "−");
      return element("span", { className: side }, ` ${side} ${value}`);
    });
    lines.push([element("span", {}, data.labels[angle]), ...readings]);
  }
  $("#now").replaceChildren(...lines.map((parts) => element("div", {}, ...parts)));
}

function movePlayhead() {
  const timeline = section && $(".timeline", section);
  if (!timeline) return;
  const { start, end } = timeline.dataset, strip = $(".strip", timeline), playhead = $(".playhead", timeline);
  const share = (data.seconds[player.frame] - start) / (end - start);
  playhead.hidden = share < -1e-3 || share > 1 + 1e-3;
  playhead.style.left = `${100 * clamp(share, 0, 1)}%`;
  const x = playhead.offsetLeft - strip.scrollLeft;
  if (!playhead.hidden && (x < 0 || x > strip.clientWidth - 2)) strip.scrollLeft += x - strip.clientWidth / 8;
}

function markPerson(place) {
  const [left, top, right, bottom] = person?.boxes?.[place] ?? [null];
  if (left === null || !$("#drawing") || !$("#person")) return;
  const margin = (bottom - top) / 12;
  shape("rect", { class: "chosen-box", x: left - margin, y: top - margin, width: right - left + 2 * margin, height: bottom - top + 2 * margin });
}

/** Show a person, or the main one if there is no such person, and stay at the same frame. */
function load(wanted) {
  who = Object.hasOwn(data.people, wanted) ? wanted : $("section.person")?.dataset.person;
  [person, section] = [data.people[who], $(`section[data-person="${who}"]`)];
  for (const part of all(".person")) part.classList.toggle("chosen", part.dataset.person === who);
  if ($("#person")) {
    $("#person").value = who;
    history.replaceState(null, "", `#${who}`);
  }
  $("main").style.setProperty("--span", span);
  for (const choice of all(".span")) choice.value = span;
  for (const box of section ? all(".choices input", section) : []) {
    box.checked = ticked.get(box.value) ?? box.defaultChecked;
    for (const part of all(`[data-angle="${box.value}"]`, section)) part.toggleAttribute("hidden", !box.checked);
  }
  redraw();
}

function frameUnder(event) {
  const { start, end } = $(".timeline", section).dataset, box = $(".panels", section).getBoundingClientRect();
  const frame = nearest(data.seconds, +start + ((event.clientX - box.left) / box.width) * (end - start));
  if (!event.target.dataset.strikes) return frame;
  const strikes = all(`[data-event="${event.target.dataset.strikes} strike"]`, section).map((mark) => nearest(data.numbers, +mark.dataset.frame));
  return strikes[nearest(strikes, frame)];
}

addEventListener("change", ({ target }) => {
  if (target.matches(".choices input")) ticked.set(target.value, target.checked);
  if (target.matches(".span")) span = target.value;
  if (target.matches("#person, .choices *")) load(target.id === "person" ? target.value : who);
});
// A click, and not a touch, so that scrolling past a plot leaves the video alone.
addEventListener("click", (event) => {
  const link = event.target.closest("[data-frame]"), plotted = event.target.closest(".panels");
  if (link || event.target.closest("[data-notes]")) event.preventDefault();
  if (link) player.seek(nearest(data.numbers, +link.dataset.frame));
  else if (plotted) player.seek(frameUnder(event));
  else if (event.target.closest("[data-notes]")) $(`#trust-${who}`).scrollIntoView();
  else if (event.target.closest(".stage") && !$("#editor")) player.toggle();
  if (link && !plotted) $(".films").scrollIntoView({ block: "nearest" });
});
addEventListener("hashchange", () => load(location.hash.slice(1)));
addEventListener("resize", redraw);
