/* The _locale module, behind locale. The C library's locale belongs to the process, so every VM in it shares one. */
#include "base/utf8.h"
#include "modules/error_class.h"
#include "modules/io/io.h"
#include "modules/system.h"
#include "object/builder.h"
#include "object/gate.h"
#include "object/object.h"

#include <errno.h>
#include <langinfo.h>
#include <libintl.h>
#include <limits.h>
#include <locale.h>
#include <wchar.h>

static const ErrorClassSpec locale_error = {"locale.Error", EXC_Exception};

/* A sandbox may ask for the locale that there is, by its name or as the default. Gives NULL for no change. */
static const char *permitted_change(Vm *vm, int category, const char *wanted)
{
    if (!wanted || !is_sandboxed(vm))
        return wanted;

    const char *current = setlocale(category, NULL);
    if (*wanted && current && strcmp(wanted, current) != 0)
        require_grant(vm, GRANT_ALL, "changing the locale");
    return NULL;
}

static Value locale_setlocale(Vm *vm, Value module, const Arg *arg)
{
    const char *name = setlocale((int)arg[0].index, permitted_change(vm, (int)arg[0].index, arg[1].text));

    if (!name)
        raise_error_of(vm, error_class(vm, &locale_error),
                       arg[1].text ? "unsupported locale setting" : "locale query failed");
    return os_text(vm, name);
}

/* The sizes of groups of digits, with the 0 or CHAR_MAX that says how they go on. */
static Value group_sizes(Vm *vm, const char *sizes)
{
    List *list = list_new(vm, 0);

    for (size_t i = 0; sizes[0] && (i == 0 || (sizes[i - 1] && sizes[i - 1] != CHAR_MAX)); i++)
        list_append(vm, list, small_int(sizes[i]));
    return to_value(list);
}

static Value char_value(Vm *vm, char number)
{
    return small_int(number);
}

static Value locale_localeconv(Vm *vm, Value module, const Arg *arg)
{
    const struct lconv *conventions = localeconv();
    Dict *dict = dict_new(vm);

#define ADD(field, convert) dict_set_str(vm, dict, NAME(#field), convert(vm, conventions->field))
    ADD(int_curr_symbol, os_text);
    ADD(currency_symbol, os_text);
    ADD(mon_decimal_point, os_text);
    ADD(mon_thousands_sep, os_text);
    ADD(mon_grouping, group_sizes);
    ADD(positive_sign, os_text);
    ADD(negative_sign, os_text);
    ADD(int_frac_digits, char_value);
    ADD(frac_digits, char_value);
    ADD(p_cs_precedes, char_value);
    ADD(p_sep_by_space, char_value);
    ADD(n_cs_precedes, char_value);
    ADD(n_sep_by_space, char_value);
    ADD(p_sign_posn, char_value);
    ADD(n_sign_posn, char_value);
    ADD(decimal_point, os_text);
    ADD(thousands_sep, os_text);
    ADD(grouping, group_sizes);
#undef ADD
    return to_value(dict);
}

static const wchar_t *wide_text(Vm *vm, Str *str)
{
    wchar_t *wide = heap_payload(vm, (str->length + 1) * sizeof *wide);
    const char *at = str_text(vm, str);

    for (size_t i = 0; i < str->length; i++)
        wide[i] = (wchar_t)utf8_decode(&at);
    return wide;
}

static Value locale_strcoll(Vm *vm, Value module, const Arg *arg)
{
    return small_int(wcscoll(wide_text(vm, arg[0].str), wide_text(vm, arg[1].str)));
}

static Value locale_strxfrm(Vm *vm, Value module, const Arg *arg)
{
    const wchar_t *text = wide_text(vm, arg[0].str);
    size_t length = wcsxfrm(NULL, text, 0);
    wchar_t *weights = heap_payload(vm, heap_array_size(vm, length + 1, sizeof *weights));
    Builder key;

    wcsxfrm(weights, text, length + 1);
    builder_start(&key);
    for (size_t i = 0; i < length; i++)
        builder_add_code_point(vm, &key, MIN((uint32_t)weights[i], MAX_CODE_POINT));
    return to_value(builder_to_str(vm, &key));
}

// clang-format off
#define C(name) {#name, name}
static const IntConstant categories[] = {
    C(LC_CTYPE), C(LC_NUMERIC), C(LC_TIME), C(LC_COLLATE), C(LC_MONETARY), C(LC_MESSAGES), C(LC_ALL), C(CHAR_MAX), {0},
};

static const IntConstant items[] = {
    C(DAY_1), C(DAY_2), C(DAY_3), C(DAY_4), C(DAY_5), C(DAY_6), C(DAY_7),
    C(ABDAY_1), C(ABDAY_2), C(ABDAY_3), C(ABDAY_4), C(ABDAY_5), C(ABDAY_6), C(ABDAY_7),
    C(MON_1), C(MON_2), C(MON_3), C(MON_4), C(MON_5), C(MON_6), C(MON_7), C(MON_8), C(MON_9), C(MON_10), C(MON_11),
    C(MON_12), C(ABMON_1), C(ABMON_2), C(ABMON_3), C(ABMON_4), C(ABMON_5), C(ABMON_6), C(ABMON_7), C(ABMON_8),
    C(ABMON_9), C(ABMON_10), C(ABMON_11), C(ABMON_12), C(RADIXCHAR), C(THOUSEP), C(CRNCYSTR), C(AM_STR), C(PM_STR),
    C(D_T_FMT), C(D_FMT), C(T_FMT), C(T_FMT_AMPM), C(ERA), C(ERA_D_FMT), C(ERA_D_T_FMT), C(ERA_T_FMT), C(ALT_DIGITS),
    C(YESEXPR), C(NOEXPR), C(CODESET), C(_DATE_FMT), {0},
};
#undef C
// clang-format on

