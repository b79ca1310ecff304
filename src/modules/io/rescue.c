/* Writing out buffered output from a signal handler, when the VM is stuck and the process is about to end.
 *
 * Nothing here allocates, takes a lock or raises. A stream that is in the middle of an operation is left alone, as
 * there is no telling how much of it has been written. */
#include "modules/io/text.h"

#include <unistd.h>

#include "heap/inspect.h"

static void write_whole(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t count = write(fd, data, size);

        if (count <= 0)
            return;
        data += count;
        size -= (size_t)count;
    }
}

/* False if nothing more can be added to its file. */
static bool rescue_buffered(Buffered *stream)
{
    if (!stream || !stream->file || !stream->file->is_open || stream->owner || buffered_ahead(stream))
        return false;
    if (stream->writing)
        write_whole(stream->file->fd, stream->data + stream->start, stream->end - stream->start);
    stream->start = stream->end;
    return true;
}

void io_rescue(Vm *vm, Value stream)
{
    Text *text = has_exact_spec(vm, stream, &text_wrapper_spec) ? (Text *)stream : NULL;
    Buffered *buffered = text ? text->buffered : as_native_buffered(vm, stream);

    if (!rescue_buffered(buffered) || !text)
        return;
    write_whole(buffered->file->fd, text->pending, text->pending_size);
    text->pending_size = 0;
}

static void rescue_file(Object *object, void *vm)
{
    if (is_open_on_disk(vm, to_value(object)))
        io_rescue(vm, to_value(object));
}

void io_rescue_files(Vm *vm)
{
    heap_each_finalizable(vm, rescue_file, vm);
}
