/* The observer: follows every frame from its call to its end, and writes events for those that are shown.
 *
 * A frame is known by its address. That is enough because each one's start is seen, and replaces what was there. */
#include <unistd.h>

#include "bytecode/numbering.h"
#include "interp/call.h"
#include "watch/describe.h"
#include "watch/event.h"

enum {
    MAX_VARIABLES_SHOWN = 200,
    CALLERS_REFRESHED = 8, /* a page keeps up with the variables of so many callers, and of the outermost */
    GENERATORS_REFRESHED = 32,
};

typedef enum Activity { ACTIVITY_NONE, ACTIVITY_RUNNING, ACTIVITY_CREATED, ACTIVITY_SUSPENDED } Activity;

typedef struct KnownCode {
    Code *code;
    bool is_users;
    Listing *listing; /* NULL unless it is shown */
} KnownCode;

typedef struct KnownFrame {
    const KnownCode *code;
    Activity activity;
    Shown *shown;    /* or NULL */
    bool is_raising; /* and has run no instruction since. A handler that lowering added may raise again. */
} KnownFrame;

typedef struct Parked {
    const Label *generator;
    Shown *shown;
} Parked;

typedef struct Recorder {
    const WatchOptions *options;
    Sink *sink;
    Numbering code_numbers, frame_numbers, threads, files;
    VECTOR(KnownCode *) codes;
    VECTOR(KnownFrame *) frames;
    Parked generators[GENERATORS_REFRESHED]; /* the latest */
    size_t generator_count;
    int listing_count;
    uint64_t steps;
    bool is_cut;
} Recorder;

VM_STATE(Recorder, the_recorder)

/* ---- Writing ---- */

static void write_lines(Vm *vm, const Recorder *recorder, const Builder *lines)
{
    Builder safe;

    if (recorder->options->format == WATCH_PAGE) {
        builder_start(&safe);
        page_protect(vm, &safe, lines->data, lines->size);
        lines = &safe;
    }
    sink_write(recorder->sink, lines->data, lines->size);
}

static void cut_short(Vm *vm, Recorder *recorder)
{
    const WatchOptions *options = recorder->options;
    unsigned long long steps = recorder->steps;
    const Str *line = options->format == WATCH_TEXT
                          ? str_format(vm, "The trace is cut here, after %llu steps.\n", steps)
                          : str_format(vm, "{\"event\":\"cut\",\"steps\":%llu}\n", steps);

    sink_write(recorder->sink, line->data, line->size);
    recorder->is_cut = true;
    if (options->format == WATCH_PAGE) {
        recorder->sink->is_closed = true;
        line =
            str_format(vm, "krait: the page is cut after %llu steps (see --trace-limit); the program goes on\n", steps);
        vm->host->write(vm->host, STDERR_FILENO, line->data, line->size);
    }
}

static void write_event(Vm *vm, Recorder *recorder, const Event *event)
{
    Builder line;

    if (!recorder->is_cut && recorder->options->step_limit && recorder->steps == recorder->options->step_limit)
        cut_short(vm, recorder);
    if (recorder->is_cut)
        return;
    recorder->steps += event->kind < EVENT_VARIABLES;
    builder_start(&line);
    (recorder->options->format == WATCH_TEXT ? text_add_event : json_add_event)(vm, &line, event);
    write_lines(vm, recorder, &line);
}

static void write_listing(Vm *vm, Recorder *recorder, const Listing *listing)
{
    Str *filename = str_intern(vm, listing->code->filename);
    Builder lines;

    builder_start(&lines);
    if (recorder->options->format == WATCH_PAGE && numbering_find(vm, &recorder->files, to_value(filename)) < 0) {
        Span text = page_find_source(vm, recorder->options, filename);

        numbering_add(vm, &recorder->files, to_value(filename));
        if (text.data)
            json_add_source(vm, &lines, filename, text);
    }
    json_add_code(vm, &lines, listing);
    write_lines(vm, recorder, &lines);
}

/* ---- Which frames are shown ---- */

