/* Adding counts. */
#include "profile/profile.h"

#include "base/numeric.h"
#include "data/labels.h"

fdiv_status fdiv_counts_new(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts)
{
    *counts = (fdiv_counts){.in_bin = FDIV_NEW(job, double, frame->bin_count),
                            .missing = FDIV_NEW(job, uint64_t, frame->schema.width),
                            .labels = FDIV_NEW(job, fdiv_counted_labels, frame->schema.width)};
    return fdiv_summaries_new(job, &frame->schema, &counts->summaries);
}

/* ---- Categories that the frame lacks ------------------------------------------------------- */

uint64_t fdiv_last_complete_hash(const fdiv_counted_labels *lists[FDIV_SIDES])
{
    uint64_t last = UINT64_MAX;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_counted_labels *list = lists[side];
        uint64_t own = list->count ? list->unseen[list->count - 1].hash : 0;
        last = list->rest.sum > 0 && own < last ? own : last;
    }
    return last;
}

bool fdiv_next_unseen(const fdiv_counted_labels *lists[FDIV_SIDES], size_t at[FDIV_SIDES],
                      fdiv_unseen_label *label, fdiv_weight_sums rows[FDIV_SIDES])
{
    const fdiv_unseen_label *next[FDIV_SIDES];
    *label = (fdiv_unseen_label){.hash = UINT64_MAX};
    for (int side = 0; side < FDIV_SIDES; side++) {
        next[side] = at[side] < lists[side]->count ? &lists[side]->unseen[at[side]] : NULL;
        label->hash = next[side] && next[side]->hash < label->hash ? next[side]->hash : label->hash;
    }
    for (int side = 0; side < FDIV_SIDES; side++) {
        bool is_due = next[side] && next[side]->hash == label->hash;
        rows[side] = is_due ? next[side]->rows : (fdiv_weight_sums){0};
        label->text = is_due && next[side]->text ? next[side]->text : label->text;
        at[side] += is_due;
    }
    return next[FDIV_P] || next[FDIV_Q];
}

/* Two counts, and the powers of 2 that bring their weights to the sum's exponent. */
typedef struct {
    const fdiv_frame *frame;
    const fdiv_counts *a, *b;
    double scale[2];
} adding;

static fdiv_weight_sums add_sums(const adding *work, fdiv_weight_sums a, fdiv_weight_sums b)
{
    const double *scale = work->scale;
    return (fdiv_weight_sums){a.sum * scale[0] + b.sum * scale[1],
                              a.squares * scale[0] * scale[0] + b.squares * scale[1] * scale[1]};
}

static fdiv_status copy_text(fdiv_job *job, const char *text, const char **copy)
{
    return text ? fdiv_new_text(job, copy, "%s", text) : FDIV_OK;
}

static fdiv_status add_unseen(fdiv_job *job, const adding *work, size_t column,
                              fdiv_counted_labels *sum)
{
    const fdiv_counted_labels *lists[] = {&work->a->labels[column], &work->b->labels[column]};
    size_t room = fdiv_min(lists[0]->count + lists[1]->count,
                           fdiv_most_unseen(&work->frame->schema.columns[column]));
    size_t at[FDIV_SIDES] = {0};
    uint64_t last = fdiv_last_complete_hash(lists);
    sum->rest = add_sums(work, lists[0]->rest, lists[1]->rest);
    if (room == 0)
        return FDIV_OK;
    sum->unseen = FDIV_NEW(job, fdiv_unseen_label, room);
    fdiv_weight_sums rows[FDIV_SIDES];
    for (fdiv_unseen_label next; fdiv_next_unseen(lists, at, &next, rows);) {
        next.rows = add_sums(work, rows[0], rows[1]);
        if (sum->count == room || next.hash > last) {
            sum->rest.sum += next.rows.sum;
            sum->rest.squares += next.rows.squares;
            continue;
        }
        FDIV_TRY(copy_text(job, next.text, &next.text));
        sum->unseen[sum->count++] = next;
    }
    return FDIV_OK;
}

/* A label that is common in the sum is common in one part, so its text is at hand. */
static fdiv_status add_texts(fdiv_job *job, const adding *work, size_t column, fdiv_counts *sum)
{
    const char **a = work->a->labels[column].texts, **b = work->b->labels[column].texts;
    size_t count = work->frame->schema.columns[column].label_count;
    const double *in_bin = sum->in_bin + work->frame->first_bin[column];
    if (!a && !b)
        return FDIV_OK;
    const char **texts = sum->labels[column].texts = FDIV_NEW(job, const char *, count);
    for (size_t i = 0; i < count; i++)
        if (fdiv_is_common_share(in_bin[i], sum->total.sum))
            FDIV_TRY(copy_text(job, a && a[i] ? a[i] : b ? b[i] : NULL, &texts[i]));
    return FDIV_OK;
}

/* ---- Groups -------------------------------------------------------------------------------- */

