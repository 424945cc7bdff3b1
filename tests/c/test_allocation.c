/* Fails each allocation of each job in turn: every failure must be a clear error, and leak nothing.
 * The linker sends the library's calls to the allocator here. */
#include "support.h"

#include "arrow/abi.h"

#include <string.h>

static atomic_long until_failure = -1, live;

void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
void __wrap_free(void *memory);

void *__wrap_realloc(void *memory, size_t size)
{
    if (until_failure-- == 0)
        return NULL;
    live += !memory;
    return __real_realloc(memory, size);
}

void *__wrap_malloc(size_t size)
{
    return __wrap_realloc(NULL, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    if (until_failure-- == 0)
        return NULL;
    live++;
    return __real_calloc(count, size);
}

void __wrap_free(void *memory)
{
    live -= memory != NULL;
    __real_free(memory);
}

#ifdef __SANITIZE_ADDRESS__
enum { stride = 11 }; /* the plain build tries every one, and counts leaks by itself */
#else
enum { stride = 1 };
#endif

enum { rows = 30, width = 2 };

/* All that a job is given or makes, so that one place frees it. */
typedef struct {
    double numbers[2][rows][width], kinds[2][rows];
    fdiv_sample *samples[2], *profiles[3];
    fdiv_options *options;
    fdiv_ratio *ratio;
    fdiv_result *result;
    char *text;
    fdiv_error error;
} scene;

typedef struct {
    fdiv_status (*run)(scene *it);
    bool has_categories;
    const char *options[8];
} job_case;

static fdiv_status estimate(scene *it)
{
    return fdiv_estimate(it->samples[0], it->samples[1], it->options, &it->result, &it->error);
}

static fdiv_status test(scene *it)
{
    return fdiv_test(it->samples[0], it->samples[1], it->options, &it->result, &it->error);
}

static fdiv_status report(scene *it)
{
    return fdiv_report(it->samples[0], it->samples[1], it->options, &it->result, &it->error);
}

/* The current rows are all copies. */
static fdiv_status synthetic(scene *it)
{
    return fdiv_report_synthetic(it->samples[0], it->samples[1], it->samples[0], it->options,
                                 &it->result, &it->error);
}

static fdiv_status explain(scene *it)
{
    return fdiv_explain(it->samples[0], it->samples[1], it->options, &it->result, &it->error);
}

static fdiv_status monitor(scene *it)
{
    fdiv_monitored data = {(const fdiv_sample *const *)it->samples, 1, .reference = it->samples[1]};
    fdiv_monitor_state *state = NULL;
    FDIV_TRY(fdiv_monitor_start(&data, it->options, &state, &it->error));
    fdiv_status status = fdiv_monitor_update(state, &data, it->options, &it->result, &it->error);
    char *bytes = NULL;
    size_t size = 0;
    status = status == FDIV_OK ? fdiv_monitor_store(state, &bytes, &size, &it->error) : status;
    fdiv_text_free(bytes);
    fdiv_monitor_free(state);
    return status;
}

static fdiv_status information(scene *it)
{
    return fdiv_mutual_information(it->samples[0], it->samples[1], it->options, &it->result,
                                   &it->error);
}

/* More rows than the scene's, which are too few for a model: narrow against skewed. */
static fdiv_status density_models(scene *it)
{
    enum { more = 100 };
    static double numbers[2][more];
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < more; i++) {
            double z = fdiv_random_normal(&random);
            numbers[side][i] = side ? exp(z) : 1 + z / 100;
        }
        fdiv_sample_free(it->samples[side]);
        if (!(it->samples[side] = fdiv_sample_new(more, "sample")))
            return FDIV_FAIL(&it->error, FDIV_NO_MEMORY, "out of memory");
        FDIV_TRY(fdiv_sample_add_matrix(it->samples[side], FDIV_FLOAT64, numbers[side], 1,
                                        sizeof(double), sizeof(double), &it->error));
    }
    FDIV_TRY(estimate(it));
    assert_true(fdiv_result_number(fdiv_result_get(it->result, "model_based")) == 1);
    return FDIV_OK;
}

