#include "fdiv.h"

const char *fdiv_version(void)
{
    return FDIV_VERSION;
}
