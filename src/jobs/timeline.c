#include "jobs/timeline.h"

#include <math.h>
#include <time.h>

void fdiv_put_time(fdiv_result *record, const char *name, double time, bool is_dates)
{
    const double earliest = -62135596800, latest = 253402300799; /* the years 1 and 9999 */
    double microseconds = round(1e6 * (time - floor(time)));
    struct tm date;
    if (!is_dates || !(time >= earliest && time <= latest) ||
        !gmtime_r(&(time_t){(time_t)floor(time)}, &date)) {
        if (time >= 0 && time < 0x1p53 && time == floor(time))
            fdiv_put_count(record, name, (size_t)time);
        else
            fdiv_put_number(record, name, time);
        return;
    }
    char clock[24] = "";
    if (fmod(time, 86400) != 0)
        fdiv_format(clock, sizeof clock, "T%02d:%02d:%02d.%06.0f", date.tm_hour, date.tm_min,
                    date.tm_sec, fmin(microseconds, 999999));
    fdiv_put_text(record, name, "%04d-%02d-%02d%.*s", date.tm_year + 1900, date.tm_mon + 1,
                  date.tm_mday, microseconds > 0 ? 16 : 9, clock);
}
