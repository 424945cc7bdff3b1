/* The stored form of a profile, as docs/profile-format.md gives it. Reading checks everything that
 * the rest of the library relies on. */
#include "profile/profile.h"

#include "base/codec.h"
#include "base/numeric.h"
#include "data/hashed_labels.h"

#include <float.h>
#include <math.h>

#include <stdlib.h>

enum { version = 2 };

static const char *const mismatch = "its counts do not add up";

/* No sum of weights passes the rows, since each weight is 1 at most. */
static void code_sums(fdiv_codec *codec, const fdiv_counts *counts, double *sums, size_t count)
{
    if (!counts->is_version_1)
        fdiv_code_counts(codec, sums, count, false, (double)counts->rows);
    for (size_t i = 0; counts->is_version_1 && i < count; i++) {
        uint64_t rows = (uint64_t)sums[i];
        FDIV_CODE(codec, rows);
        if (codec->in && fdiv_codec_require(codec, rows <= counts->rows, mismatch))
            sums[i] = (double)rows;
    }
    for (size_t i = 0; codec->in && !counts->squares && i < count; i++)
        if (sums[i] != (double)(int64_t)sums[i])
            fdiv_codec_require(codec, false, "a count is not whole");
}

/* What only sizes the errors needs few digits. Rounding up may take it just past the rows. */
static void code_rough_sums(fdiv_codec *codec, const fdiv_counts *counts, double *sums,
                            size_t count)
{
    fdiv_code_counts(codec, sums, count, true, 2 * (double)counts->rows);
}

static void code_weight_sums(fdiv_codec *codec, const fdiv_counts *counts, fdiv_weight_sums *sums)
{
    code_sums(codec, counts, &sums->sum, 1);
    if (counts->squares)
        code_sums(codec, counts, &sums->squares, 1);
    else if (codec->in)
        sums->squares = sums->sum;
}

/* Returns their sum. */
static double code_unseen(fdiv_codec *codec, const fdiv_schema *schema, size_t column,
                          const fdiv_counts *counts)
{
    const fdiv_column *known = &schema->columns[column];
    fdiv_counted_labels *labels = &counts->labels[column];
    code_weight_sums(codec, counts, &labels->rest);
    fdiv_code_size(codec, &labels->count, 0, fdiv_most_unseen(known), "too many categories");
    FDIV_CODE_ROOM(codec, labels->unseen, labels->count, 5);
    bool has_texts = counts->is_version_1 || known->label_count + labels->count <= FDIV_FEW_LABELS;
    fdiv_unseen_label *items = labels->unseen;
    double sum = labels->rest.sum;
    for (size_t i = 0; codec->status == FDIV_OK && items && i < labels->count; i++) {
        if (has_texts)
            fdiv_code_text(codec, &items[i].text);
        else
            FDIV_CODE(codec, items[i].hash);
        if (codec->in && has_texts)
            items[i].hash = fdiv_hash_of_label(schema->label_key, items[i].text);
        code_weight_sums(codec, counts, &items[i].rows);
        fdiv_codec_require(codec, i == 0 || items[i - 1].hash < items[i].hash, "its categories");
        sum += items[i].rows.sum;
    }
    fdiv_codec_require(codec, labels->rest.sum == 0 || labels->count > FDIV_FEW_LABELS,
                       "its categories");
    return sum;
}

static void code_view(fdiv_codec *codec, const fdiv_frame *frame, size_t view, fdiv_counts *counts)
{
    bool is_column = view < frame->schema.width;
    bool has_labels = is_column && frame->schema.columns[view].labels;
    double sum = has_labels ? code_unseen(codec, &frame->schema, view, counts) : 0;
    size_t first = frame->first_bin[view], bins = frame->bins[view].count;
    code_sums(codec, counts, counts->in_bin + first, bins);
    for (size_t b = first; codec->in && b < first + bins; b++)
        sum += counts->in_bin[b];
    double rounding = counts->squares ? 1e-6 * counts->total.sum : 0;
    fdiv_codec_require(codec, !codec->in || fabs(sum - counts->total.sum) <= rounding, mismatch);
    if (counts->squares)
        code_rough_sums(codec, counts, counts->squares + first, bins);
    if (is_column && counts->squares) {
        FDIV_CODE(codec, counts->missing[view]);
        fdiv_codec_require(codec, counts->missing[view] <= counts->rows, mismatch);
    } else if (is_column && codec->in) {
        counts->missing[view] = (uint64_t)counts->in_bin[first + bins - 1];
    }
}