static KnownFrame *known_frame(Vm *vm, Recorder *recorder, const Frame *frame)
{
    size_t index = (size_t)numbering_add(vm, &recorder->frame_numbers, address_key(frame));

    while (recorder->frames.len <= index)
        vector_push(vm, &recorder->frames, heap_scratch(vm, sizeof(KnownFrame)));

    KnownFrame *known = recorder->frames.items[index];
    if (known->code && known->code->code != frame_code(frame))
        *known = (KnownFrame){0};
    return known;
}

static bool has_text(const Str *text, const char *part)
{
    return memmem(text->data, text->size, part, strlen(part));
}

/* Code with no file, such as exec runs, belongs to whoever runs it first. */
static bool is_users(Vm *vm, Recorder *recorder, const Frame *frame)
{
    const Str *filename = frame_code(frame)->filename;

    if (has_text(filename, "/<krait>/") || has_text(filename, "<frozen ") || has_text(filename, "/site-packages/") ||
        has_text(filename, "/dist-packages/"))
        return false;
    if (!filename->size || filename->data[0] != '<' || !frame->caller)
        return true;

    const KnownCode *caller = known_frame(vm, recorder, frame->caller)->code;
    return caller && caller->is_users;
}

static bool is_wanted(const WatchOptions *options, const Code *code)
{
    for (size_t i = 0; i < options->functions.count; i++) {
        const char *name = options->functions.items[i];
        if (str_equals_text(code->name, name) || str_equals_text(code->qualified_name, name))
            return true;
    }
    return options->functions.count == 0;
}

static const KnownCode *known_code(Vm *vm, Recorder *recorder, const Frame *frame)
{
    Code *code = frame_code(frame);
    int index = numbering_find(vm, &recorder->code_numbers, to_value(code));

    if (index >= 0 && (size_t)index < recorder->codes.len)
        return recorder->codes.items[index];

    KnownCode *known = heap_scratch(vm, sizeof *known);
    *known = (KnownCode){code, recorder->options->shows_library || is_users(vm, recorder, frame)};
    if (known->is_users && is_wanted(recorder->options, code)) {
        known->listing = listing_new(vm, code, ++recorder->listing_count);
        if (recorder->options->format != WATCH_TEXT)
            write_listing(vm, recorder, known->listing);
    }
    vector_push(vm, &recorder->codes, known);
    numbering_add(vm, &recorder->code_numbers, to_value(code));
    return known;
}

/* ---- Variables ---- */

static Dict *describe_registers(Vm *vm, const Frame *frame, size_t count)
{
    Dict *names = dict_new(vm);

    for (size_t i = 0; i < MIN(count, MAX_VARIABLES_SHOWN); i++) {
        if (frame->registers[i])
            dict_set(vm, names, frame_code(frame)->local_names->items[i], to_value(describe(vm, frame->registers[i])));
    }
    return names;
}

static bool is_special_name(const Str *name)
{
    return name->size > 4 && memcmp(name->data, "__", 2) == 0 && memcmp(name->data + name->size - 2, "__", 2) == 0;
}

static Dict *describe_variables(Vm *vm, const Frame *frame)
{
    Dict *names = describe_registers(vm, frame, frame_code(frame)->local_names->len);
    Value namespace = frame_namespace(frame), name, value;

    if (!namespace || !is_dict(namespace))
        return names;
    for (size_t at = 0; dict_len(names) < MAX_VARIABLES_SHOWN && dict_next(as_dict(namespace), &at, &name, &value);) {
        if (is_exact_str(name) && !(namespace == to_value(frame->function->globals) && is_special_name(as_str(name))))
            dict_set_default(vm, names, name, to_value(describe(vm, value)));
    }
    return names;
}

static void write_variables(Vm *vm, Recorder *recorder, const Frame *frame, Shown *shown)
{
    Dict *now = describe_variables(vm, frame), *changed = dict_new(vm);
    Value name, value;

    for (size_t at = 0; dict_next(now, &at, &name, &value);) {
        Value before = dict_pop(vm, shown->variables, name);
        if (!before || !str_equal(as_str(before), as_str(value)))
            dict_set(vm, changed, name, value);
    }
    for (size_t at = 0; dict_next(shown->variables, &at, &name, NULL);)
        dict_set(vm, changed, name, NONE);
    shown->variables = now;
    if (dict_len(changed))
        write_event(vm, recorder, &(Event){EVENT_VARIABLES, shown, .names = changed});
}

