/* Days and their numbers, ISO weeks, and the system's time zone. */
#include "modules/datetime/datetime.h"

#include "modules/system.h"

#include <math.h>

/* ---- Fields ---- */

static int days_in_month(int year, int month)
{
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2;
}

static void check_year(Vm *vm, int64_t year)
{
    if (year < MIN_YEAR || year > MAX_YEAR)
        raise_error(vm, EXC_ValueError, "year %ld is out of range", year);
}

static void check_field(Vm *vm, const char *name, int value, int least, int most)
{
    if (value < least || value > most)
        raise_error(vm, EXC_ValueError, "%s must be in %d..%d", name, least, most);
}

void civil_check_date(Vm *vm, const Civil *civil)
{
    check_year(vm, civil->year);
    check_field(vm, "month", civil->month, 1, 12);
    if (civil->day < 1 || civil->day > days_in_month(civil->year, civil->month))
        raise_error(vm, EXC_ValueError, "day is out of range for month");
}

void civil_check_time(Vm *vm, const Civil *civil)
{
    check_field(vm, "hour", civil->hour, 0, 23);
    check_field(vm, "minute", civil->minute, 0, 59);
    check_field(vm, "second", civil->second, 0, 59);
    check_field(vm, "microsecond", civil->microsecond, 0, SECOND - 1);
    if (civil->fold != 0 && civil->fold != 1)
        raise_error(vm, EXC_ValueError, "fold must be either 0 or 1");
}

/* ---- Numbering the days. Years are taken to start in March, which puts the leap day last, and the lengths of the
 * months then repeat every five, in 153 days. ---- */

enum { DAYS_PER_400_YEARS = 146097, MARCH_TO_DECEMBER = 306 };

static int64_t days_before_year(int64_t year)
{
    return 365 * year + year / 4 - year / 100 + year / 400;
}

int civil_ordinal(const Civil *civil)
{
    int month = (civil->month + 9) % 12;

    return (int)days_before_year(civil->year - (month >= 10)) + (153 * month + 2) / 5 + civil->day - MARCH_TO_DECEMBER;
}

Civil civil_from_ordinal(int64_t ordinal)
{
    int64_t days = ordinal - 1 + MARCH_TO_DECEMBER, cycles = days / DAYS_PER_400_YEARS - (days < 0);

    days -= cycles * DAYS_PER_400_YEARS;

    int64_t year = days / 365;
    year -= days_before_year(year) > days;

    int day = (int)(days - days_before_year(year)), month = (5 * day + 2) / 153;
    year += 400 * cycles + (month >= 10);
    return (Civil){(int)MAX(MIN(year, INT32_MAX), INT32_MIN), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1};
}

int civil_weekday(const Civil *civil)
{
    return (civil_ordinal(civil) + 6) % 7;
}

int64_t civil_time_of_day(const Civil *civil)
{
    return civil->hour * HOUR + civil->minute * MINUTE + civil->second * SECOND + civil->microsecond;
}

int64_t civil_reading(const Civil *civil)
{
    return (civil->year ? civil_ordinal(civil) * DAY : 0) + civil_time_of_day(civil);
}

static Civil civil_from_day_and_time(int64_t ordinal, int64_t time)
{
    Civil civil = civil_from_ordinal(ordinal);

    civil.hour = (int)(time / HOUR);
    civil.minute = (int)(time / MINUTE % 60);
    civil.second = (int)(time / SECOND % 60);
    civil.microsecond = (int)(time % SECOND);
    return civil;
}

Civil civil_from_reading(Vm *vm, Duration reading)
{
    if (reading < DAY || reading >= (LAST_ORDINAL + 1) * DAY)
        raise_error(vm, EXC_OverflowError, "date value out of range");
    return civil_from_day_and_time((int64_t)reading / DAY, (int64_t)reading % DAY);
}

/* ---- ISO weeks. Each belongs to the year of its Thursday, so the first holds 4 January. ---- */

IsoWeekDate civil_iso_week_date(const Civil *civil)
{
    int weekday = civil_weekday(civil), thursday = civil_ordinal(civil) - weekday + 3;
    int year = civil_from_ordinal(thursday).year;

    return (IsoWeekDate){year, (thursday - civil_ordinal(&(Civil){year, 1, 1})) / 7 + 1, weekday + 1};
}