static Value locale_getencoding(Vm *vm, Value module, const Arg *arg)
{
    return to_value(NAME(LOCALE_ENCODING));
}

/* Up to `count` strings that follow one another, joined by semicolons as POSIX would have them. */
static Value joined_strings(Vm *vm, const char *next, size_t count)
{
    List *strings = list_new(vm, 0);

    for (; strings->len < count && *next; next += strlen(next) + 1)
        list_append(vm, strings, os_text(vm, next));
    return to_value(str_join(vm, NAME(";"), strings->items, strings->len));
}

static Value locale_nl_langinfo(Vm *vm, Value module, const Arg *arg)
{
    enum { MOST_DIGITS = 100 };

    if (arg[0].index == CODESET)
        return locale_getencoding(vm, module, NULL);
    if (arg[0].index == ALT_DIGITS)
        return joined_strings(vm, nl_langinfo(ALT_DIGITS), MOST_DIGITS);
    if (arg[0].index == ERA)
        return joined_strings(vm, nl_langinfo(ERA), (uint32_t)(uintptr_t)nl_langinfo(_NL_TIME_ERA_NUM_ENTRIES));
    /* Some other items are numbers, which the C library returns in the guise of pointers. */
    for (const IntConstant *item = items; item->name; item++) {
        if (item->value == arg[0].index)
            return os_text(vm, nl_langinfo((nl_item)item->value));
    }
    raise_error(vm, EXC_ValueError, "unsupported langinfo constant");
}

/* ---- The C library's message catalogues, which it reads by itself and keeps for the whole process ---- */

static Value translation(Vm *vm, const char *domain, const char *message, int category)
{
    require_grant(vm, GRANT_ALL, "the C library's message catalogues");
    return os_text(vm, dcgettext(domain, message, category));
}

static Value locale_gettext(Vm *vm, Value module, const Arg *arg)
{
    return translation(vm, NULL, arg[0].text, LC_MESSAGES);
}

static Value locale_dgettext(Vm *vm, Value module, const Arg *arg)
{
    return translation(vm, arg[0].text, arg[1].text, LC_MESSAGES);
}

static Value locale_dcgettext(Vm *vm, Value module, const Arg *arg)
{
    return translation(vm, arg[0].text, arg[1].text, (int)arg[2].index);
}

static Value locale_textdomain(Vm *vm, Value module, const Arg *arg)
{
    require_grant(vm, GRANT_ALL, "the C library's message catalogues");

    const char *domain = textdomain(arg[0].text);
    if (!domain)
        raise_errno(vm);
    return os_text(vm, domain);
}

static Value bind_domain(Vm *vm, __typeof__(bindtextdomain) bind, const char *domain, const char *setting)
{
    require_grant(vm, GRANT_ALL, "the C library's message catalogues");
    errno = 0;
    setting = bind(domain, setting);
    if (!setting && errno)
        raise_errno(vm);
    return setting ? os_text(vm, setting) : NONE;
}

static Value locale_bindtextdomain(Vm *vm, Value module, const Arg *arg)
{
    const char *folder = arg[1].value == NONE ? NULL : path_bytes(vm, path_from_value(vm, arg[1].value));

    if (!*arg[0].text)
        raise_error_of(vm, error_class(vm, &locale_error), "domain must be a non-empty string");
    return bind_domain(vm, bindtextdomain, arg[0].text, folder);
}

static Value locale_bind_codeset(Vm *vm, Value module, const Arg *arg)
{
    return bind_domain(vm, bind_textdomain_codeset, arg[0].text, arg[1].text);
}

static const Method functions[] = {
    {"setlocale(category: int, locale: text | None = None, /)", locale_setlocale,
     "Set a category's locale, if one is given, and return it."},
    {"localeconv()", locale_localeconv, "Return how the locale writes numbers and money."},
    {"strcoll(os1: str, os2: str, /)", locale_strcoll, "Compare two strings as the locale sorts them."},
    {"strxfrm(string: str, /)", locale_strxfrm, "Return a key that sorts as the locale sorts the string."},
    {"nl_langinfo(key: int, /)", locale_nl_langinfo, "Return one of the locale's names or formats."},
    {"gettext(msg: text, /)", locale_gettext, "Translate a message of the current domain."},
    {"dgettext(domain: text | None, msg: text, /)", locale_dgettext, "Translate a message of a domain."},
    {"dcgettext(domain: text | None, msg: text, category: int, /)", locale_dcgettext,
     "As dgettext, by the locale of a category."},
    {"textdomain(domain: text | None, /)", locale_textdomain,
     "Set the current domain, if one is given, and return it."},
    {"bindtextdomain(domain: text, dir, /)", locale_bindtextdomain,
     "Set the folder of a domain's catalogues, if one is given, and return it."},
    {"bind_textdomain_codeset(domain: text, codeset: text | None)", locale_bind_codeset,
     "Set the encoding of a domain's translations, if one is given, and return it."},
    {"getencoding()", locale_getencoding, "Return the locale's encoding."},
    {0},
};

static void locale_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "Error", to_value(error_class(vm, &locale_error)));
    module_add_constants(vm, module, categories);
    module_add_constants(vm, module, items);
}

const ModuleSpec locale_module = {
    .name = "_locale",
    .doc = "The C library's locale. Import locale, which gives all of this and more.",
    .functions = functions,
    .populate = locale_populate,
};
