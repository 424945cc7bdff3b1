/* The views of each row's nearest neighbours. They are sought within leaves of a random tree over
 * the probed rows, so the cost for each row is bounded. */
#include "permutation/views.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "kernels/places.h"

/* Each family takes the neighbours up to its reach; nearer ones count in those that follow too. */
static const size_t reaches[] = {2, 6, FDIV_NEIGHBOURS};
enum { RINGS = FDIV_COUNT(reaches), ISOLATING_NEIGHBOUR = 7 };

typedef struct {
    const fdiv_crew *crew;
    const fdiv_space *space;
    uint32_t *rows; /* leaf by leaf, and in random order within each, which settles ties */
    size_t count, leaves;
    float *isolation; /* for each pooled row */
    float *counts;    /* [worker][ring][joined, then touched][split] */
} neighbour_work;

/* Halves the rows along the line through two of them, and keeps their order within each half. */
static void halve(const fdiv_space *space, uint32_t *rows, size_t count, size_t half,
                  double *scratch, uint32_t *spare)
{
    double *places = scratch, *sorted = scratch + count;
    float direction[FDIV_MOST_FEATURES];
    for (size_t f = 0; f < space->width; f++)
        direction[f] = fdiv_space_at(space, rows[0], f) - fdiv_space_at(space, rows[1], f);
    for (size_t i = 0; i < count; i++) {
        float place = 0;
        for (size_t f = 0; f < space->width; f++)
            place += direction[f] * fdiv_space_at(space, rows[i], f);
        sorted[i] = places[i] = place;
    }
    fdiv_sort(sorted, count, sorted + count);
    size_t ties = 0, low = 0, high = 0; /* the ties are those at the median that go low */
    while (ties < half && sorted[half - 1 - ties] == sorted[half])
        ties++;
    for (size_t i = 0; i < count; i++)
        if (places[i] < sorted[half] || (places[i] == sorted[half] && ties > 0 && ties--))
            rows[low++] = rows[i];
        else
            spare[high++] = rows[i];
    memcpy(rows + low, spare, high * sizeof *rows);
}

static size_t leaf_start(const neighbour_work *work, size_t leaf)
{
    return leaf * work->count / work->leaves;
}

static fdiv_status grow_tree(fdiv_job *job, neighbour_work *work)
{
    double *scratch = FDIV_NEW(job, double, 3 * work->count);
    uint32_t *spare = FDIV_NEW(job, uint32_t, work->count);
    memcpy(work->rows, work->crew->splits->probe, work->count * sizeof *work->rows);
    while (work->leaves * FDIV_MOST_CANDIDATES < work->count)
        work->leaves *= 2;
    for (size_t span = work->leaves; span > 1; span /= 2)
        for (size_t leaf = 0; leaf < work->leaves; leaf += span) {
            size_t start = leaf_start(work, leaf);
            halve(work->space, work->rows + start, leaf_start(work, leaf + span) - start,
                  leaf_start(work, leaf + span / 2) - start, scratch, spare);
        }
    return FDIV_OK;
}

/* Adds up the edges with both ends in P, and the ends in P, as negative numbers. */
static fdiv_status count_edges(fdiv_job *job, const neighbour_work *work, const uint32_t *rows,
                               const fdiv_cloud *cloud, const float *nearest)
{
    const fdiv_tray *tray = &work->crew->trays[job->worker];
    const fdiv_labels *labels = &tray->splits->labels;
    const uint16_t *unit_of = tray->splits->unit_of;
    size_t most = FDIV_NEIGHBOURS * cloud->count;
    uint16_t *from = FDIV_NEW(job, uint16_t, 2 * most), *to = from + most;
    float *sums = work->counts + job->worker * RINGS * 2 * labels->lanes;
    for (size_t ring = 0, k = 0; ring < RINGS; ring++, sums += 2 * labels->lanes) {
        size_t edges = 0;
        for (; k < reaches[ring]; k++)
            for (size_t i = 0; i < cloud->count; i++) {
                uint32_t bits = 0;
                memcpy(&bits, nearest + k * cloud->pitch + i, sizeof bits);
                from[edges] = unit_of[rows[i]];
                to[edges] = unit_of[rows[bits % FDIV_MOST_CANDIDATES]];
                edges += nearest[k * cloud->pitch + i] < FDIV_NO_NEIGHBOUR;
            }
        tray->relabel->count(labels, &(fdiv_roll){from, to, edges}, 0, tray->counts, sums);
        memmove(from + edges, to, edges * sizeof *to);
        tray->relabel->count(labels, &(fdiv_roll){from, NULL, 2 * edges}, 0, tray->counts,
                             sums + labels->lanes);
    }
    return FDIV_OK;
}

