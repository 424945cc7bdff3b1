#include "data/labels.h"

fdiv_excerpt fdiv_list_labels(const char *const *texts, size_t count, size_t unnamed)
{
    enum { LONGEST = 45, ENOUGH = 60 };
    fdiv_excerpt list = {""};
    _Static_assert(ENOUGH + LONGEST + 40 < sizeof list.text, "the list fits");
    size_t length = 0, i = 0;
    for (; i < count && i < FDIV_LISTED_LABELS && length < ENOUGH; i++)
        length += (size_t)fdiv_format(list.text + length, sizeof list.text - length, "%s'%s'",
                                      i ? ", " : "", fdiv_shorten(texts[i], LONGEST).text);
    size_t rest = count + unnamed - i;
    if (count == 0)
        fdiv_format(list.text, sizeof list.text, "%zu label%s", rest, fdiv_plural(rest));
    else if (rest > 0)
        fdiv_format(list.text + length, sizeof list.text - length, " and %zu more", rest);
    return list;
}
