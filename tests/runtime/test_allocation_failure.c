/* Fails each allocation in turn, in the heap and from the system, while a fresh VM runs each program in allocating/.
 *
 * The run must succeed or end in MemoryError, the VM must then run the same program rightly, and freeing it must give
 * everything back. By default only a sample of the heap's is tried: the argument is the stride, and 1 tries all. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/internal.h"
#include "heap/quota.h"

#undef VALUES
#include "api/embedding.h"

static size_t stride = IS_SANITIZED ? 29 : 3;

/* ---- The system's allocators, as the linker wraps them ---- */

static size_t countdown;
static ptrdiff_t mapped_bytes;

static bool fails_now(void)
{
    if (!countdown || --countdown)
        return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
#define WRAP(name, failure, parameters, arguments)              \
    extern __typeof__(name) __real_##name, __wrap_##name;       \
    __typeof__(failure) __wrap_##name parameters                \
    {                                                           \
        return fails_now() ? failure : __real_##name arguments; \
    }

WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(mprotect, -1, (void *start, size_t size, int access), (start, size, access))

extern __typeof__(mmap) __real_mmap, __wrap_mmap;
extern __typeof__(munmap) __real_munmap, __wrap_munmap;

void *__wrap_mmap(void *wanted, size_t size, int access, int flags, int fd, off_t offset)
{
    void *start = fails_now() ? MAP_FAILED : __real_mmap(wanted, size, access, flags, fd, offset);

    mapped_bytes += start == MAP_FAILED || flags & MAP_FIXED ? 0 : (ptrdiff_t)size;
    return start;
}

int __wrap_munmap(void *start, size_t size)
{
    mapped_bytes -= (ptrdiff_t)size;
    return __real_munmap(start, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

/* ---- One trial ---- */

typedef struct Program {
    const char *path;
    char source[4096];
} Program;

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);

    close(fd);
    return fd;
}

static void discard_output(void *data, int stream, const char *bytes, size_t size)
{
}

static kr_vm *fresh_vm(void)
{
    return NEW_VM(.max_memory = 32 << 20, .write = discard_output);
}

/* The program's own handlers may wrap the MemoryError, or raise another error while they handle it. */
static void check_and_free(kr_vm *vm, kr_status status, const Program *program, size_t count)
{
    if (status != KR_OK && !strstr(kr_last_error(vm)->traceback, "MemoryError") &&
        strcmp(kr_last_error(vm)->type, "ExceptionGroup") != 0 && !strstr(kr_last_error(vm)->message, strerror(ENOMEM)))
        fail_msg("%s, allocation %zu: %s", program->path, count, kr_last_error(vm)->traceback);
    if (kr_exec(vm, program->source) != KR_OK)
        fail_msg("%s, after allocation %zu: %s", program->path, count, kr_last_error(vm)->traceback);
    kr_free(vm);
}

/* Each gives false once the run had fewer allocations than that. */
static bool fail_in_heap(const Program *program, size_t count)
{
    kr_vm *vm = fresh_vm();

    heap_fail_allocation(vm->vm, count);

    kr_status status = kr_exec(vm, program->source);
    bool has_failed = heap_fail_allocation(vm->vm, 0) == 0;
    check_and_free(vm, status, program, count);
    return has_failed;
}

static bool fail_in_system(const Program *program, size_t count)
{
    countdown = count;

    kr_vm *vm = fresh_vm();
    int error = errno;
    kr_status status = vm ? kr_exec(vm, program->source) : KR_OK;
    bool has_failed = countdown == 0;

    countdown = 0;
    if (vm)
        check_and_free(vm, status, program, count);
    else
        assert_int_equal(error, ENOMEM);
    return has_failed;
}

/* Gives the number of trials. */
static size_t try_each_program(bool (*trial)(const Program *program, size_t count), size_t step)
{
    int free_descriptor = lowest_free_descriptor();
    size_t trials = 0;
    glob_t found;

    assert_int_equal(glob(PROGRAMS "/*.py", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Program program = {found.gl_pathv[i]};
        int fd = open(program.path, O_RDONLY);

        assert_in_range(read(fd, program.source, sizeof program.source), 1, sizeof program.source - 1);
        close(fd);
        print_message("%s, from trial %zu\n", strrchr(program.path, '/') + 1, trials);
        for (size_t count = 1; trial(&program, count); count += step, trials++) {
            assert_int_equal(mapped_bytes, 0);
            assert_int_equal(lowest_free_descriptor(), free_descriptor);
        }
    }
    globfree(&found);
    print_message("%zu allocations were failed\n", trials);
    return trials;
}

static void test_each_allocation_in_the_heap(void **state)
{
    assert_true(try_each_program(fail_in_heap, stride) * stride > 1000);
}

static void test_each_allocation_from_the_system(void **state)
{
    assert_true(try_each_program(fail_in_system, 1) > 50);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {TEST(test_each_allocation_in_the_heap),
                                       TEST(test_each_allocation_from_the_system)};

    if (count > 1)
        stride = MAX(strtoul(arguments[1], NULL, 10), 1UL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
