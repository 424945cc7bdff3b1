/* The nearest-neighbour test (Schilling, 1986; Henze, 1988), and a row's distance to its neighbours
 * as its outlyingness. Neighbours are sought within the leaves of a random projection tree over the
 * shuffled rows, so the cost for each row is bounded. */
#include "permutation/views.h"

#include "base/sort.h"

/* Each family takes the neighbours up to its reach; nearer ones count in those that follow too. */
static const size_t reaches[] = {2, 6, FDIV_NEIGHBOURS};
enum { REACHES = FDIV_COUNT(reaches), ISOLATING_NEIGHBOUR = 7 };
_Static_assert(FDIV_FAMILY_nearest + REACHES == FDIV_FAMILY_nearby + 1, "a family for each reach");

typedef struct {
    const fdiv_workspaces *all;
    const fdiv_space *space;
    uint32_t *rows; /* leaf by leaf, and in random order within each, which settles ties */
    size_t count, leaves;
    float *isolation; /* for each pooled row */
    float *counts;    /* [worker][reach][joined, then touched][permutation] */
} neighbour_work;

static size_t leaf_start(const neighbour_work *work, size_t leaf)
{
    return leaf * work->count / work->leaves;
}

/* Splits the rows of `span` leaves at their median along the direction through two of them, keeping
 * their order within each half, and then splits each half. */
static void grow_tree(const neighbour_work *work, size_t leaf, size_t span, double *positions,
                      uint32_t *spare)
{
    if (span == 1)
        return;
    const fdiv_space *space = work->space;
    size_t start = leaf_start(work, leaf), count = leaf_start(work, leaf + span) - start;
    size_t half = leaf_start(work, leaf + span / 2) - start;
    uint32_t *rows = work->rows + start;
    double *sorted = positions + count;
    float direction[FDIV_MOST_FEATURES];
    for (size_t f = 0; f < space->width; f++)
        direction[f] = *fdiv_space_at(space, rows[0], f) - *fdiv_space_at(space, rows[1], f);
    for (size_t i = 0; i < count; i++) {
        float position = 0;
        for (size_t f = 0; f < space->width; f++)
            position += direction[f] * *fdiv_space_at(space, rows[i], f);
        sorted[i] = positions[i] = position;
    }
    fdiv_sort(sorted, count, sorted + count);
    size_t ties = 0, low = 0, high = 0; /* the ties are those at the median that go low */
    while (ties < half && sorted[half - 1 - ties] == sorted[half])
        ties++;
    for (size_t i = 0; i < count; i++)
        if (positions[i] < sorted[half] || (positions[i] == sorted[half] && ties > 0 && ties--))
            rows[low++] = rows[i];
        else
            spare[high++] = rows[i];
    memcpy(rows + low, spare, high * sizeof *rows);
    grow_tree(work, leaf, span / 2, positions, spare);
    grow_tree(work, leaf + span / 2, span / 2, positions, spare);
}

/* Adds up the links from a row to a neighbour with both ends in P, and the ends in P, as negative
 * numbers. */
static fdiv_status count_links(fdiv_job *job, const neighbour_work *work, const uint32_t *rows,
                               const fdiv_points *points, const float *nearest)
{
    const fdiv_workspace *own = &work->all->each[job->worker];
    const fdiv_labels *labels = &own->permutations->labels;
    const uint16_t *group_of = own->permutations->groups.of_row;
    size_t most = FDIV_NEIGHBOURS * points->count;
    uint16_t *from = FDIV_NEW(job, uint16_t, 2 * most), *to = from + most;
    float *sums = work->counts + job->worker * REACHES * 2 * labels->lanes;
    for (size_t reach = 0, k = 0; reach < REACHES; reach++, sums += 2 * labels->lanes) {
        size_t links = 0;
        for (; k < reaches[reach]; k++)
            for (size_t i = 0; i < points->count; i++) {
                uint32_t bits = 0;
                memcpy(&bits, nearest + k * points->pitch + i, sizeof bits);
                from[links] = group_of[rows[i]];
                to[links] = group_of[rows[bits % FDIV_MOST_CANDIDATES]];
                links += nearest[k * points->pitch + i] < FDIV_NO_NEIGHBOUR;
            }
        own->relabel->count(labels, &(fdiv_group_list){from, to, links}, 0, own->counts, sums);
        memmove(from + links, to, links * sizeof *to);
        own->relabel->count(labels, &(fdiv_group_list){from, NULL, 2 * links}, 0, own->counts,
                            sums + labels->lanes);
    }
    return FDIV_OK;
}