Civil civil_from_iso_week_date(Vm *vm, IsoWeekDate date)
{
    const Civil fourth = {date.year, 1, 4};

    if (date.year < MIN_YEAR || date.year > MAX_YEAR)
        raise_error(vm, EXC_ValueError, "Year is out of range: %d", date.year);
    if (date.week < 1 || date.week > civil_iso_week_date(&(Civil){date.year, 12, 28}).week)
        raise_error(vm, EXC_ValueError, "Invalid week: %d", date.week);
    if (date.weekday < 1 || date.weekday > 7)
        raise_error(vm, EXC_ValueError, "Invalid day: %d (range is [1, 7])", date.weekday);
    return civil_from_ordinal(civil_ordinal(&fourth) - civil_weekday(&fourth) + 7 * (date.week - 1) + date.weekday - 1);
}

/* ---- Timestamps ---- */

static NORETURN void raise_timestamp_out_of_range(Vm *vm)
{
    raise_error(vm, EXC_OverflowError, "timestamp out of range for platform time_t");
}

Duration timestamp_of(Vm *vm, Value seconds, bool rounds_down)
{
    int64_t whole;

    if (!is_float(seconds)) {
        if (!int_to_int64(to_index(vm, seconds), &whole))
            raise_timestamp_out_of_range(vm);
        return (Duration)whole * SECOND;
    }

    double integral, fraction = modf(as_float(seconds), &integral) * SECOND;
    if (isnan(integral))
        raise_error(vm, EXC_ValueError, "Invalid value NaN (not a number)");
    if (fabs(integral) >= 0x1p63)
        raise_timestamp_out_of_range(vm);
    return (Duration)(int64_t)integral * SECOND + (int64_t)(rounds_down ? floor(fraction) : nearbyint(fraction));
}

static struct tm local_fields(Vm *vm, int64_t seconds)
{
    struct tm fields;

    if (!localtime_r(&(time_t){seconds}, &fields))
        raise_errno(vm);
    return fields;
}

/* In seconds. */
static int64_t local_offset(Vm *vm, int64_t seconds)
{
    return local_fields(vm, seconds).tm_gmtoff;
}

/* The clock shows a time for the second time if it was put back, less long ago than by how much. */
static bool is_repeated(Vm *vm, int64_t seconds, int64_t offset)
{
    int64_t before = local_offset(vm, seconds - SECONDS_PER_DAY);

    return before > offset && local_offset(vm, seconds - (before - offset)) == before;
}

Civil civil_from_timestamp(Vm *vm, Duration timestamp, bool is_local)
{
    int64_t seconds = (int64_t)floor_divide(timestamp, SECOND), offset = is_local ? local_offset(vm, seconds) : 0;

    timestamp += offset * SECOND;

    int64_t days = (int64_t)floor_divide(timestamp, DAY);
    Civil civil = civil_from_day_and_time(days + UNIX_EPOCH_ORDINAL, (int64_t)(timestamp - (Duration)days * DAY));
    check_year(vm, civil.year);
    civil.fold = is_local && is_repeated(vm, seconds, offset);
    return civil;
}

/* A time that the clock showed twice, or skipped, is read with the earlier offset, or with the later if it has fold. */
int64_t local_timestamp(Vm *vm, const Civil *civil)
{
    int64_t as_if_utc = civil_reading(civil) - UNIX_EPOCH_ORDINAL * DAY,
            shown = (as_if_utc - civil->microsecond) / SECOND;
    int64_t offsets[] = {local_offset(vm, shown - SECONDS_PER_DAY), local_offset(vm, shown + SECONDS_PER_DAY)};
    int64_t preferred = offsets[civil->fold], other = offsets[!civil->fold];

    if (preferred != other && local_offset(vm, shown - preferred) != preferred &&
        local_offset(vm, shown - other) == other)
        preferred = other;
    return as_if_utc - preferred * SECOND;
}

Value local_zone_at(Vm *vm, int64_t timestamp)
{
    struct tm fields = local_fields(vm, (int64_t)floor_divide(timestamp, SECOND));

    return fixed_zone_new(vm, fields.tm_gmtoff * SECOND, fields.tm_zone ? os_text(vm, fields.tm_zone) : EMPTY);
}
