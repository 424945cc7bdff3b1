#include "arrow/intervals.h"

#include "base/calendar.h"
#include "base/text.h"
#include "data/values.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    char text[64];
} numeral;

/* With the fewest digits that read back as the number, as Python writes it. */
static numeral spell_float(double x)
{
    numeral out;
    bool is_whole = x == floor(x) && fabs(x) < 1e16;
    double again = NAN;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && again != x; digits++) {
        fdiv_format(out.text, sizeof out.text, is_whole ? "%.*f" : "%.*g", is_whole ? 1 : digits,
                    x);
        fdiv_parse_number(out.text, &again);
    }
    return out;
}

/* A timestamp or a duration, in ticks of 10^-scale seconds. */
static numeral spell_time(int64_t ticks, fdiv_arrow_type type)
{
    const int64_t day = FDIV_DAY, billion = 1000000000;
    int64_t second = (int64_t)pow(10, type.scale), rest = (ticks % second + second) % second;
    int64_t seconds = ticks / second - (ticks % second < 0);
    int64_t nanoseconds = rest * (billion / second), days = seconds / day - (seconds % day < 0);
    int digits = nanoseconds % 1000 ? 9 : nanoseconds ? 6 : 0;
    fdiv_date parts = fdiv_date_of(seconds);
    numeral start, out;

    if (type.is_date)
        fdiv_format(start.text, sizeof start.text, "%04" PRId64 "-%02d-%02d ", parts.year,
                    parts.month, parts.day);
    else
        fdiv_format(start.text, sizeof start.text, "%" PRId64 " days %s", days,
                    days < 0 ? "+" : "");
    fdiv_format(out.text, sizeof out.text, "%s%02d:%02d:%02d%s%.*" PRId64, start.text, parts.hour,
                parts.minute, parts.second, digits ? "." : "", digits,
                digits == 6 ? nanoseconds / 1000 : nanoseconds);
    return out;
}

static numeral spell_end(const fdiv_arrow_rows *end, int64_t position)
{
    fdiv_arrow_type type = end->type;
    if (type.kind == FDIV_ARROW_FLOAT)
        return spell_float(fdiv_value((fdiv_values){fdiv_arrow_value(end, position), 0,
                                                    type.size == 8 ? FDIV_FLOAT64 : FDIV_FLOAT32},
                                      0));
    int64_t x = fdiv_arrow_integer(end->array->buffers[1], position, type.size, type.is_unsigned);
    if (*end->schema->format == 't')
        return spell_time(x, type);
    numeral out;
    fdiv_format(out.text, sizeof out.text, type.is_unsigned ? "%" PRIu64 : "%" PRId64, x);
    return out;
}

int64_t fdiv_arrow_spell_interval(const fdiv_arrow_rows *rows, int64_t position, char *out,
                                  size_t size)
{
    int64_t left = fdiv_arrow_position(&rows->ends[0], (size_t)position);
    int64_t right = fdiv_arrow_position(&rows->ends[1], (size_t)position);
    if (left < 0 || right < 0)
        return 0;
    return fdiv_format(out, size, "%c%s, %s%c", rows->type.brackets[0],
                       spell_end(&rows->ends[0], left).text, spell_end(&rows->ends[1], right).text,
                       rows->type.brackets[1]);
}
