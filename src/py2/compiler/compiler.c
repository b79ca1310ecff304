/* The entry points of 2.7's compiler. */
#include "py2/compiler/generating.h"

Code *python2_compile(Vm *vm, const char *source, size_t size, const CompileOptions *options)
{
    SourceText text = text_decode(vm, source, size, options);
    int flags = options->flags;
    const Node *root = read_source(vm, &text, parse_mode(options), &flags);
    Program program = {{vm, &text.source, {vm}, flags, options->optimize}, &text, options->mode == COMPILE_SINGLE};

    return generate_program(&program, root);
}

static void read_only(Vm *vm, void *data)
{
    const Span *source = data;
    SourceText text = text_decode(vm, source->data, source->size, &(CompileOptions){NAME("")});

    read_source(vm, &text, PARSE_EXEC, &(int){0});
}

bool python2_parses(Vm *vm, const char *source, size_t size)
{
    return !protect(vm, read_only, &(Span){(char *)source, size});
}