static fdiv_status ratio(scene *it)
{
    FDIV_TRY(fdiv_density_ratio(it->samples[0], it->samples[1], &it->ratio, it->options,
                                &it->result, &it->error));
    size_t size = 0;
    FDIV_TRY(fdiv_ratio_store(it->ratio, &it->text, &size, &it->error));
    fdiv_ratio_free(it->ratio);
    FDIV_TRY(fdiv_ratio_load(it->text, size, "stored", &it->ratio, &it->error));
    return fdiv_ratio_log(it->ratio, it->samples[0], (double[rows]){0}, it->options, &it->error);
}

static fdiv_status weighted_chains(scene *it)
{
    static const float weights[rows] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2, 1, 2, 3, 4};
    FDIV_TRY(fdiv_sample_set_weights(it->samples[0], FDIV_FLOAT32, weights, sizeof *weights,
                                     &it->error));
    FDIV_TRY(fdiv_sample_set_chains(it->samples[1], 3, &it->error));
    return estimate(it);
}

static fdiv_status loss(scene *it)
{
    double value = 0, gradient[rows][width];
    return fdiv_loss(&(fdiv_batches){FDIV_FLOAT64, width, rows, rows, it->numbers[0],
                                     it->numbers[1], &value, gradient, NULL, 0},
                     it->options, &it->error);
}

/* Both sides' rows as one table, whose second half has moved. */
static fdiv_status change_points(scene *it)
{
    for (int i = 0; i < rows; i++)
        it->numbers[1][i][0] += 100;
    fdiv_sample *table = it->profiles[0] = fdiv_sample_new(2 * (size_t)rows, NULL);
    if (!table)
        return FDIV_FAIL(&it->error, FDIV_NO_MEMORY, "out of memory");
    FDIV_TRY(fdiv_sample_add_matrix(table, FDIV_FLOAT64, it->numbers, width,
                                    sizeof it->numbers[0][0], sizeof(double), &it->error));
    FDIV_TRY(fdiv_change_points(table, it->options, &it->result, &it->error));
    assert_non_null(fdiv_result_first(fdiv_result_get(it->result, "starts")));
    return FDIV_OK;
}

static fdiv_status transport(scene *it)
{
    return fdiv_transport(it->samples[0], it->samples[1], it->options, NULL, &it->result,
                          &it->error);
}

static fdiv_status profile(scene *it)
{
    fdiv_sample **made = it->profiles;
    size_t size = 0;
    FDIV_TRY(fdiv_profile_start(it->samples[1], NULL, it->options, &made[0], &it->error));
    FDIV_TRY(fdiv_profile_add(made[0], it->samples[1], NULL, &made[1], &it->error));
    FDIV_TRY(fdiv_profile_store(made[1], &it->text, &size, &it->error));
    FDIV_TRY(fdiv_profile_load(it->text, size, "stored", &made[2], &it->error));
    return fdiv_report(it->samples[0], made[2], NULL, &it->result, &it->error);
}

/* ---- Arrow: a table of large integers, a dictionary of text, and lists ---------------------- */

static atomic_int open_arrays;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
    open_arrays--;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

#define SCHEMA(format, name, ...)                                                                  \
    {                                                                                              \
        format, name, .release = release_schema, __VA_ARGS__                                       \
    }
#define ARRAY(length, buffer_count, ...)                                                           \
    {                                                                                              \
        length, .n_buffers = buffer_count, .release = release_array, __VA_ARGS__                   \
    }

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    static struct ArrowSchema large = SCHEMA("l", "large", .flags = 0),
                              words = SCHEMA("u", "", .flags = 0),
                              kind = SCHEMA("c", "kind", .dictionary = &words),
                              item = SCHEMA("g", "", .flags = 0), *items = &item,
                              list = SCHEMA("+w:2", "list", .n_children = 1, .children = &items),
                              *fields[] = {&large, &kind, &list};
    (void)stream;
    *out = (struct ArrowSchema)SCHEMA("+s", "", .n_children = 3, .children = fields);
    return 0;
}

