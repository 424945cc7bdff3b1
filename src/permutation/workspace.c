#include "permutation/workspace.h"

#include "base/numeric.h"

/* One row's effect on a statistic, squared, adds this much to its variance. */
static const double lone_row_share = 0.1;

static fdiv_status new_tray(fdiv_job *job, const fdiv_splits *splits, size_t most_bins,
                            size_t most_cells, fdiv_tray *tray)
{
    size_t lanes = splits->labels.lanes;
    *tray = (fdiv_tray){.splits = splits,
                        .relabel = fdiv_relabel_kernels_for(job->isa),
                        .product = fdiv_product_kernels_for(job->isa),
                        .bin_of = FDIV_NEW(job, uint16_t, splits->rows),
                        .units = FDIV_NEW(job, uint16_t, splits->rows),
                        .starts = FDIV_NEW(job, uint32_t, most_bins + 2),
                        .ends = FDIV_NEW(job, uint32_t, most_cells),
                        .tops = FDIV_NEW(job, uint16_t, most_cells),
                        .shares = FDIV_NEW(job, double, most_cells),
                        .counts = FDIV_NEW(job, float, most_cells *(lanes + FDIV_MAX_LANES)),
                        .basis = FDIV_NEW(job, double, FDIV_MOST_SCORES *FDIV_MOST_CELLS),
                        .narrowed = FDIV_NEW(job, float, FDIV_MOST_SCORES *FDIV_MOST_CELLS),
                        .scores = FDIV_NEW(job, float, FDIV_MOST_SCORES *(lanes + FDIV_MAX_LANES))};
    tray->pitch = lanes + FDIV_MAX_LANES;
    return fdiv_ledger_new(job, splits, &tray->ledger);
}

void fdiv_tray_sort(fdiv_tray *tray, const uint16_t *bin_of, size_t bins)
{
    enum { RUN = 256 };
    const uint16_t *unit_of = tray->splits->unit_of;
    uint16_t *units = tray->units;
    uint32_t *next = tray->starts + 1; /* each ends at the start of the bin after */
    size_t rows = tray->splits->rows;
    memset(tray->starts, 0, (bins + 2) * sizeof *next);
    for (size_t i = 0; i < rows; i++)
        next[bin_of[i] + 1]++;
    for (size_t bin = 1; bin < bins; bin++)
        next[bin] += next[bin - 1];
    /* In two steps, so that no load waits to learn where an earlier row was stored. */
    for (size_t first = 0; first < rows; first += RUN) {
        uint32_t places[RUN];
        size_t run = fdiv_min(rows - first, RUN);
        for (size_t i = 0; i < run; i++)
            places[i] = next[bin_of[first + i]]++;
        for (size_t i = 0; i < run; i++)
            units[places[i]] = unit_of[first + i];
    }
    tray->bins = bins;
}

static void cut(fdiv_tray *tray, const double *shares, size_t count)
{
    const uint32_t *starts = tray->starts;
    double rows = (double)tray->splits->rows;
    tray->cells = 0;
    for (size_t bin = 0, done = 0, k = 0; done < tray->splits->rows; bin++) {
        double reach = ((double)starts[bin + 1] + starts[fdiv_min(bin + 2, tray->bins)]) / 2;
        bool is_due = !shares || starts[bin + 1] == tray->splits->rows;
        for (; shares && k < count && shares[k] * rows <= reach; k++)
            is_due = true;
        if (is_due && starts[bin + 1] > done) {
            tray->tops[tray->cells] = (uint16_t)bin;
            tray->shares[tray->cells] = (double)(starts[bin + 1] - done) / rows;
            done = tray->ends[tray->cells++] = starts[bin + 1];
        }
    }
}

