/* Gives a script one host function, and calls one of the script's.
 *
 *     cc hello.c $(pkg-config --cflags --libs krait) -o hello */
#include <krait.h>
#include <stdio.h>

static const char script[] = "from app import shout\n"
                             "def greet(name):\n"
                             "    shout(f'Hello, {name}')\n"
                             "    return len(name)\n";

static kr_value shout(kr_vm *vm, const kr_value *args, void *data)
{
    const char *text = kr_to_str(vm, args[0], NULL);

    if (!text)
        return NULL;
    printf("%s!\n", text);
    return kr_none(vm);
}

static kr_status greet(kr_vm *vm)
{
    if (!kr_define(vm, kr_module(vm, "app"), "shout(text: str)", shout, NULL) || kr_exec(vm, script) != KR_OK)
        return KR_ERROR;

    kr_value name = kr_str(vm, "world");
    int64_t letters;
    kr_status status = kr_to_int(vm, kr_call(vm, kr_eval(vm, "greet"), 1, &name), &letters);

    if (status == KR_OK)
        printf("That name has %d letters.\n", (int)letters);
    return status;
}

int main(void)
{
    kr_options options = KR_OPTIONS;

    options.max_memory = 16 << 20;
    options.timeout = 5.0;

    kr_vm *vm = kr_new(&options);
    if (!vm) {
        perror("kr_new");
        return 1;
    }

    kr_status status = greet(vm);
    if (status != KR_OK)
        fputs(kr_last_error(vm)->traceback, stderr);
    kr_free(vm);
    return status != KR_OK;
}