fdiv_stretches fdiv_stretches_over(double low, double high, bool has_time,
                                   const fdiv_stretches *other)
{
    enum { least_for_rows = 3, least_for_time = -1000, exact_bits = 50, stretch_bits = 7 };
    _Static_assert(FDIV_MOST_STRETCHES == 1 << stretch_bits, "the search starts from this");
    fdiv_stretches made = {.low = (other && other->count ? fmin(low, other->low) : low) + 0.0,
                           .high = (other && other->count ? fmax(high, other->high) : high) + 0.0};
    double least = fmax(logb(made.high / 2 - made.low / 2) - stretch_bits,
                        logb(fmax(fabs(made.low), fabs(made.high))) - exact_bits);
    for (made.level = (int)fmax(least, has_time ? least_for_time : least_for_rows);; made.level++) {
        made.first = (int64_t)floor(ldexp(made.low, -made.level));
        made.count = (size_t)((int64_t)floor(ldexp(made.high, -made.level)) - made.first) + 1;
        if (made.count <= FDIV_MOST_STRETCHES)
            return made;
    }
}

static void add_scaled(double *restrict sum, const double *restrict more, double scale,
                       size_t count)
{
    for (size_t i = 0; more && i < count; i++)
        sum[i] += more[i] * scale;
}

static fdiv_status add_groups(fdiv_job *job, const adding *work, fdiv_counts *sum)
{
    const fdiv_counts *parts[] = {work->a, work->b};
    size_t size = fdiv_group_size(work->frame);
    fdiv_stretches *all = &sum->stretches;
    for (int k = 0; k < 2; k++)
        if (parts[k]->stretches.count)
            *all = fdiv_stretches_over(parts[k]->stretches.low, parts[k]->stretches.high,
                                       sum->grouping.has_time, all);
    all->in_bin = all->count ? FDIV_NEW(job, double, all->count *size) : NULL;
    if (work->a->hashed || work->b->hashed)
        sum->hashed = FDIV_NEW(job, double, FDIV_HASHED_GROUPS *size);
    for (int k = 0; k < 2; k++) {
        const fdiv_stretches *own = &parts[k]->stretches;
        for (size_t s = 0; s < own->count; s++) {
            double joined =
                floor(ldexp((double)(own->first + (int64_t)s), own->level - all->level));
            size_t at = (size_t)fdiv_clamp(joined - (double)all->first, 0, (double)all->count - 1);
            add_scaled(all->in_bin + at * size, own->in_bin + s * size, work->scale[k], size);
        }
        add_scaled(sum->hashed, parts[k]->hashed, work->scale[k], FDIV_HASHED_GROUPS * size);
    }
    return FDIV_OK;
}

/* ---- The bottom-k samples ------------------------------------------------------------------ */

static fdiv_status add_sets(fdiv_job *job, const fdiv_counts *a, const fdiv_counts *b,
                            fdiv_counts *sum)
{
    size_t room = fdiv_min(a->set_count + b->set_count, FDIV_MOST_ROW_SETS), i = 0, j = 0;
    sum->sets = room ? FDIV_NEW(job, fdiv_row_set, room) : NULL;
    while (sum->set_count < room && (i < a->set_count || j < b->set_count)) {
        bool from_a = j == b->set_count || (i < a->set_count && a->sets[i].hash <= b->sets[j].hash);
        fdiv_row_set set = from_a ? a->sets[i++] : b->sets[j++];
        if (from_a && j < b->set_count && b->sets[j].hash == set.hash)
            set.rows += b->sets[j++].rows;
        sum->sets[sum->set_count++] = set;
    }
    return FDIV_OK;
}

static fdiv_status add_samples(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                               const fdiv_counts *b, fdiv_counts *sum)
{
    size_t width = frame->schema.width;
    sum->sampled = fdiv_min(a->sampled + b->sampled, frame->sample_size);
    sum->sample = FDIV_NEW(job, double, width * sum->sampled);
    sum->sampled_rows = FDIV_NEW(job, fdiv_sampled_row, sum->sampled);
    for (size_t i = 0, j = 0, k = 0; k < sum->sampled; k++) {
        bool from_a = j == b->sampled || (i < a->sampled && a->sampled_rows[i].priority <=
                                                                b->sampled_rows[j].priority);
        const fdiv_counts *from = from_a ? a : b;
        size_t row = from_a ? i++ : j++;
        sum->sampled_rows[k] = from->sampled_rows[row];
        memcpy(sum->sample + k * width, from->sample + row * width, width * sizeof(double));
    }
    return FDIV_OK;
}

/* ---- The whole ----------------------------------------------------------------------------- */

fdiv_status fdiv_grouping_keep(fdiv_job *job, fdiv_grouping *grouping)
{
    const char **names[] = {&grouping->cluster, &grouping->time, &grouping->weights};
    for (size_t k = 0; k < FDIV_COUNT(names); k++)
        FDIV_TRY(copy_text(job, *names[k], names[k]));
    if (grouping->is_sorted)
        grouping->is_sorted = memcpy(FDIV_NEW(job, bool, grouping->width), grouping->is_sorted,
                                     grouping->width * sizeof(bool));
    return FDIV_OK;
}