static fdiv_status view_leaf(fdiv_job *job, void *context, size_t leaf)
{
    const neighbour_work *work = context;
    const uint32_t *rows = work->rows + leaf_start(work, leaf);
    size_t count = leaf_start(work, leaf + 1) - leaf_start(work, leaf), width = work->space->width;
    size_t pitch = fdiv_round_up(count, 2 * FDIV_MAX_LANES) + FDIV_MAX_LANES;
    float *features = FDIV_NEW(job, float, width *pitch);
    float *nearest = FDIV_NEW(job, float, FDIV_NEIGHBOURS *pitch);
    for (size_t i = 0; i < count; i++)
        for (size_t f = 0; f < width; f++)
            features[f * pitch + i] = fdiv_space_at(work->space, rows[i], f);
    fdiv_cloud cloud = {features, width, count, pitch};
    fdiv_places_kernels_for(job->isa)->find_nearest(&cloud, nearest);
    for (size_t i = 0; i < count; i++)
        work->isolation[rows[i]] = nearest[ISOLATING_NEIGHBOUR * pitch + i];
    FDIV_TRY(count_edges(job, work, rows, &cloud, nearest));
    return fdiv_advance(job, 1);
}

/* The statistic is the sum over edges of (z - share) (z' - share), with z = 1 in P and 0 in Q.
 * Unlike the count of edges within a side, it has no term in the rows' degrees. */
static void enter_rings(const neighbour_work *work)
{
    fdiv_tray *tray = work->crew->trays;
    size_t lanes = tray->splits->labels.lanes, splits = tray->splits->count;
    float share = (float)fdiv_splits_share(tray->splits), *score = tray->scores;
    memset(score, 0, lanes * sizeof *score);
    for (size_t ring = 0; ring < RINGS; ring++) {
        for (size_t split = 0; split < splits; split++) {
            float joined = 0, touched = 0;
            for (size_t worker = 0; worker < work->crew->count; worker++) {
                const float *sums = work->counts + (worker * RINGS + ring) * 2 * lanes;
                joined -= sums[split];
                touched -= sums[lanes + split];
            }
            score[split] = 1.5F * score[split] + joined - share * touched;
        }
        float least = INFINITY;
        for (size_t split = 0; split < splits; split++)
            least = fminf(least, score[split]);
        for (size_t split = 0; split < splits; split++) /* only a large value is evidence */
            score[split] -= least;
        fdiv_ledger_enter(&tray->ledger, FDIV_FAMILY_nearest + ring, (fdiv_view_name){0, 0},
                          &(fdiv_statistic){score, &(float){1}, 1, lanes, 1});
    }
}

fdiv_status fdiv_view_neighbours(fdiv_job *job, const fdiv_crew *crew, const fdiv_space *space)
{
    const fdiv_splits *splits = crew->splits;
    neighbour_work work = {crew,
                           space,
                           FDIV_NEW(job, uint32_t, splits->probe_count),
                           splits->probe_count,
                           1,
                           FDIV_NEW(job, float, splits->rows),
                           FDIV_NEW(job, float, crew->count *RINGS * 2 * splits->labels.lanes)};
    for (size_t i = 0; i < splits->rows; i++)
        work.isolation[i] = NAN;
    FDIV_TRY(grow_tree(job, &work));
    fdiv_stage(job, "testing neighbours", work.leaves);
    FDIV_TRY(fdiv_crew_run(job, crew, work.leaves, 64, view_leaf, &work));
    enter_rings(&work);
    return fdiv_view_remoteness(job, crew->trays, work.isolation, FDIV_ISOLATION);
}
