// The laboratory of part I: an intensity to draw, its events, two estimates and their errors.
import { element, key, onArrows, onDrag, plusMinus, table } from "./controls.js";
import { clamp, range } from "./numerics.js";
import { DASHED, Plot } from "./plot.js";
import { SEED, listField, nameField, numberField } from "./settings.js";
import {
  GRID,
  KNOTS,
  PIECES,
  Pile,
  estimates,
  lemma1Variance,
  massOf,
  simulateEvents,
  squaredBias,
} from "./uniform-formulas.js";

const TALLEST = 4;
const KEY_STEP = 0.2; // of height, for an arrow key
const SHOWN_INTERVALS = 24;

const peak = (x, at) => Math.max(1 - ((x - at) / 0.15) ** 2, 0) ** 2;
// Each is sampled at the knots and scaled to a mass of 1.
const SHAPES = {
  "twin peaks": (x) => peak(x, 0.35) + peak(x, 0.65),
  hump: (x) => x * (1 - x),
  wave: (x) => 1 - Math.cos(10 * Math.PI * x),
  steps: (x) => (x < 0.19 || x > 0.81 ? 0 : x < 0.51 ? 1 : 3),
  flat: () => 1,
};

const FIELDS = {
  shape: nameField("intensity", [...Object.keys(SHAPES), "drawn"]),
  a: numberField("half-width a", 0.02, 0.3, { log: true }),
  h: numberField("bandwidth h", 0.02, 0.5, { log: true }),
  n: numberField("scale n", 10, 10_000, { log: true }),
  seed: SEED,
  drawing: listField([0, KNOTS.length], 0, TALLEST, `${KNOTS.length} heights`),
};

function heightsOf({ shape, drawing }) {
  if (shape === "drawn") return drawing.length ? drawing : KNOTS.map(() => 0);
  const heights = KNOTS.map(SHAPES[shape]);
  const mass = massOf(heights);
  return heights.map((height) => height / mass);
}

const POSITION = { low: 0, high: 1, ticks: [0, 0.2, 0.4, 0.6, 0.8, 1] };
const INTENSITY = { low: -1.3, high: 4.6, ticks: [-1, 0, 1, 2, 3, 4], label: "intensity" };
const BANDWIDTH = {
  low: 0.018,
  high: 0.55,
  ticks: [0.02, 0.05, 0.1, 0.2, 0.5],
  label: "bandwidth h",
  log: true,
};
const ERROR = { low: 5e-5, high: 12, ticks: [1e-4, 0.01, 1], label: "squared error", log: true };
const BANDWIDTHS = range(20, (i) => BANDWIDTH.low * (BANDWIDTH.high / BANDWIDTH.low) ** (i / 19));

const threeDigits = (value) => (value < 1e-5 ? value.toFixed(5) : String(+value.toPrecision(3)));

// Lets the reader draw on `plot` with a pointer, or with the arrow keys at a cursor.
function sketchOn(plot, bench) {
  const sketch = { cursor: PIECES / 2, used: false };
  const stroke = (from, to) => {
    const drawing = heightsOf(bench.settings).map((height, j) => {
      const crossed = (j - from.knot) * (j - to.knot) <= 0;
      const share = j === to.knot ? 1 : (j - from.knot) / (to.knot - from.knot);
      const drawn = crossed ? from.height + share * (to.height - from.height) : height;
      return Number(clamp(drawn, 0, TALLEST).toFixed(2));
    });
    sketch.used = true;
    bench.set({ shape: "drawn", drawing });
  };

  let last;
  onDrag(plot.node, (event, isFirst) => {
    const { x, y } = plot.valuesAt(event);
    const point = { knot: clamp(Math.round(x * PIECES), 0, PIECES), height: y };
    stroke(isFirst ? point : last, point);
    last = point;
  });

  onArrows(plot.node, (right, up, event) => {
    const height = heightsOf(bench.settings)[sketch.cursor] + KEY_STEP * up;
    sketch.cursor = clamp(sketch.cursor + right, 0, PIECES);
    const point = { knot: sketch.cursor, height };
    if (up || event.shiftKey) stroke(point, point);
    const reached = heightsOf(bench.settings)[sketch.cursor];
    bench.notice.textContent = `At ${KNOTS[sketch.cursor]} the intensity is ${reached.toFixed(2)}.`;
    bench.redraw();
  });

  plot.node.tabIndex = 0;
  plot.node.setAttribute("role", "application");
  for (const type of ["focus", "blur"]) plot.node.addEventListener(type, () => bench.redraw());
  return sketch;
}

