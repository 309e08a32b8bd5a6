// An item as an element, for the participant's page and the owner's preview.
"use strict";

const KEPT_BYTES = 200e6; // of files kept in memory, since a private window's cache is too small for photos
const PRELOAD_MS = 2500;
const RETRY_MS = 3000;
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

// `frame` holds the content, and `element` is what goes on the page: the frame, and any control beside it.
// `isBroken` is true, and `broken` resolves, once it is clear that this browser cannot show it. That may be
// while it loads, or not until it is played.
class Stimulus {
  isBroken = false;
  media = null; // its audio or video element
  size = null; // of its picture, in pixels
  #file = null;
  #break;

  // `label` names it, as in "option 2". `tag` is the frame's element name; but a sound's or a video's frame is always
  // a button, which plays it, and a page's never is.
  constructor(item, { label, tag, asPage }) {
    const plays = item.kind === "audio" || item.kind === "video";
    const isPicture = item.kind === "image" || item.kind === "pdf";
    Object.assign(this, { item, label, plays, isPicture, isPage: asPage && !plays });
    if (this.isPage) this.frame = html("div", { class: "page", tabindex: 0, role: "group", "aria-label": label });
    else this.frame = html(plays ? "button" : tag);
    this.frame.classList.add("stimulus", item.kind);
    this.element = plays ? html("div", { class: "player" }, this.frame) : this.frame;
    this.broken = new Promise((resolve) => {
      this.#break = () => { this.isBroken = true; resolve(); };
    });
  }

  async load(download) {
    const { kind, name, url } = this.item;
    if (kind === "text") this.frame.append(this.#text());
    else if (kind === "colour") this.frame.appendChild(html("span", { class: "swatch" })).style.background = name;
    else await this.#loadFile(url, download).catch(this.#break);
    return this;
  }

  #text() {
    const { text, html: markdown } = this.item;
    if (!markdown) return write(html("span"), text);
    // The server's renderer has escaped all that the item's author wrote.
    return Object.assign(html("div", { dir: direction(text) }), { innerHTML: markdown });
  }

  async #loadFile(url, download) {
    this.#file = URL.createObjectURL(await fileAt(url, download));
    await Promise.race([this.plays ? this.#loadPlayer() : this.#loadPicture(), this.broken]);
  }

  // New elements for its picture, or for each page of a PDF. Later pages load as they are scrolled to.
  pictures() {
    const { kind, url, pages } = this.item;
    if (kind === "image") return [html("img", { src: this.#file, alt: this.label, draggable: "false" })];
    const tryAgain = ({ target }) => sleep(RETRY_MS).then(() => target.isConnected && target.setAttribute("src", target.src));
    return Array.from({ length: pages ?? 1 }, (_, at) => html("img", {
      class: "sheet", loading: at > 0 && "lazy", src: at ? `${url}&page=${at + 1}` : this.#file, alt: `Page ${at + 1} of ${pages}`, onerror: tryAgain,
    }));
  }

  async #loadPicture() {
    const pictures = this.pictures();
    const first = fill(pictures[0], { onerror: this.#break }, []);
    this.frame.append(...pictures);
    await once(first, "load");
    if (first.naturalWidth && first.naturalHeight) this.size = { width: first.naturalWidth, height: first.naturalHeight };
  }

  async #loadPlayer() {
    const media = html(this.item.kind, { src: this.#file, preload: "auto", playsinline: "", onerror: this.#break });
    const label = html("span", { class: "play" }, "Play");
    const restart = html("button", { class: "restart", "aria-label": `Play ${this.label} from the start`, title: "From the start", hidden: "" }, "↺");
    // Without the codec of its picture, a video plays on as a sound, and raises no error.
    const checkPicture = () => media.videoWidth === 0 && this.#break();
    const showState = () => {
      label.textContent = media.paused ? "Play" : "Pause";
      this.frame.classList.toggle("playing", !media.paused);
      restart.hidden = media.ended;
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
    this.element.append(fill(restart, { onclick: () => this.#restart() }, []));
    if (!preloads) return;
    await Promise.race([once(media, "loadeddata"), this.broken, sleep(PRELOAD_MS)]);
    preloads = this.isBroken || media.readyState >= media.HAVE_CURRENT_DATA;
    if (media.videoWidth) this.size = { width: media.videoWidth, height: media.videoHeight };
  }

  #restart() {
    this.media.currentTime = 0;
    if (this.media.paused) this.#toggle();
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
