"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const shortPath = (path) => (path.startsWith(data.prefix) ? path.slice(data.prefix.length) : path);

// Times are in seconds from here on.
const steps = data.steps.map(([start, time, lane, source, tool, archs, cpu, peak, output, waited, outcome]) => ({
  start: start / 1e3,
  time: time / 1e3,
  lane,
  source: shortPath(data.words[source]),
  tool: data.words[tool],
  archs: archs.map((index) => data.words[index]),
  cpu: cpu / 1e6,
  peak,
  output,
  waited: waited / 1e3,
  outcome,
  isShown: true,
}));

// Units and colours

function duration(seconds) {
  if (seconds < 1000) return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
  return seconds < 60000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
const memorySize = (bytes) => (bytes < 10 * 2 ** 30 ? `${Math.ceil(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`);
const fileSize = (bytes) => (bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
const share = (seconds) => `${Math.round((100 * seconds) / (data.cpu_seconds || 1))}%`;

const PALETTE = ["#3b82c4", "#e89b2d", "#2fa37a", "#b66bb0", "#63c5e8", "#c9c23a", "#8a6240", "#6b5bd2", "#f09fb5", "#1d6f78"];
const [GREY, RED] = ["#9aa0a6", "#d62839"];
const colours = new Map(data.architectures.map(({ arch }, index) => [arch, PALETTE[index] ?? `hsl(${index * 47} 55% 55%)`]));
const colourOf = (arch) => colours.get(arch) ?? GREY;

// Tables

const ROWS_AT_ONCE = 50;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

// A column has a `title` and a `value` for each row. One with a `unit` holds numbers, and one with `hasChip` names
// architectures. Gives the function that shows some rows.
function sortableTable(table, columns, sortedBy) {
  const head = table.createTHead().insertRow();
  const body = table.createTBody();
  const more = add(table.createCaption(), "button");
  let [rows, limit, isDescending] = [[], ROWS_AT_ONCE, true];
  const collator = new Intl.Collator("en", { numeric: true });

  function draw() {
    const column = columns[sortedBy];
    if (column) {
      const compare = column.unit ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
      rows.sort((a, b) => compare(column.value(a), column.value(b)) * (isDescending ? -1 : 1));
    }
    [...head.cells].forEach((cell, index) => (cell.ariaSort = index !== sortedBy ? null : isDescending ? "descending" : "ascending"));
    body.replaceChildren();
    for (const row of rows.slice(0, limit)) {
      const line = body.insertRow();
      for (const { value, unit, hasChip } of columns) {
        const cell = line.insertCell();
        if (hasChip) Object.assign(add(cell, "span"), { className: "chip" }).style.background = colourOf(value(row));
        if (unit) cell.className = "number";
        cell.append(value(row) === undefined ? "" : unit ? unit(value(row)) : value(row));
      }
    }
    more.hidden = rows.length <= limit;
    more.textContent = `Show more than ${limit} of ${rows.length}`;
  }

  columns.forEach((column, index) => {
    const cell = add(head, "th");
    if (column.unit) cell.className = "number";
    add(cell, "button", column.title).onclick = () => {
      isDescending = index === sortedBy ? !isDescending : Boolean(column.unit);
      sortedBy = index;
      draw();
    };
  });
  more.onclick = () => {
    limit *= 4;
    draw();
  };
  return (newRows) => {
    [rows, limit] = [[...newRows], ROWS_AT_ONCE];
    draw();
  };
}

const rest = [{ arch: "host", cpu_seconds: data.host_cpu_seconds }];
if (data.sources.some((source) => !source.divided)) rest.push({ arch: "not divided", cpu_seconds: data.undivided_cpu_seconds });
sortableTable(byId("architectures"), [
  { title: "Architecture", value: (row) => row.arch, hasChip: true },
  { title: "CPU time", value: (row) => row.cpu_seconds, unit: duration },
  { title: "Share", value: (row) => row.cpu_seconds, unit: share },
  { title: "In objects", value: (row) => row.bytes, unit: fileSize },
  { title: "Peak memory", value: (row) => row.peak_memory, unit: memorySize },
  { title: "Largest step", value: ({ largest_step: step }) => (step ? `${step.tool} of ${shortPath(step.path)}` : "") },
])([...data.architectures, ...rest]);

sortableTable(byId("fallbacks"), [
  { title: "Without", value: (row) => row[0], hasChip: true },
  { title: "These GPUs", value: (row) => row[1] },
  { title: "Would run", value: (row) => row[2] },
])(data.fallbacks);

const showSources = sortableTable(byId("sources"), [
  { title: "Source", value: (row) => shortPath(row.path) + (row.divided ? "" : " (not divided)") },
  { title: "CPU time", value: (row) => row.cpu_seconds, unit: duration },
  { title: "Share", value: (row) => row.cpu_seconds, unit: share },
  { title: "Peak memory", value: (row) => row.peak_memory, unit: memorySize },
], 1);

const showSteps = sortableTable(byId("steps"), [
  { title: "Source", value: (step) => step.source },
  { title: "Architecture", value: (step) => step.archs.join(" "), hasChip: true },
  { title: "Tool", value: (step) => step.tool },
  { title: "Start", value: (step) => step.start, unit: duration },
  { title: "Time", value: (step) => step.time, unit: duration },
  { title: "CPU time", value: (step) => step.cpu, unit: duration },
  { title: "Peak memory", value: (step) => step.peak, unit: memorySize },
  { title: "Output", value: (step) => step.output, unit: fileSize },
  { title: "Waited for memory", value: (step) => step.waited, unit: duration },
  { title: "Outcome", value: (step) => step.outcome },
], 4);

for (const id of ["headline", "warnings", "findings"]) data[id].forEach((sentence) => add(byId(id), "p", sentence));
byId("list").textContent = data.list;

// Charts

const [MARGIN, AXIS, MEMORY_HEIGHT] = [70, 22, 130];
const lanes = steps.reduce((most, step) => Math.max(most, step.lane + 1), 1);
const laneHeight = Math.max(Math.min(20, 480 / lanes), Math.min(1, 4000 / lanes));
const wholeBuild = [0, Math.max(data.seconds, 0.001)];
let view = wholeBuild;
// The times between which the pointer is being dragged.
let selection = null;

const plotWidth = () => byId("timeline").clientWidth - MARGIN;
const timeAt = (event) => view[0] + (Math.max(0, event.offsetX - MARGIN) / plotWidth()) * (view[1] - view[0]);

// Clears a canvas and draws the grid of time. Gives its context, and the function from a time to a position.
function startChart(canvas, height) {
  canvas.style.height = `${height}px`;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, height * devicePixelRatio];
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  const [width, length] = [plotWidth(), view[1] - view[0]];
  const xOf = (time) => MARGIN + Math.min(Math.max((time - view[0]) / length, 0), 1) * width;
  const power = 10 ** Math.floor(Math.log10(length / 10));
  const tick = [1, 2, 5, 10].map((factor) => factor * power).find((size) => length / size <= 12);
  for (let count = 0; count <= 12; count++) {
    const time = (Math.ceil(view[0] / tick) + count) * tick;
    if (time >= view[1]) break;
    context.fillStyle = "#8883";
    context.fillRect(xOf(time), 0, 1, height);
    context.fillStyle = "#888";
    if (canvas.id === "memory") context.fillText(`${Number(time.toPrecision(10))} s`, xOf(time) + 4, height - AXIS / 2);
  }
  if (selection) {
    context.fillStyle = "#8884";
    context.fillRect(xOf(selection[0]), 0, xOf(selection[1]) - xOf(selection[0]), height);
  }
  return [context, xOf];
}

function drawTimeline() {
  const [context, xOf] = startChart(byId("timeline"), lanes * laneHeight + 8);
  const height = laneHeight > 4 ? laneHeight - 1 : laneHeight;
  context.fillStyle = "#888";
  context.fillText("steps", 0, 10);
  for (const step of steps) {
    if (step.start > view[1] || step.start + step.time < view[0]) continue;
    const [x, y] = [xOf(step.start), step.lane * laneHeight];
    const width = Math.max(xOf(step.start + step.time) - x - 0.5, 0.5);
    const stripes = step.archs.length > 0 ? step.archs : ["host"];
    context.globalAlpha = step.isShown ? 1 : 0.12;
    stripes.forEach((arch, index) => {
      context.fillStyle = colourOf(arch);
      context.fillRect(x, y + (index * height) / stripes.length, width, height / stripes.length);
    });
    if (step.outcome !== "done") {
      context.fillStyle = RED;
      context.fillRect(x + width - 2, y, 2, height);
    }
    if (height >= 12 && width >= 50) {
      context.fillStyle = "#111";
      const label = `${step.tool} ${step.source.split("/").pop()}`;
      const room = Math.floor((width - 8) / 6);
      context.fillText(label.length > room ? `${label.slice(0, room - 1)}\u2026` : label, x + 4, y + height / 2 + 1, width - 8);
    }
  }
}

function drawMemory() {
  const [context, xOf] = startChart(byId("memory"), MEMORY_HEIGHT + AXIS);
  const budget = data.budget.reduce((most, [, bytes]) => Math.max(most, bytes ?? 0), 0);
  // A budget far above the peak would flatten the curve. Its line is then left out, and the headline has its size.
  const top = Math.max(data.peak_memory, budget <= 3 * data.peak_memory ? budget : 0, 1);
  const yOf = (bytes) => 14 + (1 - bytes / top) * (MEMORY_HEIGHT - 14);
  const eachSpan = (points, draw) =>
    points.forEach(([time, bytes], index) => draw(xOf(time / 1e3), xOf((points[index + 1]?.[0] ?? Infinity) / 1e3), bytes));

  context.beginPath();
  context.moveTo(MARGIN, yOf(0));
  eachSpan(data.memory, (left, right, bytes) => [left, right].forEach((x) => context.lineTo(x, yOf(bytes))));
  context.lineTo(xOf(Infinity), yOf(0));
  context.fillStyle = "#64748b99";
  context.fill();
  context.fillStyle = RED;
  eachSpan(data.budget, (left, right, bytes) => bytes !== null && context.fillRect(left, yOf(bytes) - 1, right - left, 1.5));
  if (budget > 0) context.fillText(`budget ${memorySize(budget)}`, MARGIN + 4, Math.max(yOf(budget) - 8, 6));
  context.fillStyle = "#888";
  context.fillText(memorySize(top), 0, yOf(top));
  context.fillText("memory", 0, yOf(top / 2));
  context.fillText("0", 0, yOf(0));
}

function drawCharts() {
  byId("whole").disabled = view === wholeBuild;
  drawTimeline();
  drawMemory();
}

function tipAt(event) {
  const time = timeAt(event);
  if (event.target.id === "memory") {
    const bytes = data.memory.findLast(([start]) => start / 1e3 <= time)?.[1] ?? 0;
    return `${memorySize(bytes)} at ${duration(time)}`;
  }
  const lane = Math.floor(event.offsetY / laneHeight);
  const step = steps.find((step) => step.lane === lane && step.start <= time && time <= step.start + step.time);
  if (!step) return "";
  const waited = step.waited > 0 ? `, after ${duration(step.waited)} of waiting for memory` : "";
  const figures = `${duration(step.time)}, ${duration(step.cpu)} of CPU time, ${memorySize(step.peak)}`;
  return `${step.source}\n${step.tool} ${step.archs.join(" ")}\n${figures}\n${step.outcome}${waited}`;
}

for (const canvas of [byId("timeline"), byId("memory")]) {
  const tip = byId("tip");
  canvas.onpointerdown = (event) => (selection = [timeAt(event), timeAt(event)]);
  canvas.onpointermove = (event) => {
    if (selection) {
      selection[1] = timeAt(event);
      drawCharts();
    }
    tip.textContent = tipAt(event);
    tip.hidden = tip.textContent === "";
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  };
  canvas.onpointerleave = () => (tip.hidden = true);
}
onpointerup = () => {
  if (!selection) return;
  const [from, to] = selection.sort((a, b) => a - b);
  if (to - from > Math.max((view[1] - view[0]) / 200, 0.005)) view = [from, to];
  selection = null;
  drawCharts();
};
byId("whole").onclick = () => {
  view = wholeBuild;
  drawCharts();
};
onresize = drawCharts;

function applyFilter() {
  const words = byId("filter").value.toLowerCase().split(" ");
  for (const step of steps) {
    const text = `${step.source} ${step.tool} ${step.archs.join(" ")}`.toLowerCase();
    step.isShown = words.every((word) => text.includes(word));
  }
  const shown = steps.filter((step) => step.isShown);
  const sources = new Set(shown.map((step) => step.source));
  showSteps(shown);
  showSources(data.sources.filter((source) => shown.length === steps.length || sources.has(shortPath(source.path))));
  drawCharts();
}
byId("filter").oninput = applyFilter;
applyFilter();
