/* ISO 8601 text in both directions, and strftime. */
#include "modules/datetime/datetime.h"

#include "base/utf8.h"

/* ---- Writing ---- */

static void write_digits(Vm *vm, Builder *out, const char *prefix, int64_t number, size_t width)
{
    builder_add_text(vm, out, prefix);

    char *digits = builder_reserve(vm, out, width);
    out->size += width;
    for (; width; number /= 10)
        digits[--width] = (char)('0' + number % 10);
}

void write_iso_date(Vm *vm, Builder *out, const Civil *civil)
{
    write_digits(vm, out, "", civil->year, 4);
    write_digits(vm, out, "-", civil->month, 2);
    write_digits(vm, out, "-", civil->day, 2);
}

typedef enum Precision { TO_HOURS, TO_MINUTES, TO_SECONDS, TO_MILLISECONDS, TO_MICROSECONDS } Precision;

static void write_clock(Vm *vm, Builder *out, int64_t time, Precision precision, const char *separator)
{
    write_digits(vm, out, "", time / HOUR, 2);
    if (precision >= TO_MINUTES)
        write_digits(vm, out, separator, time / MINUTE % 60, 2);
    if (precision >= TO_SECONDS)
        write_digits(vm, out, separator, time / SECOND % 60, 2);
    if (precision == TO_MILLISECONDS)
        write_digits(vm, out, ".", time / 1000, 3);
    if (precision == TO_MICROSECONDS)
        write_digits(vm, out, ".", time, 6);
}

void write_offset(Vm *vm, Builder *out, int64_t offset, const char *separator)
{
    if (offset == NO_OFFSET)
        return;
    builder_add_byte(vm, out, offset < 0 ? '-' : '+');
    offset = offset < 0 ? -offset : offset;
    write_clock(vm, out, offset,
                offset % SECOND   ? TO_MICROSECONDS
                : offset % MINUTE ? TO_SECONDS
                                  : TO_MINUTES,
                separator);
}

static Precision precision_named(Vm *vm, const char *name, const Civil *civil)
{
    static const char *const names[] = {"hours", "minutes", "seconds", "milliseconds", "microseconds"};

    if (strcmp(name, "auto") == 0)
        return civil->microsecond ? TO_MICROSECONDS : TO_SECONDS;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return (Precision)i;
    }
    raise_error(vm, EXC_ValueError, "Unknown timespec value");
}

void write_iso_time(Vm *vm, Builder *out, Value moment, const char *timespec)
{
    write_clock(vm, out, civil_time_of_day(civil_of(moment)), precision_named(vm, timespec, civil_of(moment)), ":");
    write_offset(vm, out, moment_offset(vm, moment), ":");
}

/* ---- strftime ---- */

static void write_zone_name(Vm *vm, Builder *out, Value moment)
{
    Value name = moment_zone_name(vm, moment, NULL);

    if (name == NONE)
        return;
    name = call_method(vm, name, NAME("replace"), ARGS(to_value(NAME("%")), to_value(NAME("%%"))));
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "tzname.replace() did not return a string");
    builder_add_str(vm, out, as_str(name));
}

/* Fills in a directive that the C library doesn't know, and gives how many bytes after the % it had; else 0. */
static size_t write_directive(Vm *vm, Builder *out, Value moment, const char *at, size_t size)
{
    bool has_colon = size >= 2 && at[0] == ':' && at[1] == 'z';

    if (has_colon || at[0] == 'z')
        write_offset(vm, out, moment_offset(vm, moment), has_colon ? ":" : "");
    else if (at[0] == 'Z')
        write_zone_name(vm, out, moment);
    else if (at[0] == 'f')
        write_digits(vm, out, "", civil_of(moment)->microsecond, 6);
    else if (at[0] == '%')
        builder_add_text(vm, out, "%%");
    else
        return 0;
    return 1 + has_colon;
}

static Value fields_to_format(Vm *vm, Value moment)
{
    Civil civil = *civil_of(moment);

    if (civil.year)
        return call_method(vm, moment, NAME("timetuple"), NO_ARGS);
    return moment_time_tuple(vm, &(Civil){1900, 1, 1, civil.hour, civil.minute, civil.second}, -1);
}

Value moment_strftime(Vm *vm, Value self, const Arg *arg)
{
    Value fields = fields_to_format(vm, self);
    const char *at = arg[0].str->data, *end = at + arg[0].str->size;
    Builder format;

    builder_start(&format);
    for (; at < end; at++) {
        size_t used =
            *at == '%' && at + 1 < end ? write_directive(vm, &format, self, at + 1, (size_t)(end - at - 1)) : 0;
        if (!used)
            builder_add_byte(vm, &format, *at);
        at += used;
    }
    return CALL(vm, import_attribute(vm, "time", "strftime"), to_value(builder_to_str(vm, &format)), fields);
}

/* ---- Reading. Each function gives false if the text has another form; the fields' ranges are checked later. ---- */

typedef struct Reader {
    const char *at, *end;
} Reader;

static bool accept(Reader *reader, char character)
{
    bool is_next = reader->at < reader->end && *reader->at == character;

    reader->at += is_next;
    return is_next;
}

