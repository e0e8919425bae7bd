// The timeline: one lane for each table of each worker, and one bar for each task wake.

const ROLE_KINDS = ["table", "deck", "dealer", "player"];
const LANE_HEIGHT = 20, AXIS_HEIGHT = 20, LABEL_WIDTH = 112;
const ZOOM_FACTOR = 3, MIN_SPAN_MICROSECONDS = 50, INITIAL_WAKE_COUNT = 300;

// Groups the messages that one task sent at one time, in time order.
function collectWakes() {
  const wakes = new Map();
  for (const step of steps) {
    if (step.time === undefined) continue;
    const key = `${step.worker} ${step.table} ${step.sender} ${step.time}`;
    if (!wakes.has(key)) wakes.set(key, { step, messageCount: 0, kind: getRoleClass(step.sender) });
    wakes.get(key).messageCount++;
  }
  return [...wakes.values()].sort((a, b) => a.step.time - b.step.time);
}

// A worker may be idle between wakes, so a wake lasts at most twice the median per message.
function estimateDurations(wakes) {
  const previousWakes = new Map(), costs = [];
  for (const wake of wakes) {
    const previous = previousWakes.get(wake.step.worker);
    if (previous) {
      previous.gap = wake.step.time - previous.step.time;
      costs.push(previous.gap / previous.messageCount);
    }
    previousWakes.set(wake.step.worker, wake);
  }
  const medianCost = costs.sort((a, b) => a - b)[costs.length >> 1] ?? 1;
  for (const wake of wakes) {
    wake.duration = Math.min(wake.gap ?? Infinity, 2 * medianCost * wake.messageCount);
  }
}

const formatLane = (step) => `worker ${step.worker}, table ${step.table}`;

class Timeline {
  constructor(onSelect) {
    this.canvas = getElement("canvas");
    this.wakes = collectWakes();
    estimateDurations(this.wakes);
    const names = [...new Set(this.wakes.map(({ step }) => formatLane(step)))];
    this.lanes = names.sort(new Intl.Collator("en", { numeric: true }).compare);
    const laneIndices = new Map(this.lanes.map((name, index) => [name, index]));
    for (const wake of this.wakes) wake.lane = laneIndices.get(formatLane(wake.step));
    this.start = this.origin = this.wakes[0].step.time;
    const measureSpan = (wake) =>
      Math.max(MIN_SPAN_MICROSECONDS, 1.02 * (wake.step.time + wake.duration - this.origin));
    this.maxSpan = measureSpan(this.wakes.at(-1));
    this.span = measureSpan(this.wakes.slice(0, INITIAL_WAKE_COUNT * this.lanes.length).at(-1));

    getElement("legend").append(...ROLE_KINDS.map((kind) => createElement("b", kind, `■ ${kind}`)));
    this.canvas.setAttribute("aria-label",
      `${formatNumber(this.wakes.length)} task wakes at ${this.lanes.length} tables`);
    this.canvas.onclick = (event) => {
      const wake = this.findWake(event.offsetX, event.offsetY);
      if (wake) onSelect(wake.step);
    };
    getElement("zoom-in").onclick = () => this.zoom(1 / ZOOM_FACTOR);
    getElement("zoom-out").onclick = () => this.zoom(ZOOM_FACTOR);
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  showStep(step) {
    this.time = step?.time;
    if (this.time < this.start || this.time > this.start + this.span) this.zoom(1);
    else this.draw();
  }

  zoom(factor) {
    this.span = Math.min(this.maxSpan, Math.max(MIN_SPAN_MICROSECONDS, this.span * factor));
    const start = Math.max(this.origin, (this.time ?? this.start) - this.span / 2);
    this.start = Math.min(start, this.origin + this.maxSpan - this.span);
    this.draw();
  }

  getX(time) {
    return LABEL_WIDTH + (time - this.start) * (this.width - LABEL_WIDTH) / this.span;
  }

  findWake(x, y) {
    const lane = Math.floor((y - AXIS_HEIGHT) / LANE_HEIGHT);
    const getDistance = ({ step, duration }) =>
      Math.max(this.getX(step.time) - x, x - this.getX(step.time + duration));
    return this.wakes.filter((wake) => wake.lane === lane).reduce(
      (best, wake) => (best && getDistance(best) <= getDistance(wake) ? best : wake), null);
  }

  draw() {
    const { canvas } = this, height = AXIS_HEIGHT + LANE_HEIGHT * this.lanes.length;
    const width = this.width = canvas.clientWidth;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext("2d"), style = getComputedStyle(canvas);
    const colors = Object.fromEntries([...ROLE_KINDS, "muted", "text"].map(
      (name) => [name, style.getPropertyValue(`--${name}`)]));
    context.scale(devicePixelRatio, devicePixelRatio);

    const lastPixels = [];
    for (const { step, duration, lane, kind } of this.wakes) {
      const left = Math.max(LABEL_WIDTH, this.getX(step.time)), right = this.getX(step.time + duration);
      if (left > width) break;
      if (right < LABEL_WIDTH || Math.floor(right) === lastPixels[lane]) continue;
      lastPixels[lane] = Math.floor(right);
      context.fillStyle = colors[kind] ?? colors.muted;
      context.fillRect(left, AXIS_HEIGHT + lane * LANE_HEIGHT + 2, Math.max(1, right - left), LANE_HEIGHT - 4);
    }
    context.fillStyle = colors.text;
    if (this.time !== undefined) context.fillRect(this.getX(this.time) - 1, AXIS_HEIGHT - 4, 2, height);
    context.fillStyle = colors.muted;
    context.font = "11px system-ui, sans-serif";
    this.lanes.forEach((name, lane) =>
      context.fillText(name, 0, AXIS_HEIGHT + lane * LANE_HEIGHT + 14, LABEL_WIDTH - 6));
    const formatTime = (time) => `${(time / 1000).toFixed(2)} ms`;
    context.fillText(formatTime(this.start), LABEL_WIDTH, 11);
    context.textAlign = "right";
    context.fillText(formatTime(this.start + this.span), width, 11);
  }
}
