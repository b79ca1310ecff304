/* See python2_hint.h. */
#include "cli/python2_hint.h"

#include "compiler/compilation.h"
#include "object/object.h"
#include "py2/compiler/compiler.h"
#include "runtime/import.h"
#include "runtime/report.h"
#include "runtime/runtime.h"

#pragma weak python2_parses

static void parse_as_python3(Vm *vm, void *data)
{
    const Span *source = data;

    compile_parse(vm, source->data, source->size, &(CompileOptions){NAME("")}, &(Source){0});
}

void hint_at_python2(Vm *vm, Value error, Span program, Str *program_name)
{
    if (!python2_parses || vm->dialect || !exception_is(vm, error, EXC_SyntaxError))
        return;
    if (vm->config->warning_options.count) /* the error may be a mere warning that a filter has promoted */
        return;

    Value filename = get_attr(vm, error, NAME("filename"));
    bool is_program = program_name && filename == to_value(program_name);

    if (!is_str(filename) || (!is_program && !read_regular_file(vm, as_str(filename), &program)))
        return;
    if (python2_parses(vm, program.data, program.size) && protect(vm, parse_as_python3, &program))
        report_text(vm, NAME("krait: this looks like Python 2, which runs with --lang 2.7\n"));
}