void fdiv_tray_count(fdiv_tray *tray, const double *shares, size_t count)
{
    cut(tray, shares, count);
    size_t lanes = tray->splits->labels.lanes, largest = 0;
    for (size_t c = 1; c < tray->cells; c++)
        largest = tray->shares[c] > tray->shares[largest] ? c : largest;
    float *rest = memset(tray->counts + largest * tray->pitch, 0, lanes * sizeof *rest);
    for (size_t c = 0, start = 0; c < tray->cells; start = tray->ends[c++]) {
        if (c == largest)
            continue;
        size_t length = tray->ends[c] - start;
        float *counts = tray->counts + c * tray->pitch;
        float expected = (float)(fdiv_splits_share(tray->splits) * (double)length);
        tray->relabel->count(&tray->splits->labels, &(fdiv_roll){tray->units + start, NULL, length},
                             expected, counts, rest);
        for (size_t split = 0; tray->splits->excess && split < lanes; split++) {
            float due = (float)tray->shares[c] * tray->splits->excess[split];
            counts[split] -= due;
            rest[split] += due;
        }
    }
}

void fdiv_tray_score(fdiv_tray *tray, size_t count)
{
    for (size_t i = 0; i < count * tray->cells; i++)
        tray->narrowed[i] = (float)tray->basis[i];
    tray->product->multiply(&(fdiv_product){
        count, tray->cells, fdiv_round_up(tray->splits->count, FDIV_MAX_LANES), tray->narrowed,
        tray->cells, 1, tray->counts, tray->pitch, tray->scores, tray->pitch});
}

void fdiv_tray_enter(fdiv_tray *tray, fdiv_view_family family, fdiv_view_name view, size_t first,
                     size_t count, const float *weights)
{
    float effects[FDIV_MOST_CELLS], largest = 0;
    memset(effects, 0, tray->cells * sizeof *effects);
    for (size_t k = 0; k < count; k++) {
        const float *row = tray->narrowed + (first + k) * tray->cells;
        for (size_t c = 0; c < tray->cells; c++)
            effects[c] += weights[k] * row[c] * row[c];
    }
    for (size_t c = 0; c < tray->cells; c++)
        largest = effects[c] > largest ? effects[c] : largest;
    if (largest > 1e-20F)
        fdiv_ledger_enter(&tray->ledger, family, view,
                          &(fdiv_statistic){tray->scores + first * tray->pitch, weights, count,
                                            tray->pitch, (float)lone_row_share * largest});
}

void fdiv_tray_enter_cells(fdiv_tray *tray, fdiv_view_family family, fdiv_view_name view,
                           size_t first, size_t count, const float *weights)
{
    float largest = 0;
    for (size_t k = 0; k < count; k++)
        largest = fmaxf(largest, weights[k]);
    fdiv_ledger_enter(&tray->ledger, family, view,
                      &(fdiv_statistic){tray->counts + first * tray->pitch, weights, count,
                                        tray->pitch, (float)lone_row_share * largest});
}

static double nanoseconds_of_view(const fdiv_splits *splits)
{
    return 3.0 * (double)splits->rows + 10.0 * (double)splits->count;
}

fdiv_status fdiv_crew_new(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                          size_t most_bins, size_t most_cells, fdiv_crew *crew)
{
    const size_t most_workers = 64, usual_views = 32; /* for each column */
    size_t count = fdiv_workers(job, most_workers,
                                nanoseconds_of_view(splits) * (double)(usual_views * pair->width));
    *crew = (fdiv_crew){pair, splits, FDIV_NEW(job, fdiv_tray, count), count};
    for (size_t i = 0; i < count; i++)
        FDIV_TRY(new_tray(job, splits, most_bins, most_cells, &crew->trays[i]));
    return FDIV_OK;
}

fdiv_status fdiv_crew_run(fdiv_job *job, const fdiv_crew *crew, size_t count, size_t views,
                          fdiv_task *task, void *context)
{
    double nanoseconds = nanoseconds_of_view(crew->splits) * (double)(count * views);
    return fdiv_parallel(job, fdiv_workers(job, fdiv_min(count, crew->count), nanoseconds), count,
                         task, context);
}
