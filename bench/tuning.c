/* What bench/tune.py needs of the library's insides. A fit is slow, and the formula that turns its
 * figures into a value and an interval is quick, so the two are called apart. */
#include "jobs/input.h"
#include "ratio/ratio.h"

#define EXPORTED __attribute__((visibility("default")))

/* The figures of the default estimate, for each divergence of the options. */
EXPORTED fdiv_status tuning_figures(const fdiv_sample *p, const fdiv_sample *q,
                                    const fdiv_options *options, fdiv_figures *figures,
                                    fdiv_error *error);

/* The value and the two ends, from the figures of each divergence in each of `fits`. */
EXPORTED fdiv_status tuning_intervals(const fdiv_options *options, const fdiv_figures *figures,
                                      size_t fits, const fdiv_fitted *constants, double *out,
                                      fdiv_error *error);

EXPORTED int tuning_figure_count(void);

int tuning_figure_count(void)
{
    return sizeof(fdiv_figures) / sizeof(double);
}

typedef struct {
    fdiv_samples samples;
    fdiv_figures *figures;
} request;

static fdiv_status find_figures(fdiv_job *job, const fdiv_options *options, void *context)
{
    const request *asked = context;
    fdiv_pair pair;
    fdiv_divergences chosen;
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_divergences_chosen(job, options, &chosen));
    FDIV_TRY(fdiv_read_pair(job, &asked->samples, options,
                            (fdiv_input_settings){.effort = FDIV_SEARCH_THOROUGHLY}, &pair));
    FDIV_TRY(fdiv_fit_ratio(job, &pair, NULL, &fit));
    for (size_t i = 0; i < chosen.count; i++)
        FDIV_TRY(fdiv_ratio_figures(job, fit, &chosen.items[i], options->confidence,
                                    &asked->figures[i]));
    return FDIV_OK;
}

fdiv_status tuning_figures(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                           fdiv_figures *figures, fdiv_error *error)
{
    return fdiv_run(options, error, find_figures, &(request){{p, q}, figures});
}

typedef struct {
    const fdiv_figures *figures;
    size_t fits;
    const fdiv_fitted *constants;
    double *out;
} trial;

static fdiv_status find_intervals(fdiv_job *job, const fdiv_options *options, void *context)
{
    const trial *at = context;
    fdiv_divergences chosen;
    FDIV_TRY(fdiv_divergences_chosen(job, options, &chosen));
    for (size_t i = 0; i < at->fits * chosen.count; i++) {
        fdiv_interval_estimate found;
        fdiv_find_interval(&chosen.items[i % chosen.count], &at->figures[i], at->constants, &found);
        memcpy(at->out + 3 * i, (double[]){found.value, found.low, found.high}, sizeof(double[3]));
    }
    return FDIV_OK;
}

fdiv_status tuning_intervals(const fdiv_options *options, const fdiv_figures *figures, size_t fits,
                             const fdiv_fitted *constants, double *out, fdiv_error *error)
{
    return fdiv_run(options, error, find_intervals, &(trial){figures, fits, constants, out});
}