static const char *first_name(const char *a, const char *b)
{
    return !b || (a && strcmp(a, b) <= 0) ? a : b;
}

static fdiv_grouping add_groupings(const fdiv_grouping *a, const fdiv_grouping *b)
{
    return (fdiv_grouping){
        .cluster = a->cluster_is_given == b->cluster_is_given ? first_name(a->cluster, b->cluster)
                   : a->cluster_is_given                      ? a->cluster
                                                              : b->cluster,
        .time = first_name(a->time, b->time),
        .weights = first_name(a->weights, b->weights),
        .cluster_is_given = a->cluster_is_given || b->cluster_is_given,
        .block = {fdiv_max(a->block.rows, b->block.rows), fmax(a->block.seconds, b->block.seconds)},
        .duplicates = a->duplicates > b->duplicates ? a->duplicates : b->duplicates,
        .has_clusters = a->has_clusters || b->has_clusters,
        .has_chains = a->has_chains || b->has_chains,
        .has_time = a->has_time || b->has_time,
        .has_repeats = a->has_repeats || b->has_repeats,
        .has_ties = a->has_ties || b->has_ties,
        .has_runs = a->has_runs || b->has_runs,
        .in_time_order = a->in_time_order || b->in_time_order,
        .is_sorted = a->is_sorted ? a->is_sorted : b->is_sorted,
        .width = fdiv_max(a->width, b->width),
        .order = a->order > b->order ? a->order : b->order,
        .period = fdiv_max(a->period, b->period)};
}

static fdiv_status check_sum(fdiv_job *job, const fdiv_counts *a, const fdiv_counts *b)
{
    if (a->rows + b->rows > FDIV_MOST_PROFILE_ROWS)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "a profile holds at most 2^52 rows");
    const char *key =
        !a->squares != !b->squares                                                       ? "weights"
        : a->grouping.has_time != b->grouping.has_time                                   ? "time"
        : fdiv_has_given_clusters(&a->grouping) != fdiv_has_given_clusters(&b->grouping) ? "cluster"
                                                                                         : NULL;
    if (key && a->rows && b->rows)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "rows with `%s` and rows without cannot be added in one profile", key);
    return FDIV_OK;
}

fdiv_status fdiv_counts_add(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                            const fdiv_counts *b, fdiv_counts *sum)
{
    FDIV_TRY(check_sum(job, a, b));
    FDIV_TRY(fdiv_counts_new(job, frame, sum));
    sum->rows = a->rows + b->rows;
    sum->old_block = fdiv_max(a->old_block, b->old_block);
    sum->grouping = !a->rows && b->rows   ? b->grouping
                    : a->rows && !b->rows ? a->grouping
                                          : add_groupings(&a->grouping, &b->grouping);
    FDIV_TRY(fdiv_grouping_keep(job, &sum->grouping));
    for (size_t j = 0; b->rows && b->grouping.is_sorted && j < frame->schema.width; j++)
        sum->grouping.is_sorted[j] |= b->grouping.is_sorted[j];
    sum->exponent = !b->rows || (a->rows && a->exponent > b->exponent) ? a->exponent : b->exponent;
    adding work = {frame,
                   a,
                   b,
                   {a->rows ? ldexp(1, a->exponent - sum->exponent) : 0,
                    b->rows ? ldexp(1, b->exponent - sum->exponent) : 0}};
    sum->total = add_sums(&work, a->total, b->total);
    size_t bins = frame->bin_count;
    for (size_t i = 0; b->narrow && i < bins; i++)
        sum->in_bin[i] = a->in_bin[i] + (int32_t)b->narrow[i];
    for (size_t i = 0; !b->narrow && i < bins; i++)
        sum->in_bin[i] = a->in_bin[i] * work.scale[0] + b->in_bin[i] * work.scale[1];
    if (a->squares || b->squares) {
        sum->squares = FDIV_NEW(job, double, bins);
        add_scaled(sum->squares, a->squares, fdiv_square(work.scale[0]), bins);
        add_scaled(sum->squares, b->squares, fdiv_square(work.scale[1]), bins);
    }
    for (size_t j = 0; j < frame->schema.width; j++) {
        sum->missing[j] = a->missing[j] + b->missing[j];
        FDIV_TRY(add_unseen(job, &work, j, &sum->labels[j]));
        FDIV_TRY(add_texts(job, &work, j, sum));
    }
    FDIV_TRY(fdiv_summaries_add(job, &a->summaries, &b->summaries, &sum->summaries));
    FDIV_TRY(add_groups(job, &work, sum));
    FDIV_TRY(add_sets(job, a, b, sum));
    return add_samples(job, frame, a, b, sum);
}
