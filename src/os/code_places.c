#include "os/code_places.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

typedef struct Visit {
    CodePlaceVisitor *visit;
    void *data;
} Visit;

bool os_is_library_name(const char *name)
{
    size_t size = strlen(name);

    return strstr(name, ".so.") || (size >= 3 && strcmp(name + size - 3, ".so") == 0);
}

/* A write to a library that is mapped changes the code that is running. */
static int visit_loaded(struct dl_phdr_info *library, size_t size, void *data)
{
    const Visit *visit = data;

    return strchr(library->dlpi_name, '/') && !visit->visit(library->dlpi_name, false, visit->data);
}

/* Where the loader looks for the libraries that `handle` asks for. */
static bool visit_search_path(void *handle, const Visit *visit)
{
    Dl_serinfo sizes;

    if (!handle || dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes) != 0)
        return true;

    Dl_serinfo *search = malloc(MAX(sizes.dls_size, sizeof sizes));
    if (!search)
        return false;
    *search = sizes;

    bool is_whole = dlinfo(handle, RTLD_DI_SERINFO, search) == 0;
    const Dl_serpath *folders = search->dls_serpath;
    for (size_t i = 0; is_whole && i < search->dls_cnt; i++)
        is_whole = visit->visit(folders[i].dls_name, true, visit->data);
    free(search);
    return is_whole;
}

static bool visit_list(const char *list, const Visit *visit)
{
    char *copy = strdup(list), *rest = copy;
    bool is_whole = copy;

    for (const char *path; is_whole && (path = strsep(&rest, ":"));)
        is_whole = !*path || visit->visit(path, false, visit->data);
    free(copy);
    return is_whole;
}

bool os_each_code_place(CodePlaceVisitor *visit, void *data)
{
    /* These name plug-ins of OpenSSL and the C library, or files that can name some. */
    static const char *const variables[] = {"OPENSSL_CONF", "OPENSSL_CONF_INCLUDE", "OPENSSL_MODULES",
                                            "OPENSSL_ENGINES", "GCONV_PATH"};
    Visit each = {visit, data};
    void *krait = NULL;

    dladdr1(variables, &(Dl_info){0}, &krait, RTLD_DL_LINKMAP);

    bool is_whole = !dl_iterate_phdr(visit_loaded, &each) && visit_search_path(krait, &each);
    for (size_t i = 0; is_whole && i < COUNT_OF(variables); i++)
        is_whole = visit_list(getenv(variables[i]) ?: "", &each);
    return is_whole;
}
