// What the page says about each step. A sentence is a list of parts: plain text, and {code} to be set as code.
/* exported STORIES, count, nameOf, say */

function say(texts, ...values) {
  return texts.flatMap((text, i) => (i < values.length ? [text, ...asParts(values[i])] : [text]));
}

function asParts(value) {
  return Array.isArray(value) ? value : [{ code: value ?? "NULL" }];
}

function count(number, noun) {
  return [`${number} ${noun}${number === 1 ? "" : "s"}`];
}

const OPERATORS = {
  ADD: "+", SUBTRACT: "-", MULTIPLY: "*", DIVIDE: "/", TRUE_DIVIDE: "/", FLOOR_DIVIDE: "//", MODULO: "%", POWER: "**",
  LSHIFT: "<<", RSHIFT: ">>", AND: "&", OR: "|", XOR: "^", MATRIX_MULTIPLY: "@",
};

function operation({ top, second, result }, operator) {
  return say`Replaces the top two values with the result of ${`${second} ${operator} ${top}`}${result}.`;
}

function jumped({ instruction, next }) {
  return next ? [next.offset === instruction.target ? " It jumps." : " It does not jump."] : [];
}

// The first pattern that matches the whole name speaks. `name` is the argument as dis shows it.
const INSTRUCTIONS = [
  ["LOAD_CONST|LOAD_SMALL_INT|LOAD_COMMON_CONSTANT", (s) => say`Pushes the constant ${s.pushed ?? s.name}.`],
  ["LOAD_FAST\\w*_LOAD_FAST\\w*", (s) => say`Pushes two local variables, ${s.name}.`],
  ["STORE_FAST_LOAD_FAST", (s) => say`Pops ${s.top} into the first of ${s.name}, and pushes the second.`],
  ["STORE_FAST_STORE_FAST", (s) => say`Pops two values into the local variables ${s.name}.`],
  ["LOAD_FAST_AND_CLEAR", (s) => say`Saves ${s.name} on the stack, so that a comprehension can use the name.`],
  ["LOAD_FAST\\w*|LOAD_CLOSURE", (s) =>
    s.pushed?.startsWith("<cell")
      ? say`Pushes the cell of ${s.name} itself, not what is in it, so that an inner function can share it.`
      : say`Pushes the local variable ${s.name}, from its slot in this frame.`],
  ["STORE_FAST", (s) => say`Pops ${s.top} into the local variable ${s.name}.`],
  ["LOAD_NAME", (s) => say`Looks up ${s.name} in this namespace, then the globals, then the builtins, and pushes it.`],
  ["LOAD_GLOBAL", (s) => say`Looks up ${s.name.replace(/ \+ NULL|NULL \+ /, "")} in the globals, then the builtins, and pushes it.`],
  ["STORE_NAME|STORE_GLOBAL", (s) => say`Pops ${s.top} and binds the name ${s.name} to it.`],
  ["DELETE_(FAST|NAME|GLOBAL|DEREF)", (s) => say`Unbinds ${s.name}.`],
  ["MAKE_CELL", (s) => say`Puts ${s.name} in a new cell. An inner function uses it, so it must be able to outlive this frame.`],
  ["COPY_FREE_VARS", (s) => say`Brings ${count(s.arg, "cell")} from the function's closure into this frame. The cells are shared, not copied.`],
  ["LOAD_DEREF|LOAD_CLASSDEREF", (s) => say`Pushes what is in the cell of ${s.name}.`],
  ["STORE_DEREF", (s) => say`Pops ${s.top} into the cell of ${s.name}. Every function that shares the cell sees the change.`],
  ["LOAD_ATTR|LOAD_METHOD", (s) =>
    s.grows
      ? say`Looks up ${s.name.replace(/ \+ NULL\|self|NULL\|self \+ /, "")} on ${s.top} for a call. A method is pushed with its self, so no bound method is made.`
      : say`Replaces ${s.top} with its attribute ${s.name}.`],
  ["LOAD_SUPER_ATTR", (s) => say`Looks up ${s.name} through ${"super()"}.`],
  ["STORE_ATTR", (s) => say`Sets the attribute ${s.name} of ${s.top} to ${s.second}, and pops both.`],
  ["DELETE_ATTR", (s) => say`Pops ${s.top} and deletes its attribute ${s.name}.`],
  ["BINARY_SUBSCR", (s) => say`Replaces the top two values with ${`${s.second}[${s.top}]`}${s.result}.`],
  ["STORE_SUBSCR", (s) => say`Stores ${s.third} as ${`${s.second}[${s.top}]`}, and pops all three.`],
  ["DELETE_SUBSCR", (s) => say`Deletes ${`${s.second}[${s.top}]`}.`],
  ["BINARY_SLICE|SLICE\\+\\d", (s) => say`Replaces a sequence and its bounds with the slice${s.result}.`],
  ["(STORE|DELETE)_SLICE.*", () => say`Changes a slice of a sequence, and pops the operands.`],
  ["BINARY_OP|COMPARE_OP", (s) =>
    s.name === "exception match"
      ? say`Tests whether the exception's class ${s.second} matches ${s.top}${s.result}.`
      : s.name === "[]"
        ? say`Replaces the top two values with ${`${s.second}[${s.top}]`}${s.result}.`
        : operation(s, s.name.replace(/bool\((.*)\)/, "$1"))],
  ["(BINARY|INPLACE)_\\w+", (s) => operation(s, OPERATORS[s.opname.replace(/^[A-Z]+_/, "")] + (s.opname[0] === "I" ? "=" : ""))],
  ["IS_OP", (s) => operation(s, s.arg ? "is not" : "is")],
  ["CONTAINS_OP", (s) => operation(s, s.arg ? "not in" : "in")],
  ["UNARY_\\w+", (s) => say`Applies the operator to ${s.top}${s.result}.`],
  ["TO_BOOL", (s) => say`Replaces ${s.top} with its truth${s.result}.`],

  ["POP_TOP|POP_ITER", (s) => say`Discards ${s.top}.`],
  ["COPY|DUP_TOP\\w*", () => say`Pushes a second reference to what is already on the stack.`],
  ["SWAP|ROT_\\w+", () => say`Reorders the top of the stack.`],
  ["PUSH_NULL", () => say`Pushes an empty slot, which tells the coming call that there is no ${"self"}.`],
  ["NOP|NOT_TAKEN", () => say`Does nothing. It marks a place for debuggers.`],
  ["RESUME", () => say`Marks where the frame starts, or goes on after a suspension. It leaves the stack alone.`],
  ["BUILD_STRING", (s) => say`Joins ${count(s.arg, "string")}${s.result}.`],
  ["BUILD_\\w*UNPACK\\w*", (s) => say`Joins the contents of ${count(s.arg, "collection")}${s.result}.`],
  ["BUILD_CLASS", () => say`Makes a class from its name, its bases and the namespace that its body filled.`],
  ["BUILD_\\w+", (s) => say`Builds a new object from the values on top of the stack${s.result}.`],
  ["LIST_APPEND|SET_ADD|MAP_ADD|STORE_MAP", (s) => say`Pops ${s.top} into the collection that is being built.`],
  ["LIST_EXTEND|SET_UPDATE|DICT_UPDATE|DICT_MERGE", (s) => say`Pops ${s.top} and adds its items to the collection that is being built.`],
  ["UNPACK_SEQUENCE|UNPACK_EX", (s) => say`Replaces ${s.top} with its items, the first on top.`],
  ["FORMAT_\\w+|CONVERT_VALUE", (s) => say`Turns a value into text for an f-string${s.result}.`],
  ["PRINT_ITEM\\w*|PRINT_EXPR", () => say`Pops a value and prints it.`],
  ["PRINT_NEWLINE\\w*", () => say`Ends the line that is being printed.`],
  ["IMPORT_NAME", (s) => say`Imports ${s.name} and pushes the module.`],
  ["IMPORT_FROM", (s) => say`Pushes ${s.name} from ${s.top}.`],
  ["LOAD_BUILD_CLASS", () => say`Pushes the builtin that runs a class body and makes the class.`],
  ["LOAD_LOCALS", () => say`Pushes the namespace that this frame's names go into.`],
  ["LOAD_FROM_DICT_OR_\\w+", (s) => say`Looks up ${s.name} in the namespace on the stack, and failing that outside it${s.result}.`],
  ["IMPORT_STAR", (s) => say`Pops ${s.top} and binds all its public names here.`],
  ["EXEC_STMT", (s) => say`Runs ${s.third} with the globals and locals above it, in a new frame.`],
  ["SETUP_ANNOTATIONS", () => say`Makes ${"__annotations__"} in this namespace, unless it is there.`],
  ["STORE_ANNOTATION", (s) => say`Pops ${s.top} as the annotation of ${s.name}.`],
  ["LOAD_ASSERTION_ERROR", () => say`Pushes ${"AssertionError"}, whatever that name is bound to.`],
  ["LIST_TO_TUPLE", (s) => say`Replaces the list with a tuple${s.result}.`],
  ["COPY_DICT_WITHOUT_KEYS", (s) => say`Copies the subject without the keys that were matched${s.result}.`],
  ["PREP_RERAISE_STAR", () => say`Combines what the ${"except*"} clauses left or raised into one exception.`],
  ["ASYNC_GEN_WRAP", () => say`Marks the value as one that is yielded, and not awaited.`],
  ["CLEANUP_THROW", () => say`Takes the result out of a ${"StopIteration"} that was thrown in, or raises any other exception again.`],
  ["MATCH_\\w+|GET_LEN", (s) => say`Examines the subject of a ${"match"} statement${s.result}.`],

  ["MAKE_FUNCTION|MAKE_CLOSURE", (s) => say`Wraps a code object in a new function${s.result}. None of its code runs yet.`],
  ["SET_FUNCTION_ATTRIBUTE", (s) => say`Gives the new function its ${[s.name]}: ${s.second}.`],
  ["KW_NAMES|PRECALL", () => say`Prepares the call that follows.`],
  ["CALL_INTRINSIC_\\d", (s) => say`Runs the interpreter's own helper ${s.name}.`],
  ["CALL_FINALLY", (s) => say`Pushes where to come back to, and runs the ${"finally"} block at offset ${s.target}.`],
  ["CALL\\w*", (s) => say`Calls a function with the arguments above it on the stack. Its result takes the place of them all${s.result}.`],
  ["RETURN_VALUE", (s) => say`Pops ${s.top} and returns it.`],
  ["RETURN_CONST", (s) => say`Returns the constant ${s.name}.`],

  ["GET_ITER|GET_YIELD_FROM_ITER", (s) => say`Replaces ${s.top} with an iterator over it. A generator is its own iterator.`],
  ["FOR_ITER", (s) =>
    s.next && s.next.offset >= s.instruction.target
      ? say`Asks ${s.top} for its next item. There is none, so the loop ends at offset ${s.target}.`
      : say`Asks the iterator for its next item, and pushes it${s.result}.`],
  ["END_FOR|END_SEND", () => say`Clears away what the finished iteration left on the stack.`],
  ["JUMP_IF_NOT_EXC_MATCH", (s) => say`Jumps to offset ${s.target} unless ${s.second} matches ${s.top}.${jumped(s)}`],
  ["\\w*JUMP\\w*_IF_\\w+", (s) => {
    const test = s.opname.match(/_IF_(NOT_NONE|NONE|TRUE|FALSE)/)[1].toLowerCase().replace("_", " ").replace("none", "None");
    return say`Tests ${s.top}, and jumps to offset ${s.target} if it is ${[test]}.${jumped(s)}`;
  }],
  ["JUMP\\w*|CONTINUE_LOOP", (s) => say`Jumps to offset ${s.target}.`],

  ["RETURN_GENERATOR", () => say`Moves this frame into a new generator object and returns that. The body has not run.`],
  ["GEN_START", () => say`Discards the ${"None"} that started the generator.`],
  ["YIELD_VALUE", (s) => say`Pops ${s.top} and hands it to whoever resumed the generator. The frame stops here, and keeps its variables and its stack.`],
  ["SEND|YIELD_FROM", (s) => say`Sends ${s.top} into ${s.second}. What that yields is passed on; what it returns ends the delegation.`],
  ["GET_AWAITABLE", (s) => say`Gets the iterator that ${"await"} will drive from ${s.top}.`],
  ["GET_AITER|GET_ANEXT|END_ASYNC_FOR", () => say`Drives an ${"async for"} loop.`],

  ["RAISE_VARARGS", (s) => (s.arg ? say`Raises ${s.stack.at(-s.arg)}.` : say`Raises again the exception that is being handled.`)],
  ["RERAISE", () => say`Nothing here has dealt with the exception, so it is raised again.`],
  ["PUSH_EXC_INFO", (s) => say`A handler starts: ${s.top} becomes the exception being handled, and the one before it is saved on the stack.`],
  ["CHECK_EXC_MATCH|CHECK_EG_MATCH", (s) => say`Tests whether ${s.second} is a ${s.top}${s.result}.`],
  ["POP_EXCEPT", () => say`The handler ends, and the exception that was being handled before it is put back.`],
  ["SETUP_LOOP", (s) => say`Pushes a block for the loop. A ${"break"} will go to offset ${s.target}.`],
  ["SETUP_EXCEPT|SETUP_FINALLY", (s) => say`Pushes a block. Until it is popped, an exception goes to offset ${s.target}.`],
  ["POP_BLOCK", () => say`Pops the innermost block, which has ended normally.`],
  ["BREAK_LOOP", () => say`Pops blocks as far as the loop's, running any ${"finally"} on the way, and leaves the loop.`],
  ["BEGIN_FINALLY", () => say`Notes on the stack that the ${"finally"} block is entered with no exception.`],
  ["END_FINALLY|POP_FINALLY", () => say`Ends the block. The stack says why it was entered, and so whether to go on, return or raise again.`],
  ["(BEFORE|SETUP)(_ASYNC)?_WITH", (s) => say`Enters the context manager ${s.top}, and keeps its exit method on the stack.`],
  ["LOAD_SPECIAL", (s) => say`Looks up the method ${s.name} of ${s.top}.`],
  ["WITH_EXCEPT_START|WITH_CLEANUP(_START)?", () => say`Calls the context manager's exit method, with the exception if there is one.`],
  ["WITH_CLEANUP_FINISH", () => say`Swallows the exception if the exit method returned true.`],
].map(([pattern, words]) => [new RegExp(`^(?:${pattern})$`), words]);

