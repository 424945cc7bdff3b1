#include "base/calendar.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* ---- Dates and seconds ---------------------------------------------------------------------- */

static int64_t floor_divide(int64_t x, int64_t by)
{
    return x / by - (x % by < 0);
}

/* Years are counted from March, so that a leap day is a year's last. Five months have 153 days. */
static int64_t days_before_year(int64_t year)
{
    const int64_t before_1970 = 719468;
    return 365 * year + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400) -
           before_1970;
}

static int64_t days_before_month(int64_t since_march)
{
    return (153 * since_march + 2) / 5;
}

int64_t fdiv_seconds_of(fdiv_date date)
{
    int64_t months = 12 * date.year + date.month - 3, year = floor_divide(months, 12);
    int64_t days = days_before_year(year) + days_before_month(months - 12 * year) + date.day - 1;
    return ((24 * days + date.hour) * 60 + date.minute) * 60 + date.second - date.zone;
}

fdiv_date fdiv_date_of(int64_t seconds)
{
    int64_t days = floor_divide(seconds, FDIV_DAY);
    int64_t year = 1971 + (int64_t)floor((double)days / 365.2425); /* never too early */
    while (days_before_year(year) > days)
        year--;
    days -= days_before_year(year);
    int month = (int)(5 * days + 2) / 153, time = (int)(seconds % FDIV_DAY + FDIV_DAY) % FDIV_DAY;
    return (fdiv_date){.year = year + (month >= 10),
                       .month = (month + 2) % 12 + 1,
                       .day = (int)(days - days_before_month(month)) + 1,
                       .hour = time / 3600,
                       .minute = time / 60 % 60,
                       .second = time % 60};
}

int fdiv_weekday(int64_t seconds)
{
    return (int)(floor_divide(seconds, FDIV_DAY) % 7 + 10) % 7; /* 1970 began on a Thursday */
}

/* ---- Text ----------------------------------------------------------------------------------- */

fdiv_date_text fdiv_spell_date(double seconds, char separator)
{
    const double earliest = -62135596800, latest = 253402300800, whole = floor(seconds);
    fdiv_date_text out = {""};
    if (!(seconds >= earliest && seconds < latest))
        return out;
    fdiv_date date = fdiv_date_of((int64_t)whole);
    int microseconds = (int)fmin(round(1e6 * (seconds - whole)), 999999);
    fdiv_format(out.text, sizeof out.text, "%04d-%02d-%02d%c%02d:%02d:%02d.%06d", (int)date.year,
                date.month, date.day, separator, date.hour, date.minute, date.second, microseconds);
    if (microseconds == 0)
        out.text[fmod(seconds, FDIV_DAY) == 0 ? strlen("2024-01-31")
                                              : strlen("2024-01-31 23:59:59")] = '\0';
    return out;
}

static const char spaces[] = " \t\n\v\f\r";

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Stops before a digit that would make the number too large, so "930" starts with the hour 9. */
static bool read_number(const char **at, int digits, int least, int most, int *number)
{
    *at += strspn(*at, spaces);
    if (!is_digit(**at))
        return false;
    for (*number = 0; digits > 0 && 10 * *number <= most && is_digit(**at); digits--)
        *number = 10 * *number + *(*at)++ - '0';
    return *number >= least && *number <= most;
}

/* A name in full or by its first three letters, in any case. Counts from 1. */
static bool read_name(const char **at, const char *const *names, int *number)
{
    for (*number = 1; *names; names++, ++*number)
        if (fdiv_compare_caseless(*at, *names, 3) == 0) {
            *at += fdiv_compare_caseless(*at, *names, strlen(*names)) == 0 ? strlen(*names) : 3;
            return true;
        }
    return false;
}

/* Z, or a sign and hh, hhmm or hh:mm. */
static bool read_zone(const char **at, int *zone)
{
    int hours = 0, minutes = 0;
    *at += strspn(*at, spaces);
    char sign = *(*at)++;
    if (sign != 'Z') {
        if ((sign != '+' && sign != '-') || !is_digit(**at) || !is_digit((*at)[1]))
            return false;
        read_number(at, 2, 0, 99, &hours);
        *at += **at == ':' && is_digit((*at)[1]);
        if (is_digit(**at) && !(is_digit((*at)[1]) && read_number(at, 2, 0, 99, &minutes)))
            return false;
    }
    *zone = (sign == '-' ? -60 : 60) * (60 * hours + minutes);
    return minutes < 60;
}

static bool read_field(const char **at, char field, fdiv_date *date)
{
    static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                         "June",     "July",     "August", "September", "October",
                                         "November", "December", NULL};
    static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                           "Friday", "Saturday", "Sunday",    NULL};
    int number = 0;
    switch (field) {
    case 'Y':
    case 'y':
        if (!read_number(at, field == 'Y' ? 4 : 2, 0, 9999, &number))
            return false;
        date->year = number + (field == 'Y' ? 0 : number < 69 ? 2000 : 1900);
        return true;
    case 'm':
        return read_number(at, 2, 1, 12, &date->month);
    case 'b':
        return read_name(at, months, &date->month);
    case 'd':
        return read_number(at, 2, 1, 31, &date->day);
    case 'a':
        return read_name(at, weekdays, &number);
    case 'H':
        return read_number(at, 2, 0, 23, &date->hour);
    case 'M':
        return read_number(at, 2, 0, 59, &date->minute);
    case 'S':
        return read_number(at, 2, 0, 61, &date->second);
    default:
        return read_zone(at, &date->zone);
    }
}

bool fdiv_read_date_part(const char **text, const char *format, fdiv_date *date)
{
    const char *at = *text;
    fdiv_date read = *date;
    for (; *format; format++)
        if (*format == ' ')
            at += strspn(at, spaces);
        else if (*format == '%' ? !read_field(&at, *++format, &read) : *at++ != *format)
            return false;
    *text = at;
    *date = read;
    return true;
}
