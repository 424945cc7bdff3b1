#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Affects this thread alone. The C locale is built in, so asking for it allocates nothing. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t before)
{
    freelocale(uselocale(before));
}

int fdiv_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    locale_t before = enter_c_locale();
    int length = vsnprintf(out, size, format, arguments);
    leave_c_locale(before);
    return length;
}

int fdiv_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = fdiv_vformat(out, size, format, arguments);
    va_end(arguments);
    return length;
}

bool fdiv_parse_number(const char *text, double *number)
{
    char *end = NULL;
    locale_t before = enter_c_locale();
    *number = strtod(text, &end);
    leave_c_locale(before);
    return end != text && *end == '\0';
}

bool fdiv_is_among(const char *word, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " |");
        if (length == strlen(word) && memcmp(word, words, length) == 0)
            return true;
        words += length + (words[length] != '\0');
    }
    return false;
}
