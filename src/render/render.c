#include "render/renderers.h"

#include "base/numeric.h"

#include <string.h>

static const struct {
    const char *layout;
    fdiv_form form;
    fdiv_renderer *write;
} renderers[] = {
    {"estimate", FDIV_AS_TEXT, fdiv_write_estimate},
    {"estimate", FDIV_AS_SVG, fdiv_write_curve_picture},
    {"profile", FDIV_AS_TEXT, fdiv_write_profile},
    {"test", FDIV_AS_TEXT, fdiv_write_test},
    {"report", FDIV_AS_TEXT, fdiv_write_report},
    {"report", FDIV_AS_HTML, fdiv_write_report_page},
    {"report", FDIV_AS_CSV, fdiv_write_report_table},
    {"report", FDIV_AS_TABLE, fdiv_write_report_table},
    {"explain", FDIV_AS_TEXT, fdiv_write_explanation},
    {"explain", FDIV_AS_HTML, fdiv_write_explanation_page},
    {"monitor", FDIV_AS_TEXT, fdiv_write_timeline},
    {"monitor", FDIV_AS_HTML, fdiv_write_timeline_page},
    {"monitor", FDIV_AS_CSV, fdiv_write_timeline_table},
    {"monitor", FDIV_AS_TABLE, fdiv_write_timeline_table},
    {"changes", FDIV_AS_TEXT, fdiv_write_timeline},
    {"changes", FDIV_AS_HTML, fdiv_write_timeline_page},
    {"changes", FDIV_AS_CSV, fdiv_write_timeline_table},
    {"changes", FDIV_AS_TABLE, fdiv_write_timeline_table},
    {"transport", FDIV_AS_TEXT, fdiv_write_transport},
    {"transport", FDIV_AS_SVG, fdiv_write_flow},
    {"transport", FDIV_AS_HTML, fdiv_write_flow_page},
};

char *fdiv_render(const fdiv_result *result, fdiv_form form)
{
    fdiv_writer out = {.form = form};
    if (form == FDIV_AS_JSON || form == FDIV_AS_JSON5)
        fdiv_write_json(&out, result);
    for (size_t i = 0; result && i < FDIV_COUNT(renderers); i++)
        if (renderers[i].form == form &&
            strcmp(renderers[i].layout, fdiv_result_layout(result)) == 0)
            renderers[i].write(&out, result);
    return fdiv_writer_finish(&out);
}
