/* The proleptic Gregorian calendar in UTC. The C library's is no substitute: Windows has no
 * strptime and no dates before 1970, macOS none before 1900, and musl reads no time zones. */
#ifndef FDIV_BASE_CALENDAR_H
#define FDIV_BASE_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

enum { FDIV_DAY = 86400 }; /* in seconds */

typedef struct {
    int64_t year;
    int month, day; /* from 1 */
    int hour, minute, second;
    int zone; /* in seconds east of UTC */
} fdiv_date;

/* Seconds since 1970. A month or a day past its range runs on into the next year or month. */
int64_t fdiv_seconds_of(fdiv_date date);
fdiv_date fdiv_date_of(int64_t seconds);

/* From 0 for Monday. */
int fdiv_weekday(int64_t seconds);

typedef struct {
    char text[sizeof "2024-01-31 23:59:59.999999"];
} fdiv_date_text;

/* The day; then, unless it is midnight, `separator` and the time; then any microseconds. Empty
 * outside the years 1 to 9999. */
fdiv_date_text fdiv_spell_date(double seconds, char separator);

/* As strptime in the C locale, for %Y %y %m %b %d %a %H %M %S and %z. If the format fits the start
 * of the text, fills the parts that it names and moves `text` past it; otherwise changes nothing.
 */
bool fdiv_read_date_part(const char **text, const char *format, fdiv_date *date);

#endif