static fdiv_status view_leaf(fdiv_job *job, void *context, size_t leaf)
{
    const neighbour_work *work = context;
    const uint32_t *rows = work->rows + leaf_start(work, leaf);
    size_t count = leaf_start(work, leaf + 1) - leaf_start(work, leaf);
    fdiv_points points;
    FDIV_TRY(fdiv_space_gather(job, work->space, rows, count, &points));
    float *nearest = FDIV_NEW(job, float, FDIV_NEIGHBOURS *points.pitch);
    fdiv_positions_kernels_for(job->isa)->find_nearest(&points, nearest);
    for (size_t i = 0; i < count; i++)
        work->isolation[rows[i]] = nearest[ISOLATING_NEIGHBOUR * points.pitch + i];
    FDIV_TRY(count_links(job, work, rows, &points, nearest));
    return fdiv_advance(job, 1);
}

/* The statistic is the sum over links of (z - share) (z' - share), with z = 1 in P and 0 in Q.
 * Unlike the count of links within a side, it has no term in the rows' degrees. */
static void add_statistics(const neighbour_work *work)
{
    fdiv_workspace *own = work->all->each;
    size_t lanes = own->permutations->labels.lanes, permutations = own->permutations->count;
    float share = (float)fdiv_share_of_p(own->permutations), *score = own->scores;
    float carried = (float)FDIV_TUNED(nearer_weight);
    memset(score, 0, lanes * sizeof *score);
    for (size_t reach = 0; reach < REACHES; reach++) {
        for (size_t i = 0; i < permutations; i++) {
            float joined = 0, touched = 0;
            for (size_t worker = 0; worker < work->all->count; worker++) {
                const float *sums = work->counts + (worker * REACHES + reach) * 2 * lanes;
                joined -= sums[i];
                touched -= sums[lanes + i];
            }
            score[i] = carried * score[i] + joined - share * touched;
        }
        float least = INFINITY;
        for (size_t i = 0; i < permutations; i++)
            least = fminf(least, score[i]);
        for (size_t i = 0; i < permutations; i++) /* only a large value is evidence */
            score[i] -= least;
        fdiv_combiner_add(&own->combiner, FDIV_FAMILY_nearest + reach, (fdiv_view_name){0, 0},
                          &(fdiv_statistic){score, &(float){1}, 1, lanes, 1, {0, 0}});
    }
}

fdiv_status fdiv_view_neighbours(fdiv_job *job, const fdiv_workspaces *all, const fdiv_space *space)
{
    const fdiv_permutations *permutations = &all->permutations;
    size_t count = permutations->shuffled_count, lanes = permutations->labels.lanes;
    neighbour_work work = {.all = all, .space = space, .count = count, .leaves = 1};
    work.rows = FDIV_NEW(job, uint32_t, 2 * count);
    work.isolation = FDIV_NEW(job, float, permutations->rows);
    work.counts = FDIV_NEW(job, float, all->count *REACHES * 2 * lanes);
    for (size_t i = 0; i < permutations->rows; i++)
        work.isolation[i] = NAN;
    memcpy(work.rows, permutations->shuffled, count * sizeof *work.rows);
    while (work.leaves * FDIV_MOST_CANDIDATES < count)
        work.leaves *= 2;
    grow_tree(&work, 0, work.leaves, FDIV_NEW(job, double, 3 * count), work.rows + count);
    fdiv_stage(job, "testing neighbours", work.leaves);
    FDIV_TRY(fdiv_workspaces_run(job, all, work.leaves, 64, view_leaf, &work));
    add_statistics(&work);
    return fdiv_view_outlyingness(job, all->each, work.isolation, FDIV_ISOLATION);
}
