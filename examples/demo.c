/* Estimates the divergence of two normal distributions, and prints the truth beside it. */
#include <fdiv.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 10000, width = 3 };

/* POSIX's erand48, which Windows lacks. */
static double uniform(uint64_t *state)
{
    *state = (*state * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF;
    return (double)*state / 0x1p48;
}

static double normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(1 - uniform(state)));
    return radius * cos(2 * M_PI * uniform(state));
}

static fdiv_status compare(double data[2][rows][width], const char *method, size_t columns,
                           fdiv_result **result, fdiv_error *error)
{
    fdiv_options *options = fdiv_options_new();
    fdiv_sample *samples[] = {fdiv_sample_new(rows, "current"), fdiv_sample_new(rows, "reference")};
    fdiv_status status = fdiv_options_set(options, "method", method, error);
    for (int side = 0; side < 2 && status == FDIV_OK; side++)
        status = fdiv_sample_add_matrix(samples[side], FDIV_FLOAT64, data[side], columns,
                                        sizeof data[side][0], sizeof(double), error);
    if (status == FDIV_OK)
        status = fdiv_estimate(samples[0], samples[1], options, result, error);
    fdiv_sample_free(samples[0]);
    fdiv_sample_free(samples[1]);
    fdiv_options_free(options);
    return status;
}

int main(void)
{
    static double data[2][rows][width];
    const double shift = 0.6;
    uint64_t state = 0x300020001;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < width; j++) {
            data[0][i][j] = normal(&state) + shift;
            data[1][i][j] = normal(&state);
        }

    /* Along a random direction the squared shift averages that of one column. */
    const struct {
        const char *method;
        size_t columns, shifted;
    } cases[] = {
        {"auto", width, width}, {"neural", width, width}, {"rank", 1, 1}, {"sliced", width, 1}};
    printf("KL divergence of N(%g, 1) from N(0, 1) in each column, %d rows a side\n\n", shift,
           rows);
    printf("method   columns   truth   estimate   95 %% interval\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fdiv_result *result = NULL;
        fdiv_error error;
        if (compare(data, cases[i].method, cases[i].columns, &result, &error) != FDIV_OK) {
            fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
        const fdiv_result *low = fdiv_result_first(fdiv_result_get(result, "interval"));
        printf("%-8s %7zu   %.3f      %.3f   %.3f to %.3f\n", cases[i].method, cases[i].columns,
               (double)cases[i].shifted * shift * shift / 2,
               fdiv_result_number(fdiv_result_get(result, "value")), fdiv_result_number(low),
               fdiv_result_number(fdiv_result_next(low)));
        fdiv_result_free(result);
    }
    printf("\nFor sliced the truth is the mean over directions; rank and sliced aim a little below "
           "it.\n");
    return EXIT_SUCCESS;
}
