/* Mutual information is the divergence of the paired rows, P, from shuffled ones, Q. Halves are
 * swapped only within small teams of rows, and a team is one unit: so no row has a half on both
 * sides of a fold, and the units are independent, as the interval and the bound need. */

#include "base/numeric.h"
#include "ingest/ingest.h"
#include "jobs/estimate_ratio.h"
#include "jobs/input.h"
#include "result/run.h"

enum { X, Y, HALVES };

typedef struct {
    const fdiv_sample *samples[HALVES];
} request;

static fdiv_status read_halves(fdiv_job *job, const fdiv_options *options, const request *asked,
                               fdiv_pair halves[HALVES])
{
    const fdiv_list chosen[] = {options->x, options->y};
    if (!asked->samples[Y] && !(chosen[X].count && chosen[Y].count))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "give either two samples, or one with `x` and `y` to name its columns");
    for (int half = 0; half < HALVES; half++) {
        fdiv_ingest_settings own = fdiv_ingest_settings_of(options);
        own.columns = chosen[half].count ? chosen[half] : options->columns;
        FDIV_TRY(fdiv_pair_of_one(job, asked->samples[asked->samples[Y] ? half : X],
                                  half == X ? "X" : "Y", own, &halves[half]));
        FDIV_TRY(fdiv_find_blocks(job, options->block, 1, &halves[half]));
    }
    const fdiv_table *x = halves[X].side, *y = halves[Y].side;
    if (x->rows != y->rows)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "the rows must pair up, but %s has %zu and %s has %zu", x->label, x->rows,
                         y->label, y->rows);
    if (x->rows > INT32_MAX / 2)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has more than 2^30 rows", x->label);
    return FDIV_OK;
}

static fdiv_status name_by_half(fdiv_job *job, int half, const char **name)
{
    if (!(*name = fdiv_arena_format(&job->arena, "%c: %s", "xy"[half], *name)))
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while naming columns");
    return FDIV_OK;
}

/* P gets the columns of both halves; Q has no rows yet. */
static fdiv_status join(fdiv_job *job, const fdiv_pair halves[HALVES], fdiv_pair *pair)
{
    size_t width = halves[X].width + halves[Y].width;
    *pair = (fdiv_pair){
        .columns = FDIV_NEW(job, fdiv_column, width),
        .ignored = FDIV_NEW(job, fdiv_ignored, halves[X].ignored_count + halves[Y].ignored_count)};
    for (int side = 0; side < FDIV_SIDES; side++) {
        FDIV_TRY(fdiv_table_new(job, side == FDIV_P ? "as paired" : "shuffled",
                                halves[X].side->rows, width, &pair->side[side]));
    }
    size_t block = fdiv_max(halves[X].units.side->block, halves[Y].units.side->block);
    fdiv_pair_set_blocks(pair, block, block);
    if (!pair->columns || !pair->ignored)
        return FDIV_NO_MEMORY;
    for (int half = 0; half < HALVES; half++) {
        const fdiv_pair *from = &halves[half];
        for (size_t j = 0; j < from->width; j++, pair->width++) {
            pair->side[FDIV_P].values[pair->width] = from->side->values[j];
            pair->side[FDIV_P].missing[pair->width] = from->side->missing[j];
            pair->columns[pair->width] = from->columns[j];
            pair->columns[pair->width].counts[FDIV_Q] = from->columns[j].counts[FDIV_P];
            FDIV_TRY(name_by_half(job, half, &pair->columns[pair->width].name));
        }
        for (size_t i = 0; i < from->ignored_count; i++) {
            pair->ignored[pair->ignored_count] = from->ignored[i];
            FDIV_TRY(name_by_half(job, half, &pair->ignored[pair->ignored_count++].name));
        }
    }
    return FDIV_OK;
}