static bool is_at_digit(const Reader *reader)
{
    return reader->at < reader->end && *reader->at >= '0' && *reader->at <= '9';
}

static bool read_digits(Reader *reader, int count, int *number)
{
    for (*number = 0; count && is_at_digit(reader); count--)
        *number = *number * 10 + *reader->at++ - '0';
    return count == 0;
}

/* The whole of the text. For a week date, `week` is set and the Civil has only its year. */
static bool read_date(Reader reader, Civil *civil, IsoWeekDate *week)
{
    *week = (IsoWeekDate){0};
    if (!read_digits(&reader, 4, &civil->year))
        return false;

    bool has_dashes = accept(&reader, '-'), is_week = accept(&reader, 'W');
    if (!read_digits(&reader, 2, is_week ? &week->week : &civil->month))
        return false;
    if (is_week) {
        week->year = civil->year ?: -1;
        week->weekday = 1;
        if (reader.at == reader.end)
            return true;
    }
    return accept(&reader, '-') == has_dashes &&
           (is_week ? read_digits(&reader, 1, &week->weekday) : read_digits(&reader, 2, &civil->day)) &&
           reader.at == reader.end;
}

/* Digits past the sixth are dropped. */
static bool read_fraction(Reader *reader, int *microsecond)
{
    if (!is_at_digit(reader))
        return false;
    for (int scale = SECOND / 10; is_at_digit(reader); scale /= 10)
        *microsecond += scale * (*reader->at++ - '0');
    return true;
}

static bool read_clock(Reader *reader, Civil *civil)
{
    if (!read_digits(reader, 2, &civil->hour))
        return false;

    bool has_colons = accept(reader, ':');
    if (!has_colons && !is_at_digit(reader))
        return true;
    if (!read_digits(reader, 2, &civil->minute))
        return false;
    if (!(has_colons ? accept(reader, ':') : is_at_digit(reader)))
        return true;
    if (!read_digits(reader, 2, &civil->second))
        return false;
    return !(accept(reader, '.') || accept(reader, ',')) || read_fraction(reader, &civil->microsecond);
}

/* The whole of the text. */
static bool read_time(Reader reader, Civil *civil, int64_t *offset)
{
    Civil shift = {0};

    *offset = NO_OFFSET;
    if (!read_clock(&reader, civil))
        return false;
    if (reader.at == reader.end)
        return true;

    bool is_behind = accept(&reader, '-');
    if (is_behind || accept(&reader, '+') ? !read_clock(&reader, &shift) : !accept(&reader, 'Z'))
        return false;
    *offset = is_behind ? -civil_time_of_day(&shift) : civil_time_of_day(&shift);
    return reader.at == reader.end;
}

static Reader reader_of(Vm *vm, Value text)
{
    if (!is_str(text))
        raise_error(vm, EXC_TypeError, "fromisoformat: argument must be str");
    return (Reader){as_str(text)->data, as_str(text)->data + as_str(text)->size};
}

static NORETURN void raise_not_iso(Vm *vm, Value text)
{
    raise_error(vm, EXC_ValueError, "Invalid isoformat string: %R", text);
}

static Value moment_from_parts(Vm *vm, Value class, Civil civil, IsoWeekDate week, int64_t offset)
{
    if (week.year) {
        Civil date = civil_from_iso_week_date(vm, week);
        civil.year = date.year;
        civil.month = date.month;
        civil.day = date.day;
    }
    return moment_new(vm, as_type(class), civil, offset == NO_OFFSET ? EMPTY : fixed_zone_new(vm, offset, EMPTY));
}

Value date_from_iso_format(Vm *vm, Value self, const Arg *arg)
{
    Civil civil = {0};
    IsoWeekDate week;

    if (!read_date(reader_of(vm, arg[0].value), &civil, &week))
        raise_not_iso(vm, arg[0].value);
    return moment_from_parts(vm, self, civil, week, NO_OFFSET);
}

Value time_from_iso_format(Vm *vm, Value self, const Arg *arg)
{
    Reader reader = reader_of(vm, arg[0].value);
    Civil civil = {0};
    int64_t offset;

    accept(&reader, 'T');
    if (!read_time(reader, &civil, &offset))
        raise_not_iso(vm, arg[0].value);
    return moment_from_parts(vm, self, civil, (IsoWeekDate){0}, offset);
}

/* Any one character may part the date from the time, even a digit, so each size that a date can have is tried. */
Value datetime_from_iso_format(Vm *vm, Value self, const Arg *arg)
{
    static const ptrdiff_t date_sizes[] = {8, 10, 7};
    Reader text = reader_of(vm, arg[0].value);

    for (size_t i = 0; i < COUNT_OF(date_sizes); i++) {
        const char *split = text.at + MIN(date_sizes[i], text.end - text.at);
        Civil civil = {0};
        IsoWeekDate week;
        int64_t offset = NO_OFFSET;

        if (read_date((Reader){text.at, split}, &civil, &week) &&
            (split == text.end || read_time((Reader){split + utf8_lead_width(*split), text.end}, &civil, &offset)))
            return moment_from_parts(vm, self, civil, week, offset);
    }
    raise_not_iso(vm, arg[0].value);
}