static void code_grouping(fdiv_codec *codec, size_t width, fdiv_grouping *grouping)
{
    const char *const unsound = "what it says of its rows";
    fdiv_code_optional_text(codec, &grouping->cluster);
    fdiv_code_optional_text(codec, &grouping->time);
    fdiv_code_optional_text(codec, &grouping->weights);
    bool has_sorted = grouping->is_sorted;
    bool *flags[] = {&grouping->cluster_is_given, &grouping->is_settled,
                     &grouping->has_clusters,     &grouping->has_chains,
                     &grouping->has_time,         &grouping->has_repeats,
                     &grouping->has_ties,         &grouping->has_runs,
                     &grouping->in_time_order,    &has_sorted};
    for (size_t k = 0; k < FDIV_COUNT(flags); k++)
        fdiv_code_flag(codec, flags[k]);
    if (has_sorted)
        FDIV_CODE_ROOM(codec, grouping->is_sorted, grouping->width = width, 1);
    for (size_t j = 0; grouping->is_sorted && j < width; j++)
        fdiv_code_flag(codec, &grouping->is_sorted[j]);
    fdiv_code_size(codec, &grouping->block.rows, 0, UINT32_MAX, "");
    FDIV_CODE(codec, grouping->block.seconds);
    size_t duplicates = grouping->duplicates, order = grouping->order;
    fdiv_code_size(codec, &duplicates, 0, FDIV_DUPLICATES_RESAMPLED, unsound);
    fdiv_code_size(codec, &order, 0, FDIV_ROWS_SERIAL, unsound);
    grouping->duplicates = (fdiv_duplicates_reading)duplicates;
    grouping->order = (fdiv_row_order)order;
    fdiv_code_size(codec, &grouping->period, 0, UINT32_MAX, "");
    fdiv_codec_require(codec, grouping->block.seconds >= 0 && isfinite(grouping->block.seconds),
                       unsound);
}

static void code_weights(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    bool has_weights = counts->squares;
    fdiv_code_flag(codec, &has_weights);
    if (!has_weights)
        return;
    int32_t exponent = counts->exponent;
    FDIV_CODE(codec, exponent);
    counts->exponent = exponent;
    FDIV_CODE_ROOM(codec, counts->squares, frame->bin_count, 2);
    code_weight_sums(codec, counts, &counts->total);
    /* The largest weight is 1/2 or more, unless all are next to 0. */
    fdiv_weight_sums total = counts->total;
    fdiv_codec_require(codec,
                       counts->rows > 0 && exponent >= DBL_MIN_EXP && exponent <= DBL_MAX_EXP &&
                           total.squares <= total.sum &&
                           (total.squares >= 0.25 || exponent == DBL_MIN_EXP),
                       "its weights");
}

static void code_groups(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    fdiv_stretches *stretches = &counts->stretches;
    size_t size = fdiv_group_size(frame);
    bool has_stretches = stretches->count, has_hashed = counts->hashed;
    fdiv_code_flag(codec, &has_stretches);
    if (has_stretches) {
        double low = stretches->low, high = stretches->high;
        bool has_time = counts->grouping.has_time;
        FDIV_CODE(codec, low);
        FDIV_CODE(codec, high);
        if (!fdiv_codec_require(codec,
                                counts->rows > 0 && isfinite(low) && isfinite(high) &&
                                    low <= high && (has_time || (low >= 0 && high < 0x1p54)),
                                "the range of its stretches"))
            return;
        if (codec->in)
            *stretches = fdiv_stretches_over(low, high, has_time, NULL);
        FDIV_CODE_ROOM(codec, stretches->in_bin, stretches->count * size, 1);
        code_rough_sums(codec, counts, stretches->in_bin, stretches->count * size);
    }
    fdiv_code_flag(codec, &has_hashed);
    if (has_hashed) {
        FDIV_CODE_ROOM(codec, counts->hashed, FDIV_HASHED_GROUPS * size, 1);
        code_rough_sums(codec, counts, counts->hashed, FDIV_HASHED_GROUPS * size);
    }
    fdiv_code_size(codec, &counts->set_count, 0, FDIV_MOST_ROW_SETS, "too many distinct rows");
    FDIV_CODE_ROOM(codec, counts->sets, counts->set_count, 16);
    fdiv_row_set *sets = counts->sets;
    uint64_t left = counts->rows;
    for (size_t i = 0; sets && i < counts->set_count; left -= sets[i++].rows) {
        FDIV_CODE(codec, sets[i].hash);
        FDIV_CODE(codec, sets[i].rows);
        fdiv_codec_require(codec,
                           sets[i].rows > 0 && sets[i].rows <= left &&
                               (i == 0 || sets[i].hash > sets[i - 1].hash),
                           "its distinct rows");
    }
}

static void code_sampled_row(fdiv_codec *codec, const fdiv_counts *counts, fdiv_sampled_row *row)
{
    if (codec->in)
        *row = (fdiv_sampled_row){.time = NAN, .weight = 1};
    FDIV_CODE(codec, row->priority);
    if (counts->is_version_1)
        return;
    FDIV_CODE(codec, row->time);
    if (fdiv_groups_by_key(&counts->grouping))
        FDIV_CODE(codec, row->unit);
    if (counts->squares)
        FDIV_CODE(codec, row->weight);
    fdiv_codec_require(codec, !isinf(row->time) && row->weight >= 0 && isfinite(row->weight),
                       "a sampled row's time or weight");
}

