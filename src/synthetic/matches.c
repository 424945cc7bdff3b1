#include "synthetic/matches.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "data/subsample.h"
#include "inference/tuning.h"

enum { MOST_FRESH_ROWS = 8192 };
enum { FEWEST_HAMMING_COLUMNS = 4, MOST_HAMMING_COLUMNS = 64 };

typedef struct {
    const fdiv_generator_tables *data;
    fdiv_feature_map map;
    size_t real_rows;
    uint64_t *hashes;
    uint32_t *first; /* of the rows that equal each */
    /* The queries are the rows without an equal real one: some real ones, and then synthetic. */
    fdiv_search search;
    size_t real_queries;
    fdiv_row_match *of_query[FDIV_GRADINGS]; /* of grade 0 until they are matched */
    fdiv_row_matches *matches;
} matching;

static fdiv_status match_equal_rows(fdiv_job *job, matching *self)
{
    size_t rows = fdiv_rows_before(self->data, FDIV_GENERATOR_TABLES), repeats = 0;
    self->first = FDIV_NEW(job, uint32_t, rows);
    FDIV_TRY(fdiv_hash_generator_rows(job, self->data, &self->map, &self->hashes));
    FDIV_TRY(fdiv_match_hashes(job, self->hashes, rows, self->first, &repeats));
    for (size_t row = 0; row < self->real_rows; row++)
        self->matches
            ->equal[self->first[row]][row >= self->data->tables[FDIV_TRAINING_ROWS].rows]++;
    return FDIV_OK;
}

/* The distinct real rows, in the order of their hashes, so that ties favour neither table. */
static fdiv_status list_candidates(fdiv_job *job, matching *self)
{
    uint32_t *rows = FDIV_NEW(job, uint32_t, self->real_rows);
    double *keys = FDIV_NEW(job, double, self->real_rows);
    self->search.candidates = rows;
    for (uint32_t row = 0; row < self->real_rows; row++) {
        keys[row] = (double)self->hashes[row];
        if (self->first[row] == row)
            rows[self->search.candidate_count++] = row;
    }
    return fdiv_sort_by_key(job, keys, rows, self->search.candidate_count);
}

static fdiv_status list_queries(fdiv_job *job, matching *self)
{
    size_t synthetic = self->data->tables[FDIV_SYNTHETIC_ROWS].rows, count = 0;
    fdiv_rows fresh;
    FDIV_TRY(fdiv_stratified_rows(job, self->real_rows, MOST_FRESH_ROWS, &fresh));
    uint32_t *rows = FDIV_NEW(job, uint32_t, fresh.count + synthetic);
    for (size_t i = 0; i < fresh.count; i++) {
        const uint32_t *equal = self->matches->equal[self->first[fdiv_row_of(fresh, i)]];
        if (equal[FDIV_TRAINING_ROWS] + equal[FDIV_HOLDOUT_ROWS] == 1)
            rows[count++] = (uint32_t)fdiv_row_of(fresh, i);
    }
    self->matches->fresh_rows = fresh.count;
    self->real_queries = count;
    for (size_t row = self->real_rows; row < self->real_rows + synthetic; row++)
        if (self->first[row] >= self->real_rows)
            rows[count++] = (uint32_t)row;
    self->search.queries = rows;
    self->search.query_count = count;
    for (int k = 0; k < FDIV_GRADINGS; k++)
        self->of_query[k] = FDIV_NEW(job, fdiv_row_match, count);
    return FDIV_OK;
}

static double farthest_square(const fdiv_nearest *nearest)
{
    return nearest->count > 0 ? nearest->squares[nearest->count - 1] : 0;
}

/* For a row x with the match y, over its other neighbours z: 2 sum (x - y).(z - y) / sum |z - y|^2.
 * That is 0 for a copy with any noise across the data, and near 1 for a row among the others. */
static double displacement(fdiv_vectors vectors, const fdiv_nearest *nearest)
{
    const float *match = vectors.at + nearest->rows[0] * vectors.pitch;
    double gaps = 0, spread = 0;
    for (size_t k = 1; k < nearest->count; k++) {
        const float *other = vectors.at + nearest->rows[k] * vectors.pitch;
        gaps += nearest->squares[k] - nearest->squares[0];
        for (size_t f = 0; f < vectors.width; f++)
            spread += fdiv_square(other[f] - match[f]);
    }
    return spread > 0 ? fabs(1 - gaps / spread) : 1;
}

/* Each query's distance from its match, as a ratio. */
static fdiv_status measure(fdiv_job *job, const matching *self, const fdiv_nearest *nearest,
                           int grading, double *ratios)
{
    double *squares = FDIV_NEW(job, double, 2 * self->real_queries);
    for (size_t i = 0; i < self->real_queries; i++)
        squares[i] = farthest_square(&nearest[i]);
    double typical = fdiv_quantile(fdiv_sort_finite(squares, self->real_queries), 0.5);
    for (size_t i = 0; i < self->search.query_count; i++) {
        double scale = grading == FDIV_TYPICAL_RATIO ? typical : farthest_square(&nearest[i]);
        ratios[i] =
            sqrt(grading == FDIV_DISPLACEMENT ? displacement(self->search.vectors, &nearest[i])
                 : scale > 0 && nearest[i].count > 0 ? nearest[i].squares[0] / scale
                                                     : 1);
        FDIV_TRY(fdiv_advance_at(job, i));
    }
    return FDIV_OK;
}