typedef struct {
    const scene *it;
    int64_t next_row, batch_rows;
} batches;

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const int32_t offsets[] = {0, 1, 3};
    static int64_t integers[rows];
    static int8_t codes[rows];
    static const void *none[] = {NULL}, *of_large[] = {NULL, integers}, *of_kind[] = {NULL, codes},
                      *of_words[] = {NULL, offsets, "a\xc3\xa9"}, *of_item[2];
    static struct ArrowArray large = ARRAY(rows, 2, .buffers = of_large),
                             words = ARRAY(2, 3, .buffers = of_words),
                             kind = ARRAY(rows, 2, .buffers = of_kind, .dictionary = &words),
                             item = ARRAY((int64_t)rows * width, 2, .buffers = of_item),
                             *items = &item,
                             list = ARRAY(rows, 1, .buffers = none, .n_children = 1,
                                          .children = &items),
                             *fields[] = {&large, &kind, &list};
    batches *self = stream->private_data;
    of_item[1] = self->it->numbers[0];
    for (int i = 0; i < rows; i++) {
        integers[i] = ((int64_t)1 << 60) + i * i % 7;
        codes[i] = (int8_t)(i * i % 5 == 1);
    }
    *out = (struct ArrowArray)ARRAY(self->batch_rows, 1, .offset = self->next_row, .buffers = none,
                                    .n_children = 3, .children = fields);
    out->release = self->next_row < rows ? out->release : NULL;
    open_arrays += self->next_row < rows;
    self->next_row += self->batch_rows;
    return 0;
}

#define STREAM(it, batch_rows)                                                                     \
    (&(struct ArrowArrayStream){get_schema, get_next, NULL, release_stream,                        \
                                &(batches){it, 0, batch_rows}})

static fdiv_status arrow_samples(scene *it)
{
    FDIV_TRY(fdiv_sample_add_arrow_stream(it->samples[0], NULL, STREAM(it, rows), &it->error));
    FDIV_TRY(fdiv_sample_add_arrow_stream(it->samples[1], NULL, STREAM(it, 10), &it->error));
    return estimate(it);
}

static fdiv_status read_stream(void *it, fdiv_pass *pass, fdiv_error *error)
{
    (void)error;
    return fdiv_pass_add_arrow(pass, STREAM(it, 10));
}

/* A partitioned source is never held, so these few rows take both passes. */
static fdiv_status sources(scene *it)
{
    fdiv_source held = {.read = read_stream, .context = it, .is_one_shot = true},
                counted = {.read = read_stream, .context = it, .is_partitioned = true};
    FDIV_TRY(fdiv_profile_read(&held, 1, NULL, it->options, &it->profiles[2], &it->error));
    FDIV_TRY(fdiv_read_sources("test", &held, &counted, it->options, it->profiles, &it->error));
    return fdiv_test(it->profiles[0], it->profiles[2], NULL, &it->result, &it->error);
}

/* ---- Failing ------------------------------------------------------------------------------- */

static fdiv_status play(const job_case *job, scene *it)
{
    it->options = fdiv_options_new();
    for (int side = 0; side < 2; side++)
        it->samples[side] = fdiv_sample_new(rows, "sample");
    if (!it->options || !it->samples[0] || !it->samples[1])
        return FDIV_FAIL(&it->error, FDIV_NO_MEMORY, "out of memory");
    for (const char *const *option = job->options; *option; option += 2)
        FDIV_TRY(fdiv_options_set(it->options, option[0], option[1], &it->error));
    for (int side = 0; side < 2; side++) {
        FDIV_TRY(fdiv_sample_add_matrix(it->samples[side], FDIV_FLOAT64, it->numbers[side], width,
                                        sizeof it->numbers[side][0], sizeof(double), &it->error));
        if (job->has_categories)
            FDIV_TRY(fdiv_sample_add_cells(it->samples[side], NULL, FDIV_INFERRED, it->kinds[side],
                                           "a\0b\0c", 6, &it->error));
    }
    FDIV_TRY(job->run(it));
    for (fdiv_form form = FDIV_AS_TEXT; it->result && form <= FDIV_AS_TABLE; form++) {
        fdiv_text_free(it->text);
        if (!(it->text = fdiv_render(it->result, form)))
            return FDIV_FAIL(&it->error, FDIV_NO_MEMORY, "out of memory");
    }
    return FDIV_OK;
}

