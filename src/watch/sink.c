/* The file that a record goes to, and the copying of the program's output into a page.
 *
 * Output is written without the VM's lock, so nothing here touches the VM, and each line takes one write. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/utf8.h"
#include "watch/event.h"

enum {
    OUTPUT_PIECE = 1024,
    MAX_OUTPUT = 1 << 20,
    FIRST_PRIVATE_FD = 200, /* out of the way of the numbers that the program's files get */
};

void sink_write(Sink *sink, const char *data, size_t size)
{
    if (getpid() != sink->process)
        sink->is_closed = true;
    if (sink->is_mid_line) {
        sink->is_mid_line = false;
        sink_write(sink, "\n", 1);
    }
    while (size && !sink->is_closed) {
        ssize_t written = write(sink->fd, data, size);

        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            sink->is_closed = true;
            if (errno != EPIPE)
                dprintf(STDERR_FILENO, "krait: the record ends here, because it can't be written: %s\n",
                        strerror(errno));
        }
    }
}

static void copy_piece(Sink *sink, int fd, const char *text, size_t size)
{
    char line[OUTPUT_PIECE * MAX_JSON_GROWTH + 64];
    char *at =
        stpcpy(line, fd == STDOUT_FILENO ? "{\"event\":\"stdout\",\"text\":\"" : "{\"event\":\"stderr\",\"text\":\"");

    for (const char *end = text + size; text < end;) {
        const char *bracket = memchr(text, '<', (size_t)(end - text));

        at = json_escape(at, text, (size_t)((bracket ? bracket : end) - text));
        at = stpcpy(at, bracket ? "\\u003c" : "");
        text = bracket ? bracket + 1 : end;
    }
    sink_write(sink, line, (size_t)(stpcpy(at, "\"}\n") - line));
}

static void copy_output(Sink *sink, int fd, const char *text, size_t size)
{
    static const char notice[] = "\n[The rest of the output is left out of this page.]\n";

    while (size && sink->output_size < MAX_OUTPUT) {
        size_t piece = MIN(size, OUTPUT_PIECE);

        while (piece < size && piece > OUTPUT_PIECE - 3 && utf8_is_continuation(text[piece]))
            piece--;
        copy_piece(sink, fd, text, piece);
        text += piece;
        size -= piece;
        sink->output_size += piece;
        if (sink->output_size >= MAX_OUTPUT)
            copy_piece(sink, STDERR_FILENO, notice, sizeof notice - 1);
    }
}

static ssize_t write_and_copy(const Host *host, int fd, const void *buffer, size_t size)
{
    Sink *sink = (Sink *)host;
    ssize_t written = sink->inner->write(sink->inner, fd, buffer, size);

    if (written > 0 && (fd == STDOUT_FILENO || fd == STDERR_FILENO))
        copy_output(sink, fd, buffer, (size_t)written);
    return written;
}

static bool is_same_file(int one, int other)
{
    struct stat first, second;

    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* An event starts a line of its own, even amid the program's output. */
static ssize_t write_and_note_end(const Host *host, int fd, const void *buffer, size_t size)
{
    Sink *sink = (Sink *)host;
    ssize_t written = sink->inner->write(sink->inner, fd, buffer, size);

    if (written > 0 && is_same_file(fd, sink->fd))
        sink->is_mid_line = ((const char *)buffer)[written - 1] != '\n';
    return written;
}

bool watch_prepare(Sink *sink, const WatchOptions *options, Config *config)
{
    int fd = options->path ? open(options->path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)
                           : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return false;

    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
    if (moved >= 0)
        close(fd);
    *sink = (Sink){.host = *config->host, .inner = config->host, .fd = moved >= 0 ? moved : fd, .process = getpid()};

    /* Output must take its place among the events. */
    config->unbuffered |= !options->path || options->format == WATCH_PAGE;
    sink->host.write = options->format == WATCH_PAGE ? write_and_copy : write_and_note_end;
    config->host = &sink->host;
    return true;
}

void watch_finish(Sink *sink, const WatchOptions *options, int status)
{
    char line[64];

    if (options->format != WATCH_TEXT)
        sink_write(sink, line, (size_t)snprintf(line, sizeof line, "{\"event\":\"exit\",\"status\":%d}\n", status));
    sink->is_closed = true;
}
