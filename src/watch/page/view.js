// Draws one step of the timeline, and moves between steps. Text from the program only ever becomes a text node.
/* global STORIES, Timeline, count, isParked, nameOf, say, splitAtColumns */

const MAX_CARDS = 30;
const PLAY_INTERVAL = 600;

function byId(id) {
  return document.getElementById(id);
}

function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  element.replaceChildren(fragment);
}

// One object has one colour, wherever it is shown.
function identity(number) {
  const badge = make("span", "identity", `#${number}`);
  badge.style.setProperty("--hue", (number * 137) % 360);
  return badge;
}

// Leaves alone what is in quotes.
function withIdentities(text) {
  return text
    .split(/('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|#\d+)/)
    .map((part) => (/^#\d+$/.test(part) ? identity(part.slice(1)) : part));
}

function sentence(parts) {
  return parts.map((part) => (typeof part === "string" ? part : make("code", "", ...withIdentities(part.code))));
}

function slot(value, classes = "") {
  const box = make("div", `slot ${classes} ${value === null ? "null" : ""}`, ...withIdentities(value ?? "NULL"));
  box.title = value ?? "An empty slot";
  return box;
}

// An instance's description changes with its attributes.
function isSameValue(one, other) {
  const label = one?.match(/^<\w+ #\d+\b/)?.[0];
  return one === other || (label !== undefined && label === other?.match(/^<\w+ #\d+\b/)?.[0]);
}

function reveal(pane, row) {
  const top = row.offsetTop - pane.scrollTop;
  if (top < 20 || top > pane.clientHeight - 60) pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
}

function spans(runs) {
  return runs.map(({ text, kind }) => make("span", kind, text));
}

class View {
  step = 0;
  selected = null; // the frame whose code is on show
  drawnCode = null;
  drawnFile = null;
  sourceRows = [];
  bytecodeRows = new Map();
  undoMarks = [];
  player = null;
  addressTimer = null;

  constructor(timeline) {
    this.timeline = timeline;
    this.last = timeline.steps.length - 1;
  }

  go(step) {
    this.step = Math.max(0, Math.min(step, this.last));
    this.selected = this.timeline.steps[this.step].owner;
    if (this.step === this.last) this.pause();
    this.draw();
    clearTimeout(this.addressTimer); // Browsers limit how often the address may change.
    this.addressTimer = setTimeout(() => history.replaceState(null, "", `#${this.step + 1}`), 300);
  }

  draw() {
    const event = this.timeline.steps[this.step];
    const chain = this.timeline.chainAt(this.step);
    const parked = this.timeline.parkedAt(this.step);
    byId("slider").value = this.step + 1;
    byId("position").value = `Step ${this.step + 1} of ${this.last + 1}`;
    byId("first").disabled = byId("back").disabled = this.step === 0;
    byId("last").disabled = byId("forward").disabled = this.step === this.last;
    byId("story").className = event.event;
    fill(byId("story"), [make("b", "", event.opname ?? event.event), ...sentence(STORIES[event.event](event))]);
    this.drawPlace(event);
    this.markWaiting(chain, "calling");
    this.markWaiting(parked, "holding");
    this.drawStack(event);
    this.drawBlocks();
    this.drawHandler(chain);
    this.drawCards(byId("frames"), chain, "No frame is running.");
    this.drawCards(byId("parked"), parked, "None.");
    this.drawOutput();
  }

  // ---- Source and bytecode ----

  runTo(test) {
    const next = this.timeline.seek(this.step, 1, test);
    const found = next < this.last ? next : this.timeline.seek(0, 1, test);
    if (found < this.last) this.go(found);
  }

  drawSource(file) {
    const lines = this.timeline.sources.get(file);
    this.drawnFile = file;
    this.sourceRows = (lines ?? []).map((runs, i) => {
      const row = make("div", "row", make("span", "number", i + 1), make("span", "text", ...spans(runs)));
      row.onclick = () =>
        this.runTo((event, step) => event.line === i + 1 && event.owner.code.file === file && this.timeline.startsLine(step));
      return row;
    });
    byId("file").textContent = byId("file").title = file.split("/").at(-1);
    fill(byId("source"), lines ? this.sourceRows : [make("div", "row faint", `  The source of ${file} was not found.`)]);
  }

  drawBytecode(code) {
    this.drawnCode = code;
    this.bytecodeRows = new Map();
    code.instructions.forEach(({ line, offset, opname, arg, argrepr }, i) => {
      const startsLine = line !== code.instructions[i - 1]?.line;
      const row = make(
        "div", startsLine ? "row starts-line" : "row",
        make("span", "number", startsLine ? (line ?? "--") : ""), make("span", "number", offset),
        make("span", "opname", opname), `${arg ?? ""} `, make("span", "detail", argrepr && `(${argrepr})`),
      );
      row.onclick = () => this.runTo((event) => event.offset === offset && event.owner.code === code);
      this.bytecodeRows.set(offset, row);
    });
    byId("code").textContent = `${code.function}, Python ${code.python}, co_flags 0x${code.flags.toString(16)}`;
    fill(byId("bytecode"), this.bytecodeRows.values());
  }

  mark(row, ...classes) {
    row?.classList.add(...classes);
    this.undoMarks.push(() => row?.classList.remove(...classes));
  }

  moodOf(frame) {
    const { status } = frame.stateAt(this.step);
    if (isParked({ status })) return "parked";
    if (status === "raising" || status === "unwinding") return "failing";
    return frame === this.timeline.steps[this.step].owner ? "running" : "waiting";
  }

  drawPlace(event) {
    for (const undo of this.undoMarks.splice(0)) undo();
    const code = (this.selected ?? this.timeline.steps[0].owner)?.code;
    if (code && code.file !== this.drawnFile) this.drawSource(code.file);
    if (code && code !== this.drawnCode) this.drawBytecode(code);
    if (!this.selected) return;

    const state = this.selected.stateAt(this.step);
    const instruction = code.byOffset.get(state.offset);
    const sourceRow = this.sourceRows[(instruction?.line || code.line) - 1];
    const bytecodeRow = this.bytecodeRows.get(state.offset);
    this.mark(sourceRow, "now", this.moodOf(this.selected));
    this.mark(bytecodeRow, "now", this.moodOf(this.selected));
    this.mark(this.bytecodeRows.get(state.handler), "catches");
    this.mark(this.bytecodeRows.get(instruction?.target), "target");
    reveal(byId("bytecode"), bytecodeRow ?? byId("bytecode").firstChild);
    if (!sourceRow) return;
    reveal(byId("source"), sourceRow);
    if (instruction?.line && event.event === "instruction") {
      const runs = this.timeline.sources.get(code.file)[instruction.line - 1];
      const [before, within, after] = splitAtColumns(runs, instruction).map(spans);
      fill(sourceRow.lastChild, [...before, make("mark", "", ...within), ...after]);
      this.undoMarks.push(() => fill(sourceRow.lastChild, spans(runs)));
    }
  }

  // The lines at which the other frames of this file wait.
  markWaiting(frames, mood) {
    for (const frame of frames.slice(0, MAX_CARDS)) {
      const line = frame.code.byOffset.get(frame.stateAt(this.step).offset)?.line || frame.code.line;
      if (frame !== this.selected && frame.code.file === this.drawnFile) this.mark(this.sourceRows[line - 1], mood);
    }
  }

  // ---- Stacks ----

  pile(label, { stack, omitted }, kept, classes) {
    const slots = stack.map((value, i) => slot(value, i < kept ? "" : classes)).reverse();
    if (omitted) slots.push(make("div", "slot null", `${omitted} more`));
    return make("div", "pile", ...slots, make("div", "faint", stack.length ? label : `${label}: empty`));
  }

  drawStack(event) {
    const state = this.selected?.stateAt(this.step);
    const isOwner = this.selected === event.owner;
    if (!state) return fill(byId("stack"), []);
    if (!isOwner || event.event !== "instruction") {
      const kept = isOwner && event.event === "resume" ? event.before.stack.length : Infinity;
      return fill(byId("stack"), [this.pile(nameOf(this.selected), state, kept, "new")]);
    }

    const after = event.next?.stack ?? event.stack;
    let kept = 0;
    while (kept < after.length && isSameValue(after[kept], event.stack[kept])) kept++;
    fill(byId("stack"), [
      this.pile("before", event, kept, "taken"),
      event.next ? this.pile("after", event.next, kept, "new") : "",
    ]);
  }

  drawHandler(chain) {
    const catcher = chain.find((frame) => frame.stateAt(this.step).handler !== null);
    let parts = chain.length ? ["No frame shown here has a handler for it."] : [];
    if (catcher) {
      const { handler } = catcher.stateAt(this.step);
      const line = catcher.code.instructions.find((each) => each.offset >= handler && each.line)?.line;
      const ended = chain.indexOf(catcher);
      const start = ended ? say`It ends ${count(ended, "frame")} and goes` : say`It goes`;
      parts = say`${start} to offset ${String(handler)} of ${nameOf(catcher)}${[line ? `, line ${line}` : ""]}.`;
    }
    fill(byId("handler"), sentence(parts));
  }

  drawBlocks() {
    const blocks = this.selected?.stateAt(this.step).blocks ?? [];
    const text = ({ kind, handler, level }) => `${kind}${handler === null ? "" : ` to ${handler}`}, stack level ${level}`;
    const slots = blocks.map((block) => slot(text(block))).reverse();
    fill(byId("blocks"), [blocks.length ? make("div", "pile", ...slots) : make("div", "faint", "Empty.")]);
  }

  // ---- Frames ----

  statusOf(frame, state) {
    const instruction = frame.code.byOffset.get(state.offset);
    const line = instruction?.line ? `, line ${instruction.line}` : "";
    if (state.status === "created") return "made, not started";
    if (state.status === "suspended") return `parked at ${instruction.opname}${line}`;
    const thread = state.thread > 1 ? `, thread ${state.thread}` : "";
    return `${this.moodOf(frame) === "waiting" ? "waiting" : state.status}${line}${thread}`;
  }

  variableList(frame, state) {
    const kinds = new Map(frame.code.variables.map(({ name, kind }) => [name, kind]));
    const rows = [...new Set([...kinds.keys(), ...state.variables.keys()])].flatMap((name) => {
      const [variable, kind] = [state.variables.get(name), kinds.get(name) ?? "local"];
      const value = variable ? make("span", "", ...withIdentities(variable.value)) : make("span", "faint", "unbound");
      return [
        make("dt", "", name, kind === "local" ? "" : make("span", "tag", kind)),
        make("dd", variable?.step === this.step ? "new" : "", value),
      ];
    });
    return make("dl", "variables", ...rows);
  }

  card(frame) {
    const state = frame.stateAt(this.step);
    const mood = this.moodOf(frame);
    const title = make("h3", "", frame.code.function, identity(frame.number), make("small", "", this.statusOf(frame, state)));
    const card = make("div", `frame ${mood} ${frame === this.selected ? "selected" : ""}`, title, this.variableList(frame, state));
    if ((mood === "waiting" || mood === "parked") && state.stack.length)
      card.append(make("div", "slots", make("span", "faint", "stack"), ...state.stack.map((value) => slot(value))));
    card.onclick = () => {
      this.selected = frame;
      this.draw();
    };
    return card;
  }

  drawCards(pane, frames, ifNone) {
    const cards = frames.slice(0, MAX_CARDS).map((frame) => this.card(frame));
    if (frames.length > MAX_CARDS) cards.push(make("div", "faint", `and ${frames.length - MAX_CARDS} more`));
    fill(pane, cards.length ? cards : [make("div", "faint", ifNone)]);
  }

  drawOutput() {
    const runs = [];
    for (const { event, text, step } of this.timeline.output) {
      if (step > this.step) break;
      if (runs.at(-1)?.event === event) runs.at(-1).text += text;
      else runs.push({ event, text });
    }
    fill(byId("output"), runs.map(({ event, text }) => make("span", event, text)));
    byId("output").scrollTop = byId("output").scrollHeight;
  }

  drawDepths() {
    const canvas = byId("depths");
    const { steps } = this.timeline;
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const deepest = steps.reduce((most, { depth }) => Math.max(most, depth), 1);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const width = canvas.width / Math.max(this.last, 1);
    steps.forEach(({ event, owner, depth }, i) => {
      const fails = event === "raise" || event === "unwind";
      pen.fillStyle = style.getPropertyValue(fails ? "--error" : owner?.code.kind === "plain" ? "--accent" : "--parked");
      pen.fillRect(Math.floor((i - 0.5) * width), canvas.height, Math.ceil(width), (-depth / deepest) * canvas.height);
    });
  }

  // ---- Moving ----

  pause() {
    clearInterval(this.player);
    this.player = null;
    byId("play").textContent = "Play";
  }

  togglePlay() {
    if (this.player) return this.pause();
    this.player = setInterval(() => this.go(this.step + 1), PLAY_INTERVAL);
    byId("play").textContent = "Pause";
  }

  // The step that a key leads to, or undefined.
  destination(key) {
    const { timeline, step } = this;
    const here = timeline.steps[step];
    const toLine = (direction) => timeline.seek(step, direction, (_, at) => timeline.startsLine(at));
    const toEvent = (direction) => timeline.seek(step, direction, ({ event }) => event !== "instruction");
    return {
      ArrowLeft: () => step - 1,
      ArrowRight: () => step + 1,
      ArrowUp: () => toLine(-1),
      ArrowDown: () => toLine(1),
      "[": () => toEvent(-1),
      "]": () => toEvent(1),
      o: () => timeline.seek(step, 1, ({ depth }) => depth <= here.depth),
      Home: () => 0,
      End: () => this.last,
    }[key]?.();
  }

  onKey(press) {
    const key = press.key.length === 1 ? press.key.toLowerCase() : press.key;
    const isShortcut = (press.ctrlKey || press.metaKey || press.altKey) && key !== "[" && key !== "]";
    const step = isShortcut ? undefined : this.destination(key);
    if (key === "p" && !isShortcut) this.togglePlay();
    if (step === undefined) return;
    press.preventDefault();
    this.go(step);
  }

  start() {
    const { ending, steps } = this.timeline;
    const file = steps[0].owner?.code.file.split("/").at(-1);
    document.title = file ? `${file} · Krait` : "Krait";
    byId("title").textContent = file ?? "Krait";
    byId("notice").hidden = ending?.event !== "cut" && this.last > 0;
    byId("notice").textContent = this.last
      ? `This run is cut after ${this.last.toLocaleString("en")} steps. --trace-limit records more, and --trace-only narrows it to a function.`
      : "No code was recorded: none ran, or --trace-only names no function that did.";
    byId("parked-pane").hidden = this.timeline.generators.length === 0;
    byId("blocks-pane").hidden = !steps.some(({ blocks }) => blocks);
    byId("slider").max = this.last + 1;
    byId("slider").oninput = () => this.go(byId("slider").value - 1);
    for (const [id, key] of [["first", "Home"], ["back", "ArrowLeft"], ["forward", "ArrowRight"], ["last", "End"]])
      byId(id).onclick = () => this.go(this.destination(key));
    byId("depths").onclick = ({ offsetX, target }) => this.go(Math.round((offsetX / target.clientWidth) * this.last));
    byId("play").onclick = () => this.togglePlay();
    addEventListener("keydown", (press) => this.onKey(press));
    addEventListener("resize", () => this.drawDepths());
    addEventListener("hashchange", () => this.followAddress());
    this.drawDepths();
    this.followAddress();
  }

  followAddress() {
    this.go((parseInt(location.hash.slice(1), 10) || 1) - 1);
  }
}

addEventListener("DOMContentLoaded", () => new View(new Timeline(byId("events").textContent)).start());