static void fail_each_allocation(void **state)
{
    scene start = {0};
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    for (uint32_t side = 0; side < 2; side++)
        for (uint32_t i = 0; i < rows; i++) {
            start.kinds[side][i] =
                i == 3 ? NAN : fdiv_word((uint32_t)fdiv_random_below(&random, 3 - side));
            for (int j = 0; j < width; j++)
                start.numbers[side][i][j] = fdiv_random_normal(&random) + 2 * side;
        }
    for (long turn = 0;; turn += stride) {
        scene it = start;
        until_failure = turn;
        fdiv_status status = play(*state, &it);
        bool has_failed = atomic_exchange(&until_failure, -1) < 0;
        for (int i = 0; i < 5; i++)
            fdiv_sample_free(i < 2 ? it.samples[i] : it.profiles[i - 2]);
        fdiv_options_free(it.options);
        fdiv_ratio_free(it.ratio);
        fdiv_result_free(it.result);
        fdiv_text_free(it.text);
        if (live != 0 || open_arrays != 0 || status != (has_failed ? FDIV_NO_MEMORY : FDIV_OK) ||
            (has_failed && !strstr(it.error.message, "memory")))
            fail_msg("allocation %ld: status %d, '%s', %ld leaked", turn, status, it.error.message,
                     (long)atomic_exchange(&live, 0));
        if (!has_failed)
            return;
    }
}

#define CASE(name, ...)                                                                            \
    {                                                                                              \
        name, fail_each_allocation, NULL, NULL, &(job_case)                                        \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE("rank", estimate, false,
             {"method", "rank", "columns", "0", "divergence", "js,jeffreys"}),
        CASE("frequencies", estimate, true, {"method", "rank", "columns", "2"}),
        CASE("sliced", estimate, true, {"method", "sliced", "slices", "4", "curve", "true"}),
        CASE("exact", estimate, false, {"method", "sliced", "slices", "2", "exact", "true"}),
        CASE("clusters and time", estimate, true, {"method", "rank", "cluster", "2", "time", "0"}),
        CASE("weighted chains", weighted_chains, false, {"method", "sliced", "slices", "2"}),
        CASE("neural", estimate, true, {"method", "neural", "epochs", "2"}),
        CASE("density models", density_models, false, {NULL}),
        CASE("auto and its ratio", ratio, true, {NULL}),
        CASE("information", information, false, {NULL}),
        CASE("information of each column", information, false,
             {"each", "true", "y", "0", "divergence", "kl,tv"}),
        CASE("information given a column", information, false, {"x", "0", "y", "0", "given", "1"}),
        CASE("plain test", test, false, {"method", "sliced", "slices", "2", "permutations", "19"}),
        CASE("estimate given columns", estimate, true, {"given", "0,2"}),
        CASE("test given columns", test, true, {"given", "0,2", "permutations", "19"}),
        CASE("report on synthetic rows", synthetic, true, {"permutations", "19"}),
        CASE("report", report, true, {"permutations", "39"}),
        CASE("metric", explain, true, {"metric", "1"}),
        CASE("explain", explain, true, {"level", "0.5"}),
        CASE("monitor", monitor, true, {"every", "15"}),
        CASE("loss", loss, false, {"slices", "2"}),
        CASE("change points", change_points, false, {"level", "0.01"}),
        CASE("transport", transport, false, {"steps", "2"}),
        CASE("Arrow", arrow_samples, false, {"method", "sliced", "slices", "2", "ignore", "list"}),
        CASE("sources", sources, false, {"slices", "2"}),
        CASE("profile", profile, true, {"slices", "2"}),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
