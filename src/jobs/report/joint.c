/* All columns together: the default estimate, or without rows a bound from the parts; and the test.
 */
#include "base/numeric.h"
#include "density/estimate.h"
#include "jobs/estimate.h"
#include "jobs/estimate_ratio.h"
#include "jobs/readings.h"
#include "jobs/report/state.h"
#include "jobs/test.h"

/* In the chosen divergence, and then in js. */
static fdiv_status read_joint(fdiv_job *job, const fdiv_report_state *self, fdiv_ratio_fit *fit,
                              fdiv_interval_estimate estimates[2])
{
    fdiv_divergence both[2] = {self->divergence};
    FDIV_TRY(fdiv_divergence_named(job, "js", &both[1]));
    for (size_t k = 0; k < FDIV_COUNT(both); k++)
        FDIV_TRY(fdiv_ratio_estimate(job, fit, &both[k], self->options->confidence, false,
                                     &estimates[k]));
    return fdiv_estimate_by_models(job, fit, (fdiv_divergences){both, 1, false},
                                   self->options->confidence, estimates);
}

static fdiv_status joint_again(fdiv_job *job, const void *context, fdiv_input input,
                               fdiv_interval_estimate *estimates)
{
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_fit_ratio(job, input.pair, NULL, &fit));
    return read_joint(job, context, fit, estimates);
}

static fdiv_status estimate_jointly(fdiv_job *job, fdiv_report_state *self, fdiv_result *record)
{
    fdiv_interval_estimate estimates[2];
    FDIV_TRY(fdiv_fit_ratio(job, self->input.pair, NULL, &self->joint));
    FDIV_TRY(read_joint(job, self, self->joint, estimates));
    FDIV_TRY(fdiv_cover_other_readings(job, (fdiv_input){.pair = self->input.pair}, joint_again,
                                       self, FDIV_COUNT(estimates), estimates));
    fdiv_put_estimate(record, &self->divergence, estimates[0]);
    fdiv_put_flag(record, "at_least", estimates[0].at_least);
    fdiv_put_flag(record, "model_based", estimates[0].model_based);
    fdiv_put_learners(record, self->joint);
    self->table = estimates[0];
    self->bound = estimates[0].lower_bound;
    self->js = estimates[1];
    return FDIV_OK;
}

/* No column or direction differs more than the whole table does. The two share the bound's risk. */
static fdiv_status bound_by_parts(fdiv_job *job, fdiv_report_state *self, fdiv_result *record)
{
    fdiv_interval_estimate most = self->columns->estimate;
    if (self->input.profiles->directions.count > 1) {
        fdiv_rank_settings settings = fdiv_report_rank_settings(self, 2);
        fdiv_rank_result sliced;
        FDIV_TRY(fdiv_rank_directions(job, &settings, &self->input.profiles->units,
                                      &self->input.profiles->directions, &sliced));
        most = sliced.estimates->interval.value > most.value ? sliced.estimates->interval : most;
        self->bound = fmax(self->bound, sliced.estimates->interval.lower_bound);
    }
    self->js.value = self->divergence.family == FDIV_F_js ? most.value : 0;
    bool is_whole = self->width == 1 && self->divergence.family == FDIV_F_js;
    self->js.high = is_whole ? most.high : INFINITY;
    self->table = (fdiv_interval_estimate){
        .value = most.value, .low = self->bound, .high = INFINITY, .lower_bound = self->bound};
    fdiv_put_estimate(record, &self->divergence, self->table);
    fdiv_put_flag(record, "at_least", true);
    fdiv_put_flag(record, "model_based", false);
    return fdiv_note(job, "without a row `sample`, the joint figure is only that of the part which "
                          "differs most, and pairs of columns and typical rows are left out");
}

fdiv_status fdiv_put_joint(fdiv_job *job, fdiv_report_state *self, fdiv_result *record)
{
    fdiv_put_text(record, "divergence", "%s", self->divergence.name);
    fdiv_put_number(record, "confidence", self->options->confidence);
    FDIV_TRY((self->input.pair ? estimate_jointly : bound_by_parts)(job, self, record));
    if (self->input.profiles)
        FDIV_TRY(fdiv_test_counts(job, self->input.profiles, self->options, &self->test));
    fdiv_put_finding(record, &self->test);
    self->different = self->test.pvalue <= self->options->level;
    fdiv_put_number(record, "pvalue", self->test.pvalue);
    fdiv_put_flag(record, "different", self->different);
    return FDIV_OK;
}