function tellInstruction(event) {
  const { stack, next } = event;
  const instruction = event.owner.code.byOffset.get(event.offset);
  const pushed = next?.stack.at(-1);
  const words = INSTRUCTIONS.find(([pattern]) => pattern.test(event.opname))?.[1];
  const facts = {
    ...event, instruction, pushed, name: event.argrepr, target: String(instruction.target),
    top: stack.at(-1), second: stack.at(-2), third: stack.at(-3),
    grows: next?.stack.length > stack.length, result: pushed ? say`: ${pushed}` : [],
  };
  return words ? words(facts) : [];
}

function nameOf(frame) {
  return `${frame.code.function} #${frame.number}`;
}

function tellCall({ owner, arguments: given }) {
  const list = Object.entries(given).map(([name, value]) => `${name}=${value}`).join(", ");
  if (owner.code.function === "<module>") return say`The code of ${owner.code.file.split("/").at(-1)} starts, in a new frame.`;
  const start = say`${`${owner.code.function}(${list})`} gets a new frame, with its own variables and an empty operand stack.`;
  const flag = { generator: "CO_GENERATOR", coroutine: "CO_COROUTINE", "async generator": "CO_ASYNC_GENERATOR" }[owner.code.kind];
  return flag ? say`${start} Its code has the flag ${flag}, so the body will not run yet.` : start;
}