/* Q becomes P, `turns` times over, with the columns from `split` on taken from the `partners`. */
static fdiv_status shuffle(fdiv_job *job, size_t split, const uint32_t *partners, size_t turns,
                           fdiv_pair *pair)
{
    const fdiv_table *p = &pair->side[FDIV_P];
    fdiv_table *q = &pair->side[FDIV_Q];
    q->rows = turns * p->rows;
    for (size_t j = 0; j < pair->width; j++) {
        fdiv_values from = p->values[j];
        size_t size = fdiv_size_of(from.type);
        char *to = fdiv_allocate(job, q->rows, size);
        if (!to)
            return FDIV_NO_MEMORY;
        for (size_t turn = 0, i = 0; turn < turns; turn++)
            for (size_t row = 0; row < p->rows; row++, i++)
                memcpy(to + i * size,
                       from.data + (ptrdiff_t)(j < split ? row : partners[i]) * from.stride, size);
        q->values[j] = (fdiv_values){to, (ptrdiff_t)size, from.type};
        q->missing[j] = turns * p->missing[j];
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status new_order(fdiv_job *job, const char *purpose, size_t count, uint32_t **order)
{
    if (!(*order = FDIV_NEW(job, uint32_t, count)))
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        (*order)[i] = (uint32_t)i;
    fdiv_random random = fdiv_random_stream(job->seed, purpose, 0);
    fdiv_random_shuffle(&random, *order, count);
    return FDIV_OK;
}

/* The paired rows in independent groups: single rows, blocks, or a row with its copies. */
typedef struct {
    size_t count;
    uint32_t *rows;   /* group after group, in random order */
    uint32_t *starts; /* of each group among them */
} groups;

/* Copies show against a plain shuffle, which repeats rows only as chance does. */
static fdiv_status find_groups(fdiv_job *job, const fdiv_options *options, fdiv_pair pair,
                               size_t split, groups *found)
{
    size_t rows = pair.side[FDIV_P].rows;
    *found = (groups){0, FDIV_NEW(job, uint32_t, rows), FDIV_NEW(job, uint32_t, rows + 2)};
    if (!found->rows || !found->starts)
        return FDIV_NO_MEMORY;
    fdiv_arena mark = job->arena;
    uint32_t *partners = NULL, *place = NULL;
    const fdiv_side_units *units = &pair.units.side[FDIV_P];
    FDIV_TRY(new_order(job, "shuffle", rows, &partners));
    FDIV_TRY(shuffle(job, split, partners, 1, &pair));
    FDIV_TRY(fdiv_join_duplicates(job, options, FDIV_SEARCH_THOROUGHLY, &pair));
    found->count = units->count;
    FDIV_TRY(new_order(job, "teams", found->count, &place));
    for (size_t row = 0; row < rows; row++)
        found->starts[place[fdiv_unit_of(units, row)] + 2]++;
    for (size_t g = 0; g < found->count; g++)
        found->starts[g + 2] += found->starts[g + 1];
    for (uint32_t row = 0; row < rows; row++)
        found->rows[found->starts[place[fdiv_unit_of(units, row)] + 1]++] = row;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* In turn t, each group's rows take their other half from the group t places on in its team. The
 * last team takes in the groups that are left over. */
static void pair_up(const groups *all, size_t team_size, uint32_t *partners, uint32_t *team_of_row)
{
    size_t rows = all->starts[all->count], teams = all->count / team_size;
    for (size_t g = 0; g < all->count; g++) {
        size_t team = fdiv_min(g / team_size, teams - 1), first = team * team_size;
        size_t size = team + 1 < teams ? team_size : all->count - first;
        for (size_t turn = 0; turn < team_size; turn++) {
            const uint32_t *other = all->starts + first + (g - first + turn) % size;
            for (size_t i = 0; i < all->starts[g + 1] - all->starts[g]; i++) {
                size_t row = turn * rows + all->rows[all->starts[g] + i];
                partners[row] = all->rows[other[0] + i % (other[1] - other[0])];
                team_of_row[row] = (uint32_t)team;
            }
        }
    }
}

/* More shuffled rows steady the estimate, while they are cheap and the teams stay many. */
static fdiv_status plan_teams(fdiv_job *job, const fdiv_options *options, fdiv_pair *pair,
                              size_t split, fdiv_plan *plan)
{
    groups all;
    FDIV_TRY(find_groups(job, options, *pair, split, &all));
    if (all.count < 4)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "mutual information needs at least 4 independent rows, and there are %zu",
                         all.count);
    size_t rows = pair->side[FDIV_P].rows;
    size_t team_size = all.count >= 80 && rows <= 1 << 16 && rows * pair->width <= 1 << 21 ? 4 : 2;
    uint32_t *partners = FDIV_NEW(job, uint32_t, team_size * rows);
    uint32_t *team_of_row = FDIV_NEW(job, uint32_t, team_size * rows);
    if (!partners || !team_of_row)
        return FDIV_NO_MEMORY;
    pair_up(&all, team_size, partners, team_of_row);
    FDIV_TRY(shuffle(job, split, partners + rows, team_size - 1, pair));
    pair->units.side[FDIV_Q].rows = pair->side[FDIV_Q].rows;
    FDIV_TRY(fdiv_units_assign(job, team_of_row, all.count / team_size, &pair->units));
    FDIV_TRY(fdiv_plan_make(job, pair, plan));
    plan->rows_depend = all.count < rows;
    plan->dependence = (double)rows / (double)all.count;
    plan->split = split;
    return FDIV_OK;
}

static fdiv_status answer(fdiv_job *job, const fdiv_options *options, void *context,
                          fdiv_result *result)
{
    const request *asked = context;
    fdiv_pair halves[HALVES], pair;
    fdiv_plan plan;
    fdiv_joint *joint = NULL;
    fdiv_method_input input = {.pair = &pair, .options = options};
    FDIV_TRY(fdiv_check_ratio_options(job, options, "mi", &input.divergences));
    FDIV_TRY(read_halves(job, options, asked, halves));
    FDIV_TRY(join(job, halves, &pair));
    FDIV_TRY(plan_teams(job, options, &pair, halves[X].width, &plan));
    FDIV_TRY(fdiv_joint_fit_plan(job, &plan, &joint));
    return fdiv_put_ratio_estimates(job, &input, joint, result);
}

fdiv_status fdiv_mutual_information(const fdiv_sample *x, const fdiv_sample *y,
                                    const fdiv_options *options, fdiv_result **result,
                                    fdiv_error *error)
{
    return fdiv_run_for_result(options, "estimate", answer, &(request){{x, y}}, result, error);
}
