// What both laboratories stand on: settings, buttons, the clock that brings samples, and two hosts.
//
// A laboratory is {fields, create}. `create(bench)` returns an experiment:
//   controls           the names of the settings that get a slider or a menu
//   nodes              what to show under the buttons
//   restart(settings)  forget the samples so far
//   add(settings)      draw the sample that settings.seed numbers, and fit it
//   draw(colours)      show it all
//   results()          the numbers behind the picture
import { button, control, element } from "./controls.js";
import { SEED, addressSettings, readSettings, writeAddress } from "./settings.js";

const MOST_SAMPLES = 1000;
const FIRST_PAUSE = 500; // ms. Samples come slowly at first, to be seen one by one.
const TELLING_GAP = 400; // ms between two messages to the host; browsers ration new addresses
const ROLES = ["truth", "data", "paper", "naive", "accent"];

class Bench {
  #controls = new Map();
  #frame = null;
  #lastSample = 0;
  #telling = null;
  #stale = true;
  #playing = false;

  // `save` receives the settings soon after each change.
  constructor(host, { fields, create }, { defaults, questions, save, tools = [] }) {
    this.fields = fields;
    this.save = save;
    this.settings = { ...defaults };
    this.samples = 0;
    this.notice = element("p", { class: "lab-notice", role: "status" });
    this.counter = element("span", { class: "lab-counter" });
    this.playButton = button("Play", () => this.play(!this.#playing), { class: "lab-play" });
    this.experiment = create(this);

    const setUp = (settings, i) =>
      button(i + 1, () => this.startFrom({ ...defaults, ...settings }), {
        "aria-label": `Set up question ${i + 1}`,
      });
    const toolbar = element(
      "div",
      { class: "lab-toolbar" },
      element(
        "div",
        {},
        this.playButton,
        button("New sample", () => this.step()),
        button("Reset", () => this.startFrom(defaults)),
        this.counter,
      ),
      element("div", {}, "Question", ...questions.map(setUp), ...tools),
      this.notice,
    );
    const controls = this.experiment.controls.map((name) => this.#control(name));
    // The second attribute keeps JupyterLab's shortcuts off our keys.
    this.root = element("div", { class: "laboratory", "data-lm-suppress-shortcuts": "true" });
    this.root.append(element("div", { class: "lab-controls" }, ...controls), toolbar);
    this.root.append(...this.experiment.nodes);
    for (const type of ["pointerdown", "keydown"]) {
      this.root.addEventListener(type, () => (this.notice.textContent = ""), true);
    }
    this.root.bench = this; // for the console, the tests and the benchmark
    host.replaceChildren(this.root);

    const resizes = new ResizeObserver(() => this.redraw());
    const themes = new MutationObserver(() => this.redraw());
    resizes.observe(this.root);
    themes.observe(document.documentElement, { attributes: true });
    themes.observe(document.body, { attributes: true });
    this.close = () => {
      resizes.disconnect();
      themes.disconnect();
      this.play(false);
    };
  }

  #control(name) {
    const made = control(this.fields[name], (text) => this.set({ [name]: text }));
    this.#controls.set(name, made);
    return made.node;
  }

  // Every change comes through here, from a control, the address or Python.
  set(given) {
    const { settings, complaints } = readSettings(this.fields, given);
    const isNew = (name) => String(settings[name]) !== String(this.settings[name]);
    const changed = Object.keys(settings).some(isNew);
    Object.assign(this.settings, settings);
    for (const [name, { show }] of this.#controls) show(this.settings[name]);
    this.notice.textContent = complaints.join(" ");
    if (!changed) return;
    this.#stale = true;
    this.#tellHost();
    this.redraw();
  }

  startFrom(settings) {
    this.play(false);
    this.#stale = true;
    this.set(settings);
  }

  play(playing) {
    this.#playing = playing;
    this.playButton.textContent = playing ? "Pause" : "Play";
    if (playing && this.samples === MOST_SAMPLES) this.#stale = true;
    this.redraw();
  }

  step() {
    if (this.samples === MOST_SAMPLES) this.#stale = true;
    else this.#refresh();
    this.settings.seed = (this.settings.seed + 1) % (SEED.max + 1);
    if (this.#stale) this.#refresh();
    else this.#add();
    this.#tellHost();
    this.redraw();
  }

  // Asks for one frame, however many changes come before it.
  redraw() {
    this.#frame ??= requestAnimationFrame((now) => {
      const due = now - this.#lastSample >= FIRST_PAUSE / this.samples;
      if (this.#playing && due && !this.#stale) {
        this.#lastSample = now;
        this.step();
        if (this.samples === MOST_SAMPLES) this.play(false);
      }
      this.#frame = null;
      this.draw();
      if (this.#playing) this.redraw();
    });
  }

  draw() {
    this.#refresh();
    this.counter.textContent = `${this.samples} sample${this.samples === 1 ? "" : "s"}`;
    if (this.root.clientWidth > 0) this.experiment.draw(this.#colours());
  }

  #refresh() {
    if (!this.#stale) return;
    this.#stale = false;
    this.samples = 0;
    this.experiment.restart({ ...this.settings });
    this.#add();
  }

  #add() {
    this.experiment.add(this.settings);
    this.samples += 1;
  }

  #tellHost() {
    this.#telling ??= setTimeout(() => {
      this.#telling = null;
      this.save(this.settings);
    }, TELLING_GAP);
  }

  // Hosts mark a dark theme each in their own way, but all of them then write in a light colour.
  #colours() {
    const style = getComputedStyle(this.root);
    const green = Number(style.color.match(/[\d.]+/g)[1]);
    this.root.classList.toggle("lab-dark", green > 127);
    return Object.fromEntries(ROLES.map((role) => [role, style.getPropertyValue(`--${role}`)]));
  }
}

// In the book, the settings live in the address.
export function showInPage(laboratory, host, { defaults, questions }) {
  const share = async () => {
    writeAddress(bench.settings);
    try {
      await navigator.clipboard.writeText(location.href);
      bench.notice.textContent = "Copied a link to these settings and this sample.";
    } catch {
      bench.notice.textContent = "The browser would not copy. The link is in its address bar.";
    }
  };
  const tools = [button("Copy link", share)];
  const bench = new Bench(host, laboratory, { defaults, questions, save: writeAddress, tools });
  bench.startFrom(addressSettings());
}

// In Jupyter they live in the widget's `settings`, which Python can read and set.
export function showInJupyter(laboratory, { model, el }) {
  let saved;
  const save = (settings) => {
    saved = { ...settings };
    model.set("settings", saved);
    model.save_changes();
  };
  const options = { defaults: model.get("defaults"), questions: model.get("questions"), save };
  const bench = new Bench(el, laboratory, options);
  bench.startFrom(model.get("settings"));
  model.on("change:settings", () => {
    if (model.get("settings") !== saved) bench.set(model.get("settings"));
  });
  return bench.close;
}