/* A cell or a list can change under a frame that is not running. */
static void refresh_other_frames(Vm *vm, Recorder *recorder, const Frame *frame)
{
    int count = 0;

    for (frame = frame->caller; frame; frame = frame->caller) {
        Shown *shown = count < CALLERS_REFRESHED || !frame->caller ? known_frame(vm, recorder, frame)->shown : NULL;

        if (shown) {
            write_variables(vm, recorder, frame, shown);
            count++;
        }
    }
    for (Parked *parked = recorder->generators; parked < recorder->generators + GENERATORS_REFRESHED; parked++) {
        const Generator *generator = parked->shown ? (Generator *)parked->generator->target : NULL;

        if (generator && generator->state < GENERATOR_RUNNING)
            write_variables(vm, recorder, generator_frame(generator), parked->shown);
        if (parked->shown && (!generator || generator->state == GENERATOR_FINISHED)) {
            write_event(vm, recorder, &(Event){EVENT_DISCARD, parked->shown});
            *parked = (Parked){0};
        }
    }
}

/* ---- What frames do ---- */

static void find_place(Vm *vm, Recorder *recorder, const Frame *frame, Shown *shown)
{
    shown->caller = NULL;
    for (frame = frame->caller; frame && !shown->caller; frame = frame->caller) {
        const KnownFrame *known = known_frame(vm, recorder, frame);
        shown->caller = known->activity == ACTIVITY_RUNNING ? known->shown : NULL;
    }
    shown->depth = shown->caller ? shown->caller->depth + 1 : 0;
    shown->thread = 1 + numbering_add(vm, &recorder->threads, address_key(vm->thread));
}

/* The frame has been called or resumed. */
static void enter(Vm *vm, Recorder *recorder, const Frame *frame, KnownFrame *known, Value sent, Value thrown)
{
    Activity before = known->activity;

    if (before == ACTIVITY_NONE) {
        *known = (KnownFrame){known_code(vm, recorder, frame)};
        if (known->code->listing) {
            known->shown = heap_scratch(vm, sizeof(Shown));
            *known->shown = (Shown){next_number(vm), known->code->listing, .variables = dict_new(vm)};
        }
    }
    known->activity = ACTIVITY_RUNNING;
    if (!known->shown)
        return;

    Event event = {before == ACTIVITY_NONE ? EVENT_CALL : EVENT_RESUME, known->shown};
    find_place(vm, recorder, frame, known->shown);
    if (before == ACTIVITY_NONE)
        event.names = describe_registers(vm, frame, (size_t)code_parameter_count(frame_code(frame)));
    else if (thrown)
        event.exception = describe(vm, thrown);
    else
        event.value = describe(vm, sent ? sent : NONE);
    write_event(vm, recorder, &event);
}

static void write_instruction(Vm *vm, Recorder *recorder, const Frame *frame, Shown *shown, const Listed *listed)
{
    if (recorder->options->format != WATCH_TEXT)
        write_variables(vm, recorder, frame, shown);
    if (recorder->options->format == WATCH_PAGE)
        refresh_other_frames(vm, recorder, frame);
    write_event(vm, recorder,
                &(Event){EVENT_INSTRUCTION, shown, .instruction = listed,
                         .stacks = frame_stacks(vm, frame, shown->listing, listed),
                         .handler = frame_handler_offset(frame, shown->listing)});
}

