// Turns the events into steps, and gives the state of any frame at any step. Nothing here touches the document.
/* global colouredLines */
/* exported Timeline, isParked */

class Frame {
  constructor(number, code) {
    this.number = number;
    this.code = code;
    this.history = []; // states, in order of step; each is left alone once it is in here
    this.lastInstruction = null; // the step whose outcome is not known yet
  }

  get latest() {
    return this.history.at(-1) ?? { status: "running", variables: new Map(), stack: [], blocks: null, handler: null };
  }

  change(step, changes) {
    this.history.push({ ...this.latest, ...changes, step });
  }

  // Null before the frame exists.
  stateAt(step) {
    let low = 0;
    for (let high = this.history.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.history[middle].step <= step) low = middle + 1;
      else high = middle;
    }
    return this.history[low - 1] ?? null;
  }
}

class Timeline {
  steps = []; // each an event, with its Frame as `owner`
  sources = new Map(); // lines, by file name
  codes = new Map();
  frames = new Map();
  generators = [];
  output = [];
  ending = null; // the "exit" or "cut" event

  constructor(text) {
    // What follows the last newline is a line that the end of the process cut short.
    for (const line of text.split("\n").slice(0, -1)) {
      if (line) this.take(JSON.parse(line));
    }
    this.steps.push({ event: "end", ending: this.ending, depth: 0, owner: null });
  }

  take(event) {
    switch (event.event) {
      case "start":
        return;
      case "source":
        return void this.sources.set(event.file, colouredLines(event.text.replace(/\n$/, "")));
      case "code":
        event.byOffset = new Map(event.instructions.map((instruction) => [instruction.offset, instruction]));
        return void this.codes.set(event.code, event);
      case "stdout":
      case "stderr":
        return void this.output.push({ ...event, step: this.steps.length });
      case "exit":
      case "cut":
        return void (this.ending = event);
      case "variables":
        return this.takeVariables(this.frames.get(event.frame), event.changed);
      case "discard":
        return this.frames.get(event.frame).change(this.steps.length, { status: "done" });
      default:
        return this.takeStep(event);
    }
  }

  takeVariables(frame, changed) {
    const variables = new Map(frame.latest.variables);
    for (const [name, value] of Object.entries(changed)) {
      if (value === null) variables.delete(name);
      else if (variables.get(name)?.value !== value) variables.set(name, { value, step: this.steps.length });
    }
    frame.change(this.steps.length, { variables });
  }

  takeStep(event) {
    const step = this.steps.length;
    if (event.event === "call") {
      this.frames.set(event.frame, new Frame(event.frame, this.codes.get(event.code)));
      this.takeVariables(this.frames.get(event.frame), event.arguments);
    }

    const frame = this.frames.get(event.frame);
    if (event.event === "instruction" && frame.lastInstruction) frame.lastInstruction.next = event;
    frame.lastInstruction = event.event === "instruction" ? event : null;
    if (event.event === "create") this.generators.push(frame);
    Object.assign(event, { owner: frame, before: frame.latest });
    frame.change(step, this.effectOf(event, frame.latest));
    event.depth = frame.latest.depth;
    if (event.event === "return" || event.event === "unwind") frame.change(step + 1, { status: "done" });
    this.steps.push(event);
  }

  effectOf(event, before) {
    switch (event.event) {
      case "instruction": {
        const { offset, stack, omitted, blocks, handler } = event;
        return { status: "running", offset, stack, omitted, blocks, handler };
      }
      case "call":
      case "resume": {
        const caller = this.frames.get(event.caller) ?? null;
        const isHanded = before.status === "suspended" && event.value !== undefined;
        const stack = isHanded ? [...before.stack, event.value] : before.stack;
        return { status: "running", caller, depth: caller ? caller.latest.depth + 1 : 1, thread: event.thread, stack };
      }
      case "create":
        return { status: "created" };
      case "yield":
        return { status: "suspended", stack: before.stack.slice(0, -1) };
      case "return":
        return { status: "returning", stack: [] };
      case "raise":
        return { status: "raising", handler: event.handler };
      default:
        return { status: "unwinding", stack: [], handler: null };
    }
  }

  // The frames that are running or waiting on a call, innermost first.
  chainAt(step) {
    const chain = [];
    let frame = this.steps[step].owner;
    if (frame && isParked(frame.stateAt(step))) frame = frame.stateAt(step).caller;
    for (; frame; frame = frame.stateAt(step).caller) chain.push(frame);
    return chain;
  }

  // The latest first.
  parkedAt(step) {
    const parked = this.generators.filter((frame) => isParked(frame.stateAt(step)));
    return parked.reverse().sort((a, b) => (b === this.steps[step].owner) - (a === this.steps[step].owner));
  }

  // The nearest step in a direction that passes a test, or else that end of the run.
  seek(from, direction, test) {
    let step = from + direction;
    while (step > 0 && step < this.steps.length - 1 && !test(this.steps[step], step)) step += direction;
    return step;
  }

  startsLine(step) {
    const [before, event] = [this.steps[step - 1], this.steps[step]];
    return event.event === "instruction" && (before.event !== "instruction" || before.line !== event.line);
  }
}

function isParked(state) {
  return state?.status === "created" || state?.status === "suspended";
}