/* From the share of the real rows that have a closer match. */
static uint32_t grade_of(double share)
{
    static const double most[FDIV_GRADES] = {0,    0.001, 0.003, 0.01, 0.03, 0.06,
                                             0.12, 0.25,  0.4,   0.6,  1};
    uint32_t grade = 1;
    while (share > most[grade])
        grade++;
    return grade;
}

/* A query keeps the closest grade that it has been given, or else the last match. */
static fdiv_status grade_queries(fdiv_job *job, const matching *self, const fdiv_nearest *nearest,
                                 int grading, double limit)
{
    size_t count = self->real_queries;
    double *ratios = FDIV_NEW(job, double, self->search.query_count);
    FDIV_TRY(measure(job, self, nearest, grading, ratios));
    double *real = memcpy(FDIV_NEW(job, double, 2 * count), ratios, count * sizeof *ratios);
    fdiv_sort(real, count, real + count);
    for (size_t i = 0; i < self->search.query_count; i++) {
        double closer = (double)fdiv_count_below(real, count, ratios[i]);
        uint32_t grade =
            ratios[i] <= limit ? grade_of(closer / (double)self->matches->fresh_rows) : FDIV_GRADES;
        fdiv_row_match *match = &self->of_query[grading][i];
        if (match->grade == 0 || grade <= match->grade)
            *match = (fdiv_row_match){nearest[i].rows[0], grade};
    }
    return FDIV_OK;
}

static fdiv_status match_by(fdiv_job *job, matching *self, fdiv_distance distance)
{
    bool is_euclidean = distance == FDIV_EUCLIDEAN;
    double limit = is_euclidean ? FDIV_TUNED(copy_ratio) : FDIV_TUNED(copy_hamming_ratio);
    fdiv_arena mark = job->arena;
    fdiv_nearest *nearest = FDIV_NEW(job, fdiv_nearest, self->search.query_count);
    FDIV_TRY(fdiv_embed_rows(job, self->data, &self->map, distance, &self->search.vectors));
    FDIV_TRY(fdiv_find_nearest(job, &self->search, nearest));
    for (int k = 0; k < FDIV_GRADINGS; k++)
        if (is_euclidean || k == FDIV_LOCAL_RATIO)
            FDIV_TRY(grade_queries(job, self, nearest, k, limit));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static void collect(const matching *self, const fdiv_row_match *of_query, fdiv_grading *grading)
{
    size_t fresh_rows = self->matches->fresh_rows, so_far = 0;
    size_t counts[FDIV_GRADES + 1] = {fresh_rows - self->real_queries};
    for (size_t i = 0; i < self->real_queries; i++)
        counts[of_query[i].grade]++;
    for (size_t grade = 0; grade < FDIV_GRADES; grade++) {
        so_far += counts[grade];
        grading->fresh_share[grade] = (double)so_far / (double)fresh_rows;
    }
    for (size_t i = 0; i < self->data->tables[FDIV_SYNTHETIC_ROWS].rows; i++)
        grading->of_synthetic[i].row = self->first[self->real_rows + i];
    for (size_t i = self->real_queries; i < self->search.query_count; i++)
        grading->of_synthetic[self->search.queries[i] - self->real_rows] = of_query[i];
}

fdiv_status fdiv_match_rows(fdiv_job *job, const fdiv_generator_tables *data,
                            fdiv_row_matches *matches)
{
    matching self = {data, .real_rows = fdiv_rows_before(data, FDIV_SYNTHETIC_ROWS),
                     .matches = matches};
    matches->equal = FDIV_ALLOCATE(job, self.real_rows, sizeof *matches->equal);
    for (int k = 0; k < FDIV_GRADINGS; k++)
        matches->gradings[k].of_synthetic =
            FDIV_NEW(job, fdiv_row_match, data->tables[FDIV_SYNTHETIC_ROWS].rows);
    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_fit_scales(job, data, &self.map));
    FDIV_TRY(match_equal_rows(job, &self));
    FDIV_TRY(list_candidates(job, &self));
    FDIV_TRY(list_queries(job, &self));
    if (data->width >= FEWEST_HAMMING_COLUMNS && data->width <= MOST_HAMMING_COLUMNS)
        FDIV_TRY(match_by(job, &self, FDIV_HAMMING));
    FDIV_TRY(match_by(job, &self, FDIV_EUCLIDEAN));
    for (int k = 0; k < FDIV_GRADINGS; k++)
        collect(&self, self.of_query[k], &matches->gradings[k]);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
