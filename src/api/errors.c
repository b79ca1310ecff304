/* The latest failure. It is only an exception until the host asks for its description, which is kept outside the heap,
 * and is complete but for the message even if the VM is full or stopped. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/internal.h"
#include "interp/frame.h"
#include "object/codec.h"
#include "runtime/report.h"

static bool is_stop(kr_status status)
{
    return status != KR_ERROR && status != KR_MEMORY_LIMIT;
}

/* Or the failure would hold on to all that the script had built. */
static void clear_variables(Vm *vm, const Exception *exception)
{
    for (const Traceback *entry = exception->traceback; entry; entry = entry->next) {
        FrameObject *frame = (FrameObject *)entry->frame;
        if (frame->finished)
            frame_object_clear(vm, frame);
    }
}

kr_status failure_record(kr_vm *api, const Request *request)
{
    api->roots->exception = request->exception;
    api->failure_count++;
    if (request->exception && !api->is_entered)
        clear_variables(api->vm, as_exception(request->exception));
    return api->failure = request->status;
}

kr_status failure_pass_on(kr_vm *api)
{
    if (api->failure == KR_OK)
        kr_raise(api, "SystemError", "the host passed NULL for a value, but nothing has failed");
    return api->failure;
}

void failure_raise(kr_vm *api)
{
    Vm *vm = api->vm;
    Value exception = api->roots->exception;

    if (api->failure == KR_OK)
        raise_error(vm, EXC_SystemError, "the host gave NULL for a value, but nothing has failed");
    if (is_stop(api->failure)) {
        limits_interrupt(vm); /* unless it is stopped already */
        vm_handle_poll(vm);
    }
    if (!exception)
        raise_no_memory(vm);
    api->roots->exception = EMPTY;
    api->failure = KR_OK;
    raise_value(vm, exception);
}

/* ---- Raising ---- */

static Value raise_named(Vm *vm, const Request *request)
{
    static const char *const names[] = {
#define X(name, base) #name,
        EXCEPTION_TYPES(X)
#undef X
    };
    const char *message = request->data;

    if (!message)
        raise_no_memory(vm);
    for (ExceptionId id = 0; id < EXCEPTION_COUNT; id++) {
        if (strcmp(request->text, names[id]) == 0)
            raise_error_of(vm, exception_type(vm, id), "%U",
                           str_decode_utf8(vm, message, strlen(message), "replace", NULL));
    }
    raise_error(vm, EXC_SystemError, "kr_raise: no built-in exception is named '%U'", api_str(vm, request->text));
}

kr_value kr_raise(kr_vm *api, const char *type, const char *format, ...)
{
    va_list arguments;
    char *message;

    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    API_STATUS(api, raise_named, .text = type, .data = message);
    free(message);
    return NULL;
}

static Value raise_given(Vm *vm, const Request *request)
{
    Value exception = request->values.values[0];

    if (is_exception_class(vm, exception))
        exception = call(vm, exception, NO_ARGS);
    if (!is_exception(exception))
        raise_error(vm, EXC_TypeError, "exceptions must derive from BaseException");
    raise_value(vm, exception);
}

kr_value kr_raise_value(kr_vm *api, kr_value exception)
{
    return API_VALUE(api, raise_given, VALUES(exception));
}

/* ---- Describing ---- */

static const char no_text[] = "";

static const char *copy_text(const char *text, size_t size)
{
    const char *copy = strndup(text, size);

    return copy ? copy : no_text;
}

static const char *copy_str(const Str *str)
{
    return copy_text(str->data, str->size);
}

static void free_text(const char *text)
{
    if (text != no_text)
        free((char *)text);
}

static void replace_text(const char **text, const Str *str)
{
    free_text(*text);
    *text = copy_str(str);
}

static void add_frame(kr_error *error, const Str *file, const char *function, int line)
{
    ((kr_frame *)error->frames)[error->frame_count++] = (kr_frame){copy_str(file), function, line};
}

static void describe_frames(kr_error *error, const Exception *exception)
{
    size_t room = 1; /* for the place of a syntax error */

    for (const Traceback *entry = exception->traceback; entry; entry = entry->next)
        room++;
    error->frames = calloc(room, sizeof(kr_frame));
    for (const Traceback *entry = exception->traceback; entry && error->frames; entry = entry->next)
        add_frame(error, entry->code->filename, copy_str(entry->code->name),
                  entry->line >= 0 ? entry->line : code_line_at(entry->code, entry->offset));
}

static Value describe_in_words(Vm *vm, const Request *request)
{
    kr_error *error = request->data;
    Value exception = error->exception;

    if (exception_is(vm, exception, EXC_SyntaxError) && error->frames) {
        Value file = get_attr(vm, exception, NAME("filename")), line = get_attr(vm, exception, NAME("lineno"));
        if (is_str(file) && is_small_int(line))
            add_frame(error, as_str(file), no_text, (int)as_small_int(line));
    }
    replace_text(&error->traceback, exception_report(vm, exception));
    if (!is_stop(error->status))
        replace_text(&error->message, value_str(vm, exception));
    return NONE;
}

void failure_release(kr_vm *api)
{
    kr_error *error = &api->error;

    for (size_t i = 0; i < error->frame_count; i++) {
        free_text(error->frames[i].file);
        free_text(error->frames[i].function);
    }
    free((kr_frame *)error->frames);
    free_text(error->type);
    free_text(error->message);
    free_text(error->traceback);
    *error = (kr_error){0};
}

static const char *message_for(kr_status status, Value exception)
{
    static const Stop stops[] = {[KR_MEMORY_LIMIT] = STOP_MEMORY,
                                 [KR_TIME_LIMIT] = STOP_TIME,
                                 [KR_FUEL_LIMIT] = STOP_FUEL,
                                 [KR_INTERRUPTED] = STOP_INTERRUPT};

    return status != KR_ERROR ? stop_message(stops[status]) : exception ? "" : "the system refused a stack or a thread";
}

/* Works on a copy, because the exception's __str__ may call host functions that fail and describe their own errors. */
static void describe(kr_vm *api)
{
    Value exception = api->roots->exception;
    uint64_t count = api->failure_count;
    const char *message = message_for(api->failure, exception);
    kr_error error = {api->failure, no_text, copy_text(message, strlen(message)), no_text, .exception = exception};

    if (exception) {
        Request request = {describe_in_words, .data = &error, .exception = exception};

        error.type = copy_str(type_of(api->vm, exception)->name);
        describe_frames(&error, as_exception(exception));
        api_attempt(api, &request);
    }
    failure_release(api);
    api->error = error;
    api->failure = error.status;
    api->roots->exception = exception;
    api->failure_count = api->described_count = count;
}

const kr_error *kr_last_error(kr_vm *api)
{
    if (api->failure == KR_OK)
        return NULL;
    if (api->described_count != api->failure_count)
        describe(api);
    return &api->error;
}
