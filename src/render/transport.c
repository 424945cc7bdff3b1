#include "render/render.h"

void fdiv_write_transport(fdiv_writer *out, const fdiv_result *result)
{
    size_t count = 0;
    const double *trace = fdiv_result_array(fdiv_result_get(result, "trace"), &count);
    fdiv_writef(out, "%-10s %.4g at the start, %.4g at the end (sliced, order %.0f)\n",
                fdiv_get_text(result, "divergence"), trace[0], trace[count - 1],
                fdiv_get_number(result, "order"));
    fdiv_writef(out, "steps      %zu, %s\n", count - 1,
                fdiv_get_flag(result, "converged") ? "converged" : "the most allowed");
    fdiv_write_pair(out, result);
}
