// An item as an element, for the participant's page and the owner's preview.
"use strict";

const KEPT_BYTES = 200e6; // of files kept in memory, since a private window's cache is too small for photos
const PRELOAD_MS = 2500;
const keptFiles = new Map(); // by address, least recently used first
let preloads = true; // phones read a sound or a video only once it is played

// Sets a node's text, with each line in its own writing direction.
function write(node, text) {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  node.dir = direction(text);
  node.replaceChildren(...lines.map((line) => html("span", { class: "line", dir: direction(line) }, line)));
  return node;
}

async function fileAt(url, download) {
  const file = keptFiles.get(url) ?? (await download(url));
  keptFiles.delete(url);
  keptFiles.set(url, file);
  let bytes = [...keptFiles.values()].reduce((sum, { size }) => sum + size, 0);
  for (const [oldest, { size }] of keptFiles) {
    if (bytes <= KEPT_BYTES) break;
    keptFiles.delete(oldest);
    bytes -= size;
  }
  return file;
}

// `frame` holds the content. `isBroken` is true, and `broken` resolves, once it is clear that this browser
// cannot show it. That may be while it loads, or not until it is played.
class Stimulus {
  isBroken = false;
  media = null; // its audio or video element
  #file = null;
  #break;

  constructor(item) {
    this.item = item;
    this.plays = item.kind === "audio" || item.kind === "video";
    this.broken = new Promise((resolve) => {
      this.#break = () => { this.isBroken = true; resolve(); };
    });
  }

  // `tag` is the frame's element name. The frame of a sound or a video is always a button, which plays it.
  async load(tag, download) {
    const { kind, name, text, url } = this.item;
    this.frame = html(this.plays ? "button" : tag, { class: `stimulus ${kind}` });
    if (kind === "text") this.frame.append(write(html("span"), text));
    else if (kind === "colour") this.frame.appendChild(html("span", { class: "swatch" })).style.background = name;
    else await this.#loadFile(url, download).catch(this.#break);
    return this;
  }

  async #loadFile(url, download) {
    this.#file = URL.createObjectURL(await fileAt(url, download));
    await Promise.race([this.plays ? this.#loadPlayer() : this.#loadPicture(), this.broken]);
  }

  #loadPicture() {
    const picture = html("img", { src: this.#file, alt: "", draggable: "false", onerror: this.#break });
    return once(this.frame.appendChild(picture), "load");
  }

  async #loadPlayer() {
    const media = html(this.item.kind, { src: this.#file, preload: "auto", playsinline: "", onerror: this.#break });
    const label = html("span", { class: "play" }, "Play");
    // Without the codec of its picture, a video plays on as a sound, and raises no error.
    const checkPicture = () => media.videoWidth === 0 && this.#break();
    const showState = () => {
      label.textContent = media.paused ? "Play" : "Pause";
      this.frame.classList.toggle("playing", !media.paused);
    };
    fill(media, {
      onloadeddata: checkPicture,
      ontimeupdate: () => media.currentTime > 0 && checkPicture(),
      onplay: () => {
        showState();
        for (const other of document.querySelectorAll("audio, video")) if (other !== media) other.pause();
      },
      onpause: showState,
    }, []);
    this.media = media;
    fill(this.frame, { onclick: (event) => event.detail < 2 && this.#toggle() }, [media, label]);
    if (!preloads) return;
    await Promise.race([once(media, "loadeddata"), this.broken, sleep(PRELOAD_MS)]);
    preloads = this.isBroken || media.readyState >= media.HAVE_CURRENT_DATA;
  }

  #toggle() {
    if (!this.media.paused) return this.media.pause();
    return this.media.play().catch((error) => error.name === "NotSupportedError" && this.#break());
  }

  // Resolves once it has played for so long, or to its end.
  played(seconds) {
    return new Promise((resolve) => {
      if (!this.media || !seconds) resolve();
      else fill(this.media, { ontimeupdate: () => this.media.currentTime >= seconds && resolve(), onended: resolve }, []);
    });
  }

  release() {
    this.media?.pause();
    this.media?.removeAttribute("src");
    this.media?.load(); // which frees its decoder; browsers have few
    if (this.#file) URL.revokeObjectURL(this.#file);
  }
}
