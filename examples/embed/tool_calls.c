/* Runs a script whose tools are answered by the host's own loop. Each call pauses the run, so the host is free to ask a
 * person, wait for a server or serve other scripts before it answers, and the script stays ordinary Python. */
#include <krait.h>
#include <stdio.h>
#include <string.h>

static const char script[] = "from tools import temperature\n"
                             "cities = sorted(['Cairo', 'Oslo', 'Lima'], key=temperature)\n"
                             "print('Coldest first:', ', '.join(cities))\n"
                             "try:\n"
                             "    temperature('Atlantis')\n"
                             "except LookupError as error:\n"
                             "    print('The tool failed:', error)\n";

/* NULL makes the call raise. */
static kr_value temperature(kr_vm *vm, kr_value arguments)
{
    static const struct {
        const char *city;
        double degrees;
    } readings[] = {{"Cairo", 31.5}, {"Lima", 19.0}, {"Oslo", -4.5}};
    const char *city = kr_to_str(vm, kr_get_item(vm, arguments, kr_str(vm, "city")), NULL);

    if (!city)
        return NULL;
    for (size_t i = 0; i < sizeof readings / sizeof *readings; i++) {
        if (strcmp(city, readings[i].city) == 0)
            return kr_float(vm, readings[i].degrees);
    }
    return kr_raise(vm, "LookupError", "no station in %s", city);
}

static kr_status serve(kr_vm *vm)
{
    /* With no C function, a call pauses the run and gives (name, arguments). */
    if (!kr_define(vm, kr_module(vm, "tools"), "temperature(city: str)", NULL, NULL))
        return KR_ERROR;

    kr_value code = kr_compile(vm, script, strlen(script), "agent.py", KR_STATEMENTS), call;
    size_t scope = kr_begin_scope(vm);
    kr_status status = kr_start(vm, code, 0, NULL, 0, &call);

    while (status == KR_PAUSED) {
        const char *text = kr_repr(vm, call);
        kr_value answer = temperature(vm, kr_get_item(vm, call, kr_int(vm, 1)));

        printf("call: %s\n", text ? text : "?");
        kr_keep(vm, answer);
        kr_end_scope(vm, scope); /* or a long conversation would keep every call */
        status = kr_resume(vm, answer, 0, &call);
        kr_drop(vm, answer);
    }
    return status;
}

static void write_output(void *data, int stream, const char *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream == 1 ? stdout : stderr);
}

int main(void)
{
    kr_options options = KR_OPTIONS;

    options.timeout = 5.0; /* of the script's own time: the clock stops while it is paused */
    options.write = write_output;

    kr_vm *vm = kr_new(&options);
    if (!vm) {
        perror("kr_new");
        return 1;
    }

    kr_status status = serve(vm);
    if (status != KR_OK)
        fputs(kr_last_error(vm)->traceback, stderr);
    kr_free(vm);
    return status != KR_OK;
}