static void step(Vm *vm, Recorder *recorder, const Frame *frame, KnownFrame *known)
{
    const TracePoint *point = EXTENSION(frame->pc, TracePoint);
    int flags = frame->pc->x;

    if (known->activity != ACTIVITY_RUNNING)
        enter(vm, recorder, frame, known, point->depth ? trace_slot(frame, point->depth - 1) : EMPTY, EMPTY);

    Shown *shown = known->shown;
    const Listed *listed =
        shown && flags & TRACE_STARTS_INSTRUCTION ? listing_find(shown->listing, point->offset) : NULL;
    if (listed) {
        known->is_raising = false;
        write_instruction(vm, recorder, frame, shown, listed);
    }
    if (!(flags & TRACE_LEAVES))
        return;

    /* An async generator wraps and yields in one step. */
    if (listed && flags & TRACE_SUSPENDS && (listed = listing_find(shown->listing, listed->instruction.end)) &&
        listed->instruction.opcode == BC_YIELD_VALUE && listed[-1].instruction.opcode != BC_YIELD_VALUE &&
        listed[-1].instruction.opcode != BC_YIELD_FROM)
        write_instruction(vm, recorder, frame, shown, listed);
    known->activity = flags & TRACE_SUSPENDS ? ACTIVITY_SUSPENDED : ACTIVITY_NONE;
    if (shown)
        write_event(vm, recorder,
                    &(Event){flags & TRACE_SUSPENDS ? EVENT_YIELD : EVENT_RETURN, shown,
                             .value = describe(vm, trace_leaving_value(frame))});
}

/* The frame lives on in the generator, which takes its number. */
static void move_to_generator(Vm *vm, Recorder *recorder, KnownFrame *known, Value generator)
{
    Shown *shown = known->shown;

    *known_frame(vm, recorder, generator_frame((Generator *)generator)) =
        (KnownFrame){known->code, ACTIVITY_CREATED, shown};
    *known = (KnownFrame){0};
    if (!shown)
        return;

    Parked parked = {label_attach(vm, generator, shown->number), shown};
    recorder->generators[recorder->generator_count++ % GENERATORS_REFRESHED] = parked;
    if (recorder->options->format != WATCH_TEXT)
        write_variables(vm, recorder, generator_frame((Generator *)generator), shown);
    write_event(vm, recorder, &(Event){EVENT_CREATE, shown, .value = describe(vm, generator)});
}

static void follow_exception(Vm *vm, Recorder *recorder, const Frame *frame, KnownFrame *known, EventKind kind,
                             Value exception)
{
    if (known->shown && !(kind == EVENT_RAISE && known->is_raising))
        write_event(vm, recorder,
                    &(Event){kind, known->shown, .exception = describe(vm, exception),
                             .handler = frame_handler_offset(frame, known->shown->listing)});
    known->is_raising = true;
    if (kind == EVENT_UNWIND)
        known->activity = ACTIVITY_NONE;
}

static void observe(Vm *vm, Observation observation, Value value)
{
    Recorder *recorder = the_recorder(vm);
    const Frame *frame = vm->run.frame;
    KnownFrame *known = known_frame(vm, recorder, frame);

    /* An exception may be thrown in, and before 3.11 a generator is made, before any instruction runs. */
    if (observation != OBSERVED_STEP && known->activity != ACTIVITY_RUNNING)
        enter(vm, recorder, frame, known, EMPTY, value);
    if (observation == OBSERVED_STEP)
        step(vm, recorder, frame, known);
    else if (observation == OBSERVED_GENERATOR)
        move_to_generator(vm, recorder, known, value);
    else
        follow_exception(vm, recorder, frame, known, observation == OBSERVED_RAISE ? EVENT_RAISE : EVENT_UNWIND, value);
    if (recorder->is_cut || recorder->sink->is_closed)
        tracing_set_observer(vm, NULL);
}

static void start(Vm *vm, void *data)
{
    const Recorder *recorder = data;
    Builder head;

    *the_recorder(vm) = *recorder;
    builder_start(&head);
    if (recorder->options->format == WATCH_PAGE)
        page_add_head(vm, &head);
    if (recorder->options->format != WATCH_TEXT)
        json_add_start(vm, &head, recorder->options);
    sink_write(recorder->sink, head.data, head.size);
    tracing_set_observer(vm, observe);
}

bool watch_start(Vm *vm, const WatchOptions *options, Sink *sink)
{
    return !protect(vm, start, &(Recorder){options, sink});
}