function create(bench) {
  const curves = new Plot(
    "curves",
    "The true intensity and its estimates. Left and right arrows choose a position, up and down " +
      "change the intensity there, and Shift with left or right carries its height along.",
    { bottom: 2 },
  );
  const events = new Plot("events", "Some events with their intervals, and all the midpoints.", {
    top: 4,
  });
  const errors = new Plot("errors", "Lemma 1's variance and squared bias against the bandwidth.");
  const figures = table(
    ["measured", "Lemma 1"],
    [
      key("paper", "variance"),
      key("accent", "bias²"),
      "risk (the sum)",
      key("naive", "plain risk"),
    ],
  );
  const verdict = element("div", { class: "lab-verdict" });
  const sketch = sketchOn(curves, bench);

  let settings, heights, mass, theory, sample, piles, measured, hadEvents;
  let biasCurve = { heights: null };
  // What was measured at other bandwidths stays in view until something else changes.
  let trail = { of: null };

  function restart(given) {
    settings = given;
    const { a, n, h } = settings;
    heights = heightsOf(settings);
    mass = massOf(heights);
    theory = { variance: lemma1Variance(mass, a, n, h), bias: squaredBias(heights, h) };
    hadEvents = false;
    piles = { paper: new Pile(heights), plain: new Pile(heights) };
    if (biasCurve.heights !== String(heights)) {
      const values = BANDWIDTHS.map((bandwidth) => squaredBias(heights, bandwidth));
      biasCurve = { heights: String(heights), values };
    }
    const model = String([heights, a, n]);
    if (trail.of !== model) trail = { of: model, marks: new Map() };
  }

  function add({ a, n, h, seed }) {
    sample = simulateEvents(heights, a, n, seed);
    hadEvents ||= sample.y.length > 0;
    const { paper, plain } = estimates(sample.y, a, n, h);
    piles.paper.add(paper);
    piles.plain.add(plain);
    measured = piles.paper.measure();
    // Fewer samples, met while dragging the slider, would litter the panel.
    if (piles.paper.curves.length >= 20) trail.marks.set(h, measured);
  }

  function drawCurves(colours) {
    const piled = piles.paper.curves.length > 1;
    curves.begin(colours, POSITION, INTENSITY);
    if (piled) curves.layer(GRID, piles.paper.curves, "paper", { most: 150, alpha: 0.05 });
    curves.line(GRID, piles.plain.curves.at(-1), "naive", { width: 2 });
    curves.line(GRID, piles.paper.curves.at(-1), "paper", { width: piled ? 1 : 1.75 });
    curves.line(KNOTS, heights, "truth", { width: 2 });
    if (piled) curves.line(GRID, piles.paper.average, "accent", { width: 2.5, dash: [7, 3] });
    if (!sketch.used) curves.text("Draw here to change the intensity", 0.01, 4.3, "truth", "left");
    if (curves.node.matches(":focus-visible")) {
      curves.upright(KNOTS[sketch.cursor], "truth", { width: 1, dash: DASHED });
      curves.dot(KNOTS[sketch.cursor], heights[sketch.cursor], "truth", { size: 5 });
    }
  }

  function drawEvents(colours) {
    const { a } = settings;
    const rows = { low: -6, high: SHOWN_INTERVALS + 0.5, ticks: [], label: "events" };
    const label = `position (events: ${sample.y.length.toLocaleString("en")})`;
    events.begin(colours, { ...POSITION, label }, rows);
    const shown = sample.x.slice(0, SHOWN_INTERVALS).map((x, i) => ({ x, y: sample.y[i] }));
    shown.sort((p, q) => p.x - q.x);
    shown.forEach(({ y }, row) => events.line([y - a, y + a], [row, row], "data", { width: 1 }));
    shown.forEach(({ x }, row) => events.dot(x, row, "truth", { size: 1.7 }));
    const foot = sample.y.map(() => -4);
    const alpha = clamp((0.3 * (events.right - events.left)) / sample.y.length, 0.01, 0.8);
    events.specks(sample.y, foot, "truth", { width: 1, height: 9, alpha });
  }

  function drawErrors(colours) {
    const { a, n, h } = settings;
    const formula = (bandwidths, style) => {
      const variances = bandwidths.map((bandwidth) => lemma1Variance(mass, a, n, bandwidth));
      errors.line(bandwidths, variances, "paper", style);
    };
    errors.begin(colours, BANDWIDTH, ERROR);
    errors.block([BANDWIDTH.low, a], [ERROR.low, ERROR.high], "data", 0.14);
    if (a > 0.03) errors.text("h ≤ a", a * 0.95, 6, "truth", "right");
    formula([BANDWIDTH.low, a], {});
    formula([a, BANDWIDTH.high], { dash: DASHED });
    errors.line(BANDWIDTHS, biasCurve.values, "accent");
    errors.upright(h, "truth", { width: 1, alpha: 0.5 });
    const mark = (bandwidth, { variance, bias }, size) => {
      errors.dot(bandwidth, variance.value, "paper", { size });
      errors.dot(bandwidth, bias.value, "accent", { size });
    };
    trail.marks.forEach((earlier, bandwidth) => mark(bandwidth, earlier, 2.5));
    if (measured) mark(h, measured, 4.5);
  }

  function conclusion() {
    const holds = settings.h <= settings.a;
    if (mass === 0) return "The intensity is zero, so there are no events. Draw one.";
    if (!hadEvents) return "No event has come yet. Raise n, or draw a higher intensity.";
    const condition = holds ? "h ≤ a, as Lemma 1 requires." : "h > a, past Lemma 1's condition.";
    if (!measured) return `${condition} Press Play to measure.`;
    const { value, error } = measured.variance;
    const ratio = plusMinus({ value: value / theory.variance, error: error / theory.variance });
    return `The variance is ${ratio} times Lemma 1's, with h ${holds ? "≤" : ">"} a.`;
  }

  function draw(colours) {
    drawCurves(colours);
    drawEvents(colours);
    drawErrors(colours);
    const found = (name) => (measured ? plusMinus(measured[name]) : "–");
    const bracketed = (value) =>
      settings.h <= settings.a ? threeDigits(value) : `(${threeDigits(value)})`;
    figures.fill([
      [found("variance"), bracketed(theory.variance)],
      [found("bias"), threeDigits(theory.bias)],
      [found("risk"), bracketed(theory.variance + theory.bias)],
      [measured ? plusMinus(piles.plain.risk) : "–", ""],
    ]);
    verdict.textContent = conclusion();
  }

  const results = () => ({
    heights,
    sample,
    grid: GRID,
    paper: piles.paper.curves.at(-1),
    plain: piles.plain.curves.at(-1),
    average: piles.paper.average,
    theory,
    measured,
  });

  const nodes = [
    element(
      "div",
      { class: "lab-legend" },
      key("truth", "truth"),
      key("paper", "paper's estimate"),
      key("accent lab-dashed", "its average"),
      key("naive", "plain estimate"),
    ),
    curves.node,
    events.node,
    element("div", { class: "lab-pair" }, errors.node, element("div", {}, figures.node, verdict)),
  ];
  return { controls: ["shape", "n", "a", "h"], nodes, restart, add, draw, results };
}

export const laboratory = { fields: FIELDS, create };
