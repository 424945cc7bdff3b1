#include "rank/tally.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "inference/variance.h"

/* Each group of views is summed by itself, then the groups in order, whatever the threads. */
enum { group_size = 16 };

static size_t watched_rows(const fdiv_tally *tally)
{
    return tally->watched[FDIV_P].sample.rows.count + tally->watched[FDIV_Q].sample.rows.count;
}

static fdiv_status open_accounts(fdiv_job *job, fdiv_tally *tally, size_t views)
{
    tally->views = 0;
    tally->histogram = FDIV_NEW(job, double, tally->recipe.order + 1);
    tally->accounts = FDIV_NEW(job, fdiv_account, tally->divergences.count);
    for (size_t d = 0; d < tally->divergences.count; d++) {
        fdiv_account *account = &tally->accounts[d];
        account->values = FDIV_NEW(job, double, views + watched_rows(tally));
        account->influence = account->values + views;
    }
    return FDIV_OK;
}

fdiv_status fdiv_tally_begin(fdiv_job *job, fdiv_tally *tally, size_t views)
{
    FDIV_TRY(fdiv_recipe_prepare(job, &tally->recipe));
    return open_accounts(job, tally, views);
}

static void add_reading(fdiv_reading *sum, const fdiv_reading *reading)
{
    sum->plugin += reading->plugin;
    sum->bias += reading->bias;
    sum->noise += reading->noise;
    sum->lower_bound += reading->lower_bound;
    for (int side = 0; side < FDIV_SIDES; side++)
        sum->variance[side] += reading->variance[side];
}

static void add_array(double *sum, const double *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += more[i];
}

static void follow_rows(const fdiv_tally *tally, const fdiv_view *view, const fdiv_desk *desk,
                        fdiv_account *account)
{
    double *sums = account->influence;
    for (int side = 0; side < FDIV_SIDES; sums += tally->watched[side++].sample.rows.count) {
        double squares[2] = {0};
        for (size_t i = 0; i < tally->watched[side].sample.rows.count; i++) {
            double influence = desk->influence[side][view->bin_of[side][i]], other = squares[0];
            sums[i] += influence;
            squares[0] = squares[1] + influence * influence; /* two chains, taken in turn */
            squares[1] = other;
        }
        account->squares[side] += squares[0] + squares[1];
    }
}

typedef struct {
    fdiv_tally *groups;
    const fdiv_view *views;
    size_t count, most_cells;
} reading_work;

static fdiv_status read_group(fdiv_job *job, void *context, size_t index)
{
    const reading_work *work = context;
    fdiv_tally *group = &work->groups[index];
    fdiv_reader reader;
    FDIV_TRY(fdiv_reader_new(job, &group->recipe, work->most_cells, &reader));
    for (size_t v = index * group_size; v < work->count && group->views < group_size;
         v++, group->views++) {
        FDIV_TRY(fdiv_reader_open(job, &reader, &work->views[v].histogram, &group->divergences));
        if (group->recipe.order)
            add_array(group->histogram, reader.ratios[0], group->recipe.order + 1);
        for (size_t d = 0; d < group->divergences.count; d++) {
            fdiv_account *account = &group->accounts[d];
            fdiv_reading reading;
            FDIV_TRY(fdiv_reader_read(job, &reader, &group->divergences.items[d], &reading));
            add_reading(&account->sum, &reading);
            account->values[group->views] = reading.plugin - reading.bias;
            follow_rows(group, &work->views[v], reader.desks, account);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static void merge(fdiv_tally *tally, const fdiv_tally *group)
{
    add_array(tally->histogram, group->histogram, tally->recipe.order + 1);
    for (size_t d = 0; d < tally->divergences.count; d++) {
        fdiv_account *account = &tally->accounts[d];
        const fdiv_account *more = &group->accounts[d];
        add_reading(&account->sum, &more->sum);
        add_array(account->values + tally->views, more->values, group->views);
        add_array(account->influence, more->influence, watched_rows(tally));
        add_array(account->squares, more->squares, FDIV_SIDES);
    }
    tally->views += group->views;
}

fdiv_status fdiv_tally_add(fdiv_job *job, fdiv_tally *tally, const fdiv_view *views, size_t count)
{
    fdiv_arena mark = job->arena;
    size_t groups = fdiv_pieces(count, group_size);
    reading_work work = {FDIV_NEW(job, fdiv_tally, groups), views, count, 0};
    for (size_t v = 0; v < count; v++)
        work.most_cells = fdiv_max(work.most_cells, views[v].histogram.count);
    for (size_t g = 0; g < groups; g++) {
        work.groups[g] = *tally;
        FDIV_TRY(open_accounts(job, &work.groups[g], group_size));
    }
    double cost = 20.0 * (double)(count * (work.most_cells + 4 * tally->recipe.order));
    size_t workers = tally->divergences.items->own ? 1 : fdiv_workers(job, groups, cost);
    FDIV_TRY(fdiv_parallel(job, workers, groups, read_group, &work));
    for (size_t g = 0; g < groups; g++)
        merge(tally, &work.groups[g]);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_spread fdiv_tally_spread(const fdiv_tally *tally, const fdiv_account *account, int side)
{
    const fdiv_watched *watched = &tally->watched[side];
    const double *influence =
        account->influence + (side == FDIV_Q ? tally->watched[FDIV_P].sample.rows.count : 0);
    fdiv_variance sampled =
        fdiv_cluster_variance(influence, watched->sample.starts, watched->sample.units);
    double of_views = account->squares[side] * (double)tally->views;
    return (fdiv_spread){sampled.of_rows > 0 ? fmin(sampled.of_rows / of_views, 1) : 1,
                         fdiv_design_effect(sampled, watched->units.size)};
}