static void code_sample(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    size_t width = frame->schema.width,
           expected = counts->rows < frame->sample_size ? counts->rows : frame->sample_size;
    fdiv_code_size(codec, &counts->sampled, expected, expected, "the size of its row sample");
    FDIV_CODE_ROOM(codec, counts->sampled_rows, counts->sampled, 8 + 8 * width);
    FDIV_CODE_ROOM(codec, counts->sample, counts->sampled * width, 8);
    for (size_t i = 0; codec->status == FDIV_OK && i < counts->sampled; i++) {
        fdiv_sampled_row *row = &counts->sampled_rows[i];
        code_sampled_row(codec, counts, row);
        fdiv_codec_require(codec, i == 0 || row->priority >= row[-1].priority,
                           "its row sample is out of order");
        fdiv_code_numbers(codec, counts->sample + i * width, width, sizeof(double));
        for (size_t j = 0; j < width; j++) {
            const fdiv_column *column = &frame->schema.columns[j];
            double x = counts->sample[i * width + j];
            fdiv_codec_require(codec,
                               !column->labels || isnan(x) ||
                                   (x >= 0 && x < (double)column->label_count && x == floor(x)),
                               "a sampled row has no such category");
        }
    }
}

/* When writing, `counts` is a copy, whose own fields may be set. */
static void code_counts(fdiv_codec *codec, const fdiv_frame *frame, fdiv_counts *counts)
{
    FDIV_CODE(codec, counts->rows);
    if (!fdiv_codec_require(codec, counts->rows <= FDIV_MOST_PROFILE_ROWS, "too many rows"))
        return;
    fdiv_code_size(codec, &counts->old_block, 0, UINT32_MAX, "");
    if (codec->in)
        counts->total = (fdiv_weight_sums){(double)counts->rows, (double)counts->rows};
    if (!counts->is_version_1) {
        code_grouping(codec, frame->schema.width, &counts->grouping);
        code_weights(codec, frame, counts);
    }
    for (size_t view = 0; codec->status == FDIV_OK && view < fdiv_frame_views(frame); view++)
        code_view(codec, frame, view, counts);
    if (!counts->is_version_1)
        code_groups(codec, frame, counts);
    code_sample(codec, frame, counts);
    if (!counts->is_version_1)
        fdiv_code_summaries(codec, &counts->summaries);
}

static void write_profile(fdiv_codec *codec, const void *object)
{
    struct fdiv_profile profile = *(const struct fdiv_profile *)object;
    FDIV_CODE(codec, (uint64_t){profile.frame->stored_size});
    fdiv_code_numbers(codec, profile.frame->stored, profile.frame->stored_size, 1);
    code_counts(codec, profile.frame, &profile.counts);
}

fdiv_status fdiv_profile_encode(fdiv_job *job, const struct fdiv_profile *profile, char **bytes,
                                size_t *size)
{
    return fdiv_codec_store(job, FDIV_PROFILE_MAGIC, profile->counts.is_version_1 ? 1 : version,
                            write_profile, profile, bytes, size);
}

static int least_hash_first(const void *left, const void *right)
{
    const fdiv_unseen_label *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static fdiv_status abbreviate_unseen(fdiv_job *job, uint64_t key, fdiv_counted_labels *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        FDIV_TRY(fdiv_abbreviate_label(job, &labels->unseen[i].text));
        labels->unseen[i].hash = fdiv_hash_of_label(key, labels->unseen[i].text);
    }
    if (labels->count > 1)
        qsort(labels->unseen, labels->count, sizeof *labels->unseen, least_hash_first);
    return FDIV_OK;
}

fdiv_status fdiv_profile_decode(fdiv_job *job, const char *bytes, size_t size,
                                struct fdiv_profile *profile)
{
    fdiv_codec codec = {job, (const unsigned char *)bytes, .size = size, .name = "profile"};
    uint64_t frame_size = 0;
    FDIV_TRY(fdiv_codec_open(&codec, FDIV_PROFILE_MAGIC, version));
    FDIV_CODE(&codec, frame_size);
    if (!fdiv_codec_require(&codec, frame_size <= codec.size - codec.at, "it ends too soon"))
        return codec.status;
    FDIV_TRY(fdiv_frame_open(job, bytes + codec.at, frame_size, &profile->frame));
    codec.at += frame_size;
    FDIV_TRY(fdiv_counts_new(job, profile->frame, &profile->counts));
    profile->counts.is_version_1 = codec.version == 1;
    code_counts(&codec, profile->frame, &profile->counts);
    fdiv_codec_require(&codec, codec.at == codec.size, "it has bytes to spare");
    const fdiv_schema *schema = &profile->frame->schema;
    for (size_t j = 0; codec.status == FDIV_OK && codec.version == 1 && j < schema->width; j++)
        FDIV_TRY(abbreviate_unseen(job, schema->label_key, &profile->counts.labels[j]));
    return codec.status;
}
