/* Shares one thread fairly among plug-ins that know nothing of each other: each has a VM, and gets the same slice of
 * fuel in turn. One never ends and one eats memory, yet the others finish, in the same round on every machine. */
#include <krait.h>
#include <stdio.h>
#include <string.h>

enum { SLICE = 10000, FUEL = 100 * SLICE };

typedef struct Plugin {
    const char *name, *source;
    kr_vm *vm; /* NULL once it has ended */
} Plugin;

static Plugin plugins[] = {
    {"spinner", "while True:\n"
                "    try:\n"
                "        while True: pass\n"
                "    except BaseException: pass\n"},
    {"primes", "primes = [n for n in range(2, 20_000) if all(n % d for d in range(2, int(n ** 0.5) + 1))]\n"
               "result = len(primes)\n"},
    {"hoarder", "kept = []\n"
                "while True: kept.append([0] * 100)\n"},
    {"sorter", "result = sorted(range(20_000), key=lambda n: str(n)[::-1])[-1]\n"},
};

enum { PLUGIN_COUNT = sizeof plugins / sizeof *plugins };

static kr_status take_turn(Plugin *plugin, int round)
{
    kr_vm *vm = plugin->vm;

    if (round > 1)
        return kr_resume(vm, kr_none(vm), SLICE, NULL);

    kr_value code = kr_compile(vm, plugin->source, strlen(plugin->source), plugin->name, KR_STATEMENTS);
    return kr_start(vm, code, 0, NULL, SLICE, NULL);
}

static void finish(Plugin *plugin, kr_status status, int round)
{
    const char *result = status == KR_OK ? kr_repr(plugin->vm, kr_eval(plugin->vm, "result")) : NULL;

    printf("round %3d: %s: %s\n", round, plugin->name, result ? result : kr_last_error(plugin->vm)->message);
    kr_free(plugin->vm);
    plugin->vm = NULL;
}

int main(void)
{
    kr_options options = KR_OPTIONS;

    options.max_memory = 8 << 20;
    options.fuel = FUEL;
    for (int i = 0; i < PLUGIN_COUNT; i++) {
        plugins[i].vm = kr_new(&options);
        if (!plugins[i].vm) {
            perror("kr_new");
            return 1;
        }
    }
    for (int round = 1, running = PLUGIN_COUNT; running; round++) {
        for (Plugin *plugin = plugins; plugin < plugins + PLUGIN_COUNT; plugin++) {
            if (!plugin->vm)
                continue;

            kr_status status = take_turn(plugin, round);
            if (status != KR_SLICE_ENDED) {
                finish(plugin, status, round);
                running--;
            }
        }
    }
    return 0;
}
