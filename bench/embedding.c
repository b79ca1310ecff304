/* What embedding costs, each figure beside its yardstick. `make bench-embedding` runs it.
 *
 * The two sides of a comparison take turns, and the best round of each counts. */
#include <krait.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

enum { ROUNDS = 50, STARTS = 200, IDLE_VMS = 500, CALLS = 2000000 };

static const char mixed_work[] = "class Point:\n"
                                 "    def __init__(self, x, y): self.x, self.y = x, y\n"
                                 "    def moved(self, by): return Point(self.x + by, self.y - by)\n"
                                 "def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"
                                 "def work():\n"
                                 "    point, counts, total = Point(0, 0), {}, 0\n"
                                 "    for i in range(300_000):\n"
                                 "        point = point.moved(i & 7)\n"
                                 "        word = str(i % 1000)\n"
                                 "        counts[word] = counts.get(word, 0) + 1\n"
                                 "    for i in range(2_000_000): total += i * i & 255\n"
                                 "    return fibonacci(28), sum(n for n in range(500_000) if n % 3), sorted(counts)\n";

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        fprintf(stderr, "embedding: %s failed\n", what);
        exit(1);
    }
}

static kr_vm *vm_that_ran(const kr_options *options, const char *source)
{
    kr_vm *vm = kr_new(options);

    require(vm && kr_exec(vm, source) == KR_OK, source);
    return vm;
}

typedef struct Side {
    void (*run)(void *data);
    void *data;
} Side;

static void compare(const char *title, Side ours, const char *yardstick, Side theirs, double units_a_second,
                    const char *unit)
{
    Side sides[] = {ours, theirs};
    double best[] = {1e9, 1e9};

    for (int i = 0; i < 2 * ROUNDS; i++) {
        double start = now();

        sides[i % 2].run(sides[i % 2].data);

        double took = now() - start;
        best[i % 2] = took < best[i % 2] ? took : best[i % 2];
    }
    printf("%-34s %7.1f %s   %-26s %7.1f %s   ratio %.2f\n", title, best[0] * units_a_second, unit, yardstick,
           best[1] * units_a_second, unit, best[0] / best[1]);
}

/* ---- Starting ---- */

static void cycle_vms(void *unused)
{
    for (int i = 0; i < STARTS; i++)
        kr_free(vm_that_ran(NULL, "pass"));
}

static void spawn_programs(void *path)
{
    char *arguments[] = {path, NULL}, *environment[] = {NULL};

    for (int i = 0; i < STARTS; i++) {
        pid_t child;
        int status;

        require(posix_spawn(&child, path, NULL, NULL, arguments, environment) == 0 &&
                    waitpid(child, &status, 0) == child && status == 0,
                path);
    }
}

/* ---- Memory ---- */

static long status_kilobytes(const char *field)
{
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    long kilobytes = 0;

    require(file, "/proc/self/status");
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, field, strlen(field)) == 0)
            kilobytes = strtol(line + strlen(field), NULL, 10);
    }
    fclose(file);
    return kilobytes;
}

static void measure_idle_vms(void)
{
    static kr_vm *vms[IDLE_VMS];
    long resident = status_kilobytes("RssAnon:"), tables = status_kilobytes("VmPTE:");

    for (int i = 0; i < IDLE_VMS; i++)
        vms[i] = vm_that_ran(NULL, "pass");
    printf("%-34s %7ld KB   and %ld KB of the kernel's page tables\n", "An idle VM",
           (status_kilobytes("RssAnon:") - resident) / IDLE_VMS, (status_kilobytes("VmPTE:") - tables) / IDLE_VMS);
    for (int i = 0; i < IDLE_VMS; i++)
        kr_free(vms[i]);
}

/* ---- Calls and limits ---- */

static kr_value identity(kr_vm *vm, const kr_value *args, void *data)
{
    return args[0];
}

static void run_work(void *vm)
{
    require(kr_exec(vm, "work()") == KR_OK, "work()");
}

static void compare_calls(void)
{
    kr_vm *host = vm_that_ran(NULL, "def work():\n    for i in range(2_000_000): identity(i)");
    kr_vm *python = vm_that_ran(NULL, "def work():\n    for i in range(2_000_000): identity(i)\n"
                                      "def identity(x): return x");

    require(kr_define(host, kr_module(host, "__main__"), "identity(x)", identity, NULL), "kr_define");
    compare("A host call, in a loop", (Side){run_work, host}, "a Python call", (Side){run_work, python}, 1e9 / CALLS,
            "ns");
    kr_free(host);
    kr_free(python);
}

static void compare_limits(const char *title, uint64_t fuel)
{
    kr_options options = {sizeof options, .max_memory = 256 << 20, .timeout = 60, .fuel = fuel, .max_depth = 500};
    kr_vm *limited = vm_that_ran(&options, mixed_work), *unlimited = vm_that_ran(NULL, mixed_work);

    compare(title, (Side){run_work, limited}, "no limits", (Side){run_work, unlimited}, 1e3, "ms");
    kr_free(limited);
    kr_free(unlimited);
}

int main(int count, char **arguments)
{
    if (count != 2) {
        fputs("usage: embedding EMPTY_PROGRAM\n", stderr);
        return 2;
    }
    measure_idle_vms();
    compare("Create, run `pass`, free", (Side){cycle_vms}, "spawn an empty C program",
            (Side){spawn_programs, arguments[1]}, 1e6 / STARTS, "us");
    compare_calls();
    compare_limits("Memory, time and depth limits", 0);
    compare_limits("Those and a fuel limit", UINT64_MAX);
    return 0;
}