function tellResume({ owner, value, exception, before }) {
  if (exception) return say`${nameOf(owner)} is resumed with ${exception} thrown in, at the place where it stopped.`;
  if (before.status === "created") return say`${nameOf(owner)} is resumed for the first time. Its frame joins the chain, and the body starts.`;
  return say`${nameOf(owner)} is handed ${value}. Its frame rejoins the chain with that on top of its stack, as the value of the ${"yield"}.`;
}

function tellEnd({ ending }) {
  if (ending?.event === "exit") return [`The program has ended, with exit status ${ending.status}.`];
  if (ending) return [`The record is cut here, after ${ending.steps.toLocaleString("en")} steps. The program went on.`];
  return ["The record ends here: the program was still running, or its process was ended abruptly."];
}

const STORIES = {
  instruction: tellInstruction,
  call: tellCall,
  resume: tellResume,
  end: tellEnd,
  create: ({ value }) => say`The call gives back ${value} without running the body. The frame is parked inside it, with its arguments, until it is resumed.`,
  yield: ({ owner, value }) => say`${nameOf(owner)} yields ${value}. Its frame leaves the chain but is not destroyed: it is parked, and will go on from this place.`,
  return: ({ owner, value }) =>
    owner.code.kind === "plain"
      ? say`${nameOf(owner)} returns ${value}, and its frame is gone.`
      : say`${nameOf(owner)} returns ${value} and is finished. To whoever resumed it, that is the end of the iteration.`,
  raise: ({ owner, exception, handler }) =>
    handler === null
      ? say`${exception} is raised in ${nameOf(owner)}, which has no handler for this instruction.`
      : say`${exception} is raised in ${nameOf(owner)}. The stack is cut back, and the frame goes on at its handler, offset ${String(handler)}.`,
  unwind: ({ owner, exception }) => say`${exception} ends ${nameOf(owner)}, and passes to its caller.`,
};
