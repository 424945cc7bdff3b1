/* Reads a monitor's state whose checksum is made right, and gives whatever opens a window. */
#include "input.h"

#include "stored.h"

#include <math.h>

static void render(fdiv_result *result)
{
    for (fdiv_form form = FDIV_AS_TEXT; result && form <= FDIV_AS_TABLE; form++)
        fdiv_text_free(fdiv_render(result, form));
    fdiv_result_free(result);
}

/* The columns are those of the file in tests/data. */
static void use(fdiv_monitor_state *state)
{
    enum { rows = 19 };
    static const double values[] = {0, 1, 2, -0.5, 1e300, -INFINITY, NAN, 5e-324, 0.7};
    double x[rows], y[rows], kinds[rows];
    for (size_t i = 0; i < rows; i++) {
        x[i] = values[i % 9];
        y[i] = values[i * i / 3 % 9];
        kinds[i] = fdiv_word(i % 3);
    }
    fdiv_sample *sample = fdiv_sample_new(rows, NULL);
    (void)fdiv_sample_add_numbers(sample, "x", FDIV_FLOAT64, x, sizeof *x, NULL);
    (void)fdiv_sample_add_numbers(sample, "y", FDIV_FLOAT64, y, sizeof *y, NULL);
    (void)fdiv_sample_add_cells(sample, "kind", FDIV_INFERRED, kinds, "a\0b\0new", 8, NULL);
    fdiv_result *result = NULL;
    (void)fdiv_monitor_update(state, &(fdiv_monitored){(const fdiv_sample *[]){sample}, .count = 1},
                              NULL, &result, NULL);
    render(result);
    (void)fdiv_monitor_describe(state, &result, NULL);
    render(result);
    fdiv_sample_free(sample);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = copy_with_checksum(data, size), *again = NULL;
    if (!bytes)
        return 0;
    fdiv_monitor_state *state = NULL;
    fdiv_error error = {""};
    if (fdiv_monitor_load(bytes, size, NULL, &state, &error) == FDIV_OK) {
        if (fdiv_monitor_store(state, &again, &size, NULL) != FDIV_OK)
            abort();
        use(state);
    } else if (!*error.message) {
        abort();
    }
    fdiv_monitor_free(state);
    fdiv_text_free(again);
    free(bytes);
    return 0;
}
