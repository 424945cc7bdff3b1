#include "render/markup.h"

#include <string.h>

static bool escape(fdiv_writer *out, char character)
{
    if (strchr("<>&\"'\n\t", character))
        fdiv_writef(out, "&#%d;", character);
    else if (character < ' ') /* XML has no way to spell these */
        fdiv_write(out, "&#xfffd;");
    else
        return false;
    return true;
}

void fdiv_write_markup(fdiv_writer *out, const char *text)
{
    fdiv_write_escaped(out, text, escape);
}
