/* Loads a library and finds its functions. */
#include "modules/shared_library.h"

#include "heap/error.h"
#include "os/os.h"

void shared_library_bind(Vm *vm, const char *module, const char *file, const char *const *names, void *pointers)
{
    void *library = os_library_open(file);

    for (void **pointer = pointers; *names; names++, pointer++) {
        *pointer = library ? os_library_symbol(library, *names) : NULL;
        if (!*pointer)
            raise_error(vm, EXC_ImportError, "%s needs the library %s: %s", module, file, os_library_error());
    }
}
