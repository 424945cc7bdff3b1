#include "jobs/method.h"

#include <math.h>

fdiv_status fdiv_open_records(fdiv_job *job, fdiv_question *question, fdiv_result *result)
{
    fdiv_divergences divergences = question->divergences;
    if (!(question->records = FDIV_NEW(job, fdiv_result *, divergences.count)))
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < divergences.count; i++) {
        const char *name = divergences.items[i].name;
        question->records[i] = divergences.several ? fdiv_put_record(result, name) : result;
        fdiv_put_text(question->records[i], "divergence", "%s", name);
        fdiv_put_text(question->records[i], "method", "%s", question->options->method);
    }
    return FDIV_OK;
}

void fdiv_put_estimate(fdiv_result *record, const fdiv_divergence *divergence,
                       fdiv_interval_estimate figures)
{
    fdiv_put_number(record, "value", fdiv_divergence_show(divergence, figures.value));
    fdiv_result *interval = fdiv_put_list(record, "interval");
    fdiv_put_number(interval, NULL, fdiv_divergence_show(divergence, figures.low));
    fdiv_put_number(interval, NULL, fdiv_divergence_show(divergence, figures.high));
    if (isnan(figures.lower_bound))
        fdiv_put_nothing(record, "lower_bound");
    else
        fdiv_put_number(record, "lower_bound",
                        fdiv_divergence_show(divergence, figures.lower_bound));
}

void fdiv_close_records(const fdiv_job *job, const fdiv_question *question)
{
    for (size_t i = 0; i < question->divergences.count; i++) {
        fdiv_put_number(question->records[i], "confidence", question->options->confidence);
        fdiv_put_pair(question->records[i], question->pair);
        fdiv_put_notes(question->records[i], job);
    }
}
