/* A test, for a terminal. */
#include "render/render.h"

void fdiv_write_test(fdiv_writer *out, const fdiv_result *result)
{
    bool different = fdiv_get_flag(result, "different");
    double others = fdiv_get_number(result, "permutations");
    fdiv_writef(out, "verdict    %s at level %g\n", different ? "different" : "no difference found",
                fdiv_get_number(result, "level"));
    fdiv_writef(out, "p-value    %.4g, ", fdiv_get_number(result, "pvalue"));
    if (fdiv_get_flag(result, "exhaustive"))
        fdiv_writef(out, "from all %.0f splits\n", others + 1);
    else if (others == 0)
        fdiv_write(out, "from counts\n");
    else
        fdiv_writef(out, "from %.0f permutations\n", others);
    if (fdiv_result_get(result, "statistic")) {
        fdiv_writef(out, "%-10s %.4g", fdiv_get_text(result, "divergence"),
                    fdiv_get_number(result, "statistic"));
        if (fdiv_get_number(result, "order") > 0)
            fdiv_writef(out, " at order %.0f", fdiv_get_number(result, "order"));
        fdiv_write(out, "\n");
    }
    if (different) {
        fdiv_write(out, "found in   ");
        fdiv_write_plain(out, fdiv_get_text(fdiv_result_get(result, "view"), "description"));
        fdiv_write(out, "\n");
    }
    fdiv_write_pair(out, result);
}
