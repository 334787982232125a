const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** The place in increasing `values` that is closest to `wanted`. */
function nearest(values, wanted) {
  let low = 0, high = values.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (wanted > (values[middle] + values[middle + 1]) / 2) low = middle + 1; else high = middle;
  }
  return low;
}

/** A time well inside a frame. At its very start, a browser may still show the one before. */
function inside(played, frame) {
  const next = played[frame + 1] ?? 2 * played[frame] - (played[frame - 1] ?? -0.02);
  return played[frame] + (next - played[frame]) / 3;
}

/** Plays the film, and keeps the earlier one in step. It tells `onFrame` which frame is on show. */
class Player {
  frame = 0;
  video = $("video#film");
  earlier = $("video#earlier");

  constructor({ played, earlier }, onFrame) {
    Object.assign(this, { played, partners: earlier, onFrame });
    $("#scrub").oninput = (event) => this.seek(+event.target.value);
    $("#back").onclick = () => this.step(-1);
    $("#forward").onclick = () => this.step(1);
    addEventListener("keydown", (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      // With another key held, an arrow is the browser's Back or Forward.
      if (!by || event.altKey || event.ctrlKey || event.metaKey || event.target.type === "number") return;
      event.preventDefault();
      this.step(by);
    });
    this.watch(this.earlier, () => {
      this.earlier.parentNode.hidden = true;
      this.earlier = null;
    });
    this.watch(this.video, () => {
      $("#no-film").hidden = false;
      ($("#editor") ? this.video : $("#stage")).hidden = true;
      this.doWithoutVideo();
    });
    if (this.video) this.control(this.video); else this.doWithoutVideo();
  }

  watch(video, onError) {
    if (!video) return;
    Object.assign(video, { controls: false, onerror: onError });
    if (video.error) onError();
  }

  doWithoutVideo() {
    this.video = null;
    for (const control of all(".filmed")) control.hidden = true;
  }

  control(video) {
    // The video's own clock runs up to a frame away from its picture.
    const onPicture = (_, { mediaTime }) => {
      if (!video.paused && !video.seeking) this.show(nearest(this.played, mediaTime));
      video.requestVideoFrameCallback(onPicture);
    };
    if (video.requestVideoFrameCallback) video.requestVideoFrameCallback(onPicture);
    else video.ontimeupdate = () => video.paused || this.show(nearest(this.played, video.currentTime));
    video.onplay = () => { $("#play").textContent = "Pause"; };
    video.onpause = () => {
      $("#play").textContent = "Play";
      this.seek(video.ended ? Infinity : this.frame);  // since it may have stopped on another
    };
    $("#play").onclick = () => this.toggle();
    $("#rate").onchange = (event) => { video.playbackRate = +event.target.value; };
    $("#enlarge").hidden = !document.fullscreenEnabled;
    $("#enlarge").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : $("#player").requestFullscreen());
  }

  toggle() {
    if (!this.video?.paused) return this.video?.pause();
    if (this.frame === this.played.length - 1) this.seek(0);
    this.video.play().catch(() => {});  // it is refused if Pause comes first
  }

  step(by) {
    this.video?.pause();
    this.seek(this.frame + by);
  }

  seek(frame) {
    frame = clamp(frame, 0, this.played.length - 1);
    if (this.video) this.video.currentTime = inside(this.played, frame);
    this.show(frame);
  }

  show(frame) {
    $("#scrub").value = this.frame = frame;
    if (this.earlier) this.keepInStep();
    this.onFrame();
  }

  keepInStep() {
    const { earlier, video, frame } = this, { played, partners, first } = this.partners;
    const timeAt = (at) => inside(played, partners[clamp(at - first, 0, partners.length - 1)]);
    if (!video || video.paused) {
      earlier.pause();
      earlier.currentTime = timeAt(frame);
      return;
    }
    // Seeking at every frame would stutter, so it is steered to be there a little later.
    const later = Math.min(frame + 6, this.played.length - 1);
    const seconds = this.played[later] - this.played[frame];
    if (Math.abs(timeAt(frame) - earlier.currentTime) > 0.25 && !earlier.seeking) earlier.currentTime = timeAt(frame);
    const ahead = timeAt(later) - earlier.currentTime;
    if (ahead > 0 && seconds > 0) earlier.playbackRate = video.playbackRate * clamp(ahead / seconds, 0.3, 3);
    if (timeAt(later) === timeAt(frame) && ahead <= 0) earlier.pause();
    else if (earlier.paused && !earlier.ended) earlier.play().catch(() => {});
  }
}
