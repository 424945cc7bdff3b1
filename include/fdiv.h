/* fdiv: how different two samples are, how sure that is, and where they differ.
 *
 * Describe each table with an fdiv_sample, choose settings by name in an fdiv_options, run a job,
 * and read its fdiv_result. P is the first sample and Q, the reference, the second:
 * D_f(P || Q) = E_Q f(dP/dQ), in nats.
 *
 * The library never prints, aborts or exits, and has no global state. Samples and options may be
 * shared by any number of concurrent jobs. The same seed gives the same result at any thread count.
 */
#ifndef FDIV_H
#define FDIV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define FDIV_VERSION "0.2.0"

const char *fdiv_version(void);

/* ---- Errors -------------------------------------------------------------------------------- */

typedef enum {
    FDIV_OK,
    FDIV_BAD_INPUT,
    FDIV_BAD_OPTION,
    FDIV_NO_MEMORY,
    FDIV_CANCELLED
} fdiv_status;

/* Filled on failure with the cause and the place; may be NULL. Option names stand in `backticks`.
 */
typedef struct {
    char message[512];
} fdiv_error;

/* ---- Samples: borrowed columns, which must outlive the sample and are never changed --------- */

typedef struct fdiv_sample fdiv_sample;

typedef enum { FDIV_FLOAT64, FDIV_FLOAT32 } fdiv_type;

/* `label` names the sample in messages, as a file name does; it may be NULL. NULL: no memory. */
fdiv_sample *fdiv_sample_new(size_t rows, const char *label);
void fdiv_sample_free(fdiv_sample *sample);
size_t fdiv_sample_rows(const fdiv_sample *sample);

/* Strides are in bytes, and NaN is a missing value. Columns without names match by position. */
fdiv_status fdiv_sample_add_numbers(fdiv_sample *sample, const char *name, fdiv_type type,
                                    const void *data, ptrdiff_t stride, fdiv_error *error);
fdiv_status fdiv_sample_add_matrix(fdiv_sample *sample, fdiv_type type, const void *data,
                                   size_t columns, ptrdiff_t row_stride, ptrdiff_t column_stride,
                                   fdiv_error *error);

/* For whole numbers past 2^53, which a double rounds: borrows what each cell of the column that was
 * added last lacks of its exact value. Those numbers then stay distinct. */
fdiv_status fdiv_sample_set_remainders(fdiv_sample *sample, const float *remainders,
                                       fdiv_error *error);

/* Names the columns added so far. `names` is `size` bytes: one name after another, each ending in
 * a NUL. */
fdiv_status fdiv_sample_set_names(fdiv_sample *sample, const char *names, size_t size,
                                  fdiv_error *error);

typedef enum {
    FDIV_INFERRED,   /* numbers, categories or dates: whichever the cells spell */
    FDIV_CATEGORIES, /* even if they look like numbers */
    FDIV_DATES,      /* a number counts seconds since 1970 */
    FDIV_NESTED      /* lists or records: the column is set aside, and `cells` may be NULL */
} fdiv_meaning;

/* Adds a column that may hold text. Each cell is a number, NaN, or fdiv_word(i) for the i-th of
 * `words`, which are UTF-8, laid out as `names` above, may repeat, and are copied. Words and names
 * are compared by their bytes, so give them all in one normal form, such as NFC. A word of over
 * 400 bytes is kept as its start and a hash of the whole. */
fdiv_status fdiv_sample_add_cells(fdiv_sample *sample, const char *name, fdiv_meaning meaning,
                                  const double *cells, const char *words, size_t size,
                                  fdiv_error *error);
double fdiv_word(uint32_t index); /* a NaN with the index in its low bits */

/* An object's bytes and their number, or NULL if it is no text. They must outlive the coding. */
typedef const char *fdiv_text_of(void *object, ptrdiff_t *size);

/* Finds the words of a column for bindings. Items lie `stride` bytes apart, and are texts of `size`
 * bytes or, with `text_of`, pointers to objects; `on_other` is called whenever that gives NULL.
 * Equal texts get one code, and other objects may get one each. `codes` gets each item's code, and
 * `firsts` each code's first item. Returns how many codes there are, or 0 if memory runs out. */
size_t fdiv_code_texts(const void *items, size_t count, ptrdiff_t stride, size_t size,
                       fdiv_text_of *text_of, void (*on_other)(void), uint32_t *codes,
                       uint32_t *firsts);

/* The structures of Apache Arrow's C data and stream interfaces, as its own header defines them. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/* Adds an Arrow array of as many rows as the sample. A struct adds each of its fields by name, and
 * any other array is the column `name`. Lists of one length become the columns name[0], name[1],
 * ..., and other nested types are set aside. The array is borrowed, and stays the caller's. */
fdiv_status fdiv_sample_add_arrow(fdiv_sample *sample, const char *name,
                                  const struct ArrowSchema *schema, const struct ArrowArray *array,
                                  fdiv_error *error);

/* The same for all the arrays of a stream together. Releases the stream, even on failure. */
fdiv_status fdiv_sample_add_arrow_stream(fdiv_sample *sample, const char *name,
                                         struct ArrowArrayStream *stream, fdiv_error *error);

/* Puts `size` bytes of words, laid out as above, into the caller's normal form, and returns their
 * new size, or 0 on failure. It works in place, in `room` bytes: enough for NFC. */
typedef size_t fdiv_normaliser(char *words, size_t size, size_t room);

/* For the text of Arrow arrays that are added later, where any is not ASCII. */
void fdiv_sample_set_normaliser(fdiv_sample *sample, fdiv_normaliser *normaliser);

/* Borrows a sampling or importance weight for each row, in place of a column that the option
 * `weights` names. A job refuses weights that are negative, missing, infinite or all 0. */
fdiv_status fdiv_sample_set_weights(fdiv_sample *sample, fdiv_type type, const void *data,
                                    ptrdiff_t stride, fdiv_error *error);

/* Says that the rows are so many Markov chains of equal length, one after another. */
fdiv_status fdiv_sample_set_chains(fdiv_sample *sample, size_t chains, fdiv_error *error);

/* Lets the sample match one as wide by position, unless they share all their names. */
void fdiv_sample_allow_renaming(fdiv_sample *sample);

/* For the reader of a file: its decimal mark, '.' or ','; and, for messages, that `row` stands on
 * `line` and the rows after it on the lines after that. Give the rows in rising order. */
void fdiv_sample_set_decimal(fdiv_sample *sample, char mark);
fdiv_status fdiv_sample_set_line(fdiv_sample *sample, size_t row, size_t line, fdiv_error *error);

/* A sentence on how the rows were read, for the `notes` of every result that uses the sample. */
fdiv_status fdiv_sample_add_note(fdiv_sample *sample, const char *note, fdiv_error *error);

typedef enum {
    FDIV_SPELLS_MISSING,
    FDIV_SPELLS_NUMBER,
    FDIV_SPELLS_VALUE, /* a date or a truth value */
    FDIV_SPELLS_TEXT
} fdiv_spelling;

/* What a word looks like on its own: how a reader tells a header from a row. */
fdiv_spelling fdiv_spelling_of(const char *word);

enum { FDIV_MOST_ROWS = 2000000000, FDIV_MOST_COLUMNS = 1000000, FDIV_MOST_CATEGORIES = 1000000 };

/* ---- Options: set by name; NULL in place of options means the defaults ---------------------- */

typedef struct fdiv_options fdiv_options;

fdiv_options *fdiv_options_new(void);
void fdiv_options_free(fdiv_options *options);

/* `value` is spelt as on the command line: "64", "true", "kl,js". A list grows with each call. */
fdiv_status fdiv_options_set(fdiv_options *options, const char *name, const char *value,
                             fdiv_error *error);
/* Adds one item to a list, commas and all. */
fdiv_status fdiv_options_append(fdiv_options *options, const char *name, const char *item,
                                fdiv_error *error);

/* Borrows `count` directions of `width` numbers each, which apply to the unscaled columns. */
void fdiv_options_set_directions(fdiv_options *options, const double *directions, size_t count,
                                 size_t width);

/* Callbacks run on the thread that started the job, and cancel it by returning nonzero. */

/* The caller's own convex f, with f(1) = 0, in place of `divergence`: f[i] = f(t[i]), t[i] >= 0. */
typedef int fdiv_function(void *context, const double *t, double *f, size_t count);
void fdiv_options_set_function(fdiv_options *options, fdiv_function *function, void *context);

/* Called about twenty times a second during long work, with the share of the stage that is done. */
typedef int fdiv_progress(void *context, const char *stage, double done);
void fdiv_options_set_progress(fdiv_options *options, fdiv_progress *progress, void *context);

typedef struct {
    const char *name;
    const char *values;   /* what it takes: "N", "X", "LIST", "this|that"; NULL for a flag */
    const char *fallback; /* the default; NULL where the job or the data decides */
    const char *uses;     /* the jobs and methods that it applies to; NULL for all */
    const char *help;
} fdiv_option;

/* The options, from index 0 until NULL. */
const fdiv_option *fdiv_option_at(size_t index);

/* ---- Results: a tree of named numbers, arrays and text -------------------------------------- */

typedef struct fdiv_result fdiv_result;

typedef enum {
    FDIV_NOTHING,
    FDIV_FLAG,
    FDIV_NUMBER,
    FDIV_TEXT,
    FDIV_ARRAY,
    FDIV_LIST,
    FDIV_RECORD
} fdiv_kind;

/* Frees a job's result with all its fields. */
void fdiv_result_free(fdiv_result *result);

/* Readers take NULL as FDIV_NOTHING, and give NULL or NaN for what is not there, so they chain. */
const fdiv_result *fdiv_result_get(const fdiv_result *record, const char *name);
const fdiv_result *fdiv_result_first(const fdiv_result *record_or_list);
const fdiv_result *fdiv_result_next(const fdiv_result *field);
fdiv_kind fdiv_result_kind(const fdiv_result *field);
const char *fdiv_result_name(const fdiv_result *field);
double fdiv_result_number(const fdiv_result *field);
const char *fdiv_result_text(const fdiv_result *field);
const double *fdiv_result_array(const fdiv_result *field, size_t *count);

typedef enum {
    FDIV_AS_TEXT,
    FDIV_AS_JSON,  /* an infinite number is the string "inf" */
    FDIV_AS_JSON5, /* an infinite number is Infinity */
    FDIV_AS_HTML,
    FDIV_AS_SVG,
    FDIV_AS_CSV,  /* a report's row for each column; an apostrophe marks text such as =1+1 */
    FDIV_AS_TABLE /* the same as JSON5: a list of rows, the first of names */
} fdiv_form;

/* A job's result as UTF-8, for the caller to free with fdiv_text_free. It is empty if the result
 * has no such form, and NULL if memory ran out. */
char *fdiv_render(const fdiv_result *result, fdiv_form form);
void fdiv_text_free(char *text);

/* Copies text for a terminal, with control characters spelt as \x1b or \u202e, as they are in
 * errors and in rendered text. Returns how many bytes of `text` fitted: at least one, if `size`
 * is 7. */
size_t fdiv_escape(const char *text, char *out, size_t size);

/* Writes a file whole or not at all, and returns 0 or the errno of the failure. An earlier file
 * survives any failure and passes on its permissions, a symbolic link is followed, and a pipe or a
 * device is written to directly. The calling thread's signals wait until a file is in place. */
int fdiv_write_file(const char *path, const void *bytes, size_t size);

/* The same as fdiv_write_file, for what `writer` puts out. It need not check its writes, and must
 * not close `out`. */
typedef void fdiv_file_writer(FILE *out, const void *context);
int fdiv_write_file_with(const char *path, fdiv_file_writer *writer, const void *context);

/* Waits for the lock of a file that is read, changed and written again: the file beside it whose
 * name ends in ".lock". Returns 0 or an errno. The end of the process frees the lock too. */
int fdiv_lock_file(const char *path, int *lock);
void fdiv_unlock_file(int lock);

/* ---- Jobs ---------------------------------------------------------------------------------- */

/* Estimates D_f(P || Q). With several divergences, the result has one record for each, by name. */
fdiv_status fdiv_estimate(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                          fdiv_result **result, fdiv_error *error);

/* A permutation test of P = Q: `pvalue`, and the `view` in which the samples differ most. */
fdiv_status fdiv_test(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                      fdiv_result **result, fdiv_error *error);

/* Whether a table changed, by how much and where: `verdict`, `gate`, `problems`, `joint`,
 * `by_column`, `pairs` and `examples`. Rendered FDIV_AS_HTML, it is one page that needs no other
 * file. */
fdiv_status fdiv_report(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                        fdiv_result **result, fdiv_error *error);

/* The report on a generator's rows, against real ones that it never saw, with the `frontier` and
 * with `memorised`: the share that copies `training` rows, beyond chance. That is no privacy
 * guarantee. All three samples must hold rows. With NULL for `training`, this is fdiv_report. */
fdiv_status fdiv_report_synthetic(const fdiv_sample *synthetic, const fdiv_sample *holdout,
                                  const fdiv_sample *training, const fdiv_options *options,
                                  fdiv_result **result, fdiv_error *error);

/* Which columns caused a change, and in which rows: `summary`, `kind`, `shifted`, `explained`,
 * `causes`, `alternatives`, `segments` and `metric`. Rendered FDIV_AS_HTML, it is one page. */
fdiv_status fdiv_explain(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                         fdiv_result **result, fdiv_error *error);

/* ---- Monitoring ---------------------------------------------------------------------------- */

typedef struct {
    const fdiv_sample *const *tables; /* of rows, in the order of time */
    size_t count;
    bool are_windows;             /* each table is one window, even if it is longer than `every` */
    const fdiv_sample *reference; /* rows or a profile */
} fdiv_monitored;

/* Cuts the tables into `windows` by the options `time` and `every`, and judges each against the
 * reference. Evidence adds up over them, until an `alarm`. */
fdiv_status fdiv_monitor(const fdiv_monitored *data, const fdiv_options *options,
                         fdiv_result **result, fdiv_error *error);

/* The same a few windows at a time. A state has a fixed size, and borrows nothing. An update
 * changes it, so no other thread may use it meanwhile. */
typedef struct fdiv_monitor_state fdiv_monitor_state;

/* Learns the reference, and keeps the options. The tables, of which there may be none, are not
 * counted: they only show how long a window is, where `every` does not. */
fdiv_status fdiv_monitor_start(const fdiv_monitored *data, const fdiv_options *options,
                               fdiv_monitor_state **state, fdiv_error *error);
void fdiv_monitor_free(fdiv_monitor_state *state);

/* Adds all the tables or, on failure, none. The reference may be NULL. If it is given, it must be
 * that of the start, and so must any option but `threads`. */
fdiv_status fdiv_monitor_update(fdiv_monitor_state *state, const fdiv_monitored *data,
                                const fdiv_options *options, fdiv_result **result,
                                fdiv_error *error);

/* The latest 128 windows, without their `problems`. */
fdiv_status fdiv_monitor_describe(const fdiv_monitor_state *state, fdiv_result **result,
                                  fdiv_error *error);

/* The stored form, for the caller to free with fdiv_text_free. It starts with FDIV_MONITOR_MAGIC.
 * `label` names it in messages, and may be NULL. */
fdiv_status fdiv_monitor_store(const fdiv_monitor_state *state, char **bytes, size_t *size,
                               fdiv_error *error);
fdiv_status fdiv_monitor_load(const char *bytes, size_t size, const char *label,
                              fdiv_monitor_state **state, fdiv_error *error);
#define FDIV_MONITOR_MAGIC "\211FDVM\r\n\032"

/* ---- The density ratio --------------------------------------------------------------------- */

/* A fitted ln dP/dQ. It borrows nothing, and any number of threads may use it at once. */
typedef struct fdiv_ratio fdiv_ratio;

/* `result` gets what fdiv_estimate would give, from the same fit. */
fdiv_status fdiv_density_ratio(const fdiv_sample *p, const fdiv_sample *q, fdiv_ratio **ratio,
                               const fdiv_options *options, fdiv_result **result,
                               fdiv_error *error);
void fdiv_ratio_free(fdiv_ratio *ratio);

/* Writes ln dP/dQ for each of the sample's rows. Of the options, threads and progress count. */
fdiv_status fdiv_ratio_log(const fdiv_ratio *ratio, const fdiv_sample *rows, double *log_ratios,
                           const fdiv_options *options, fdiv_error *error);

/* Likewise dP/dQ: the weights that make rows from Q stand for P. It refuses if the samples do not
 * overlap. */
fdiv_status fdiv_ratio_weights(const fdiv_ratio *ratio, const fdiv_sample *rows, double *weights,
                               const fdiv_options *options, fdiv_error *error);

/* How many independent rows Q's are worth under those weights; 0 if the samples do not overlap. */
double fdiv_ratio_effective_rows(const fdiv_ratio *ratio);

/* The share of P that lies where Q has rows. No weights can stand for the rest. */
double fdiv_ratio_overlap(const fdiv_ratio *ratio);

/* ln dP/dQ for each row of P (side 0) or Q (side 1), from models that never saw that row. A loaded
 * ratio has none. */
const double *fdiv_ratio_held_out(const fdiv_ratio *ratio, int side, size_t *count);

/* The stored form, which holds the model and no rows, for the caller to free with fdiv_text_free.
 * It starts with FDIV_RATIO_MAGIC. `label` names it in messages, and may be NULL. */
fdiv_status fdiv_ratio_store(const fdiv_ratio *ratio, char **bytes, size_t *size,
                             fdiv_error *error);
fdiv_status fdiv_ratio_load(const char *bytes, size_t size, const char *label, fdiv_ratio **ratio,
                            fdiv_error *error);
#define FDIV_RATIO_MAGIC "\211FDVR\r\n\032"

/* ---- Mutual information -------------------------------------------------------------------- */

/* The divergence of paired rows from shuffled ones: with kl, the mutual information. The options
 * `x` and `y` pick each sample's columns; with both of them, `y` may be NULL and stands for `x`.
 * `given` names columns of `x` to condition on. With `each`, the result's `each` has a record for
 * each column of X, by name. */
fdiv_status fdiv_mutual_information(const fdiv_sample *x, const fdiv_sample *y,
                                    const fdiv_options *options, fdiv_result **result,
                                    fdiv_error *error);

/* The same, given the columns of `z`, of which `given` may pick some. `z` may be NULL. */
fdiv_status fdiv_conditional_information(const fdiv_sample *x, const fdiv_sample *y,
                                         const fdiv_sample *z, const fdiv_options *options,
                                         fdiv_result **result, fdiv_error *error);

/* ---- Change points ------------------------------------------------------------------------- */

/* Where a table's distribution changed, with no reference: `starts` has the first row after each
 * change, from 0. Rendered FDIV_AS_HTML, it is one page that needs no other file. */
fdiv_status fdiv_change_points(const fdiv_sample *table, const fdiv_options *options,
                               fdiv_result **result, fdiv_error *error);

/* ---- The differentiable loss --------------------------------------------------------------- */

/* Two matrices of one type, each row after row with no gaps, and where the answers go. */
typedef struct {
    fdiv_type type;
    size_t width, x_rows, y_rows;
    const void *x, *y;
    void *value;           /* one number of the same type */
    void *grad_x, *grad_y; /* shaped as x and y; NULL where not wanted */
    uint64_t draw;         /* each draw has directions of its own: count the steps in it */
} fdiv_batches;

/* The sliced soft-rank divergence of x from y, and its gradient. */
fdiv_status fdiv_loss(const fdiv_batches *batches, const fdiv_options *options, fdiv_error *error);

/* ---- Transport ----------------------------------------------------------------------------- */

/* The points after `step` steps, row after row, and their sliced divergence from the target. */
typedef struct {
    size_t step, rows, width;
    const double *points;
    double divergence;
} fdiv_snapshot;

/* Sees step 0, each multiple of `every`, and the last; it cancels the job by returning nonzero. */
typedef struct {
    int (*look)(const fdiv_snapshot *snapshot, void *context);
    void *context;
    size_t every;
} fdiv_observer;

/* Moves the rows of `source`, or Gaussian noise if it is NULL, onto the target's distribution. The
 * result's `points` has an array for each column. `observer` may be NULL. */
fdiv_status fdiv_transport(const fdiv_sample *source, const fdiv_sample *target,
                           const fdiv_options *options, const fdiv_observer *observer,
                           fdiv_result **result, fdiv_error *error);

/* ---- Profiles: samples that hold counts in place of rows ------------------------------------ */

/* A profile never changes, borrows nothing, and is freed with fdiv_sample_free. */

/* A profile of no rows: on the frame of `reference` if that is a profile, or else on a new frame
 * that suits the rows of `reference` and of `other`, which may be NULL. Beside a profile, `other`
 * is the head of a table whose parts will be added apart, and settles how their rows are grouped.
 */
fdiv_status fdiv_profile_start(const fdiv_sample *reference, const fdiv_sample *other,
                               const fdiv_options *options, fdiv_sample **profile,
                               fdiv_error *error);

/* `profile` plus `more`: a batch of rows, or a profile on the same frame. */
fdiv_status fdiv_profile_add(const fdiv_sample *profile, const fdiv_sample *more,
                             const fdiv_options *options, fdiv_sample **sum, fdiv_error *error);

fdiv_status fdiv_profile_describe(const fdiv_sample *profile, fdiv_result **result,
                                  fdiv_error *error);

/* The stored form, for the caller to free with fdiv_text_free. It starts with FDIV_PROFILE_MAGIC.
 */
fdiv_status fdiv_profile_store(const fdiv_sample *profile, char **bytes, size_t *size,
                               fdiv_error *error);
fdiv_status fdiv_profile_load(const char *bytes, size_t size, const char *label,
                              fdiv_sample **profile, fdiv_error *error);
#define FDIV_PROFILE_MAGIC "\211FDIV\r\n\032"

/* ---- Sources: tables of any length, read in bounded memory ----------------------------------- */

/* One reading of a source, from its first row to its last. */
typedef struct fdiv_pass fdiv_pass;

typedef struct {
    const char *label; /* as a sample's */

    /* Gives the pass all the rows, in order, by the functions below, and returns their first
     * failure or its own. They put their messages in `error` too. A table that is held is read
     * once, and a larger one twice. */
    fdiv_status (*read)(void *context, fdiv_pass *pass, fdiv_error *error);
    void *context;

    const fdiv_sample *sample; /* without `read`: rows or a profile that are at hand */

    bool is_one_shot;    /* `read` is called once; a large table goes to a file in TMPDIR */
    bool is_thread_safe; /* `read` may run on another thread, beside another source's */
    bool is_partitioned; /* `read` counts its own parts, as below; its rows are never held */
    fdiv_normaliser *normaliser; /* for the text of Arrow streams; may be NULL */
} fdiv_source;

/* Reads P and Q for the job "estimate", "test" or "report" with these options. A source of up to
 * 1e7 cells for the first, or 2e6 for the others, becomes its rows, and a larger one a profile.
 * With NULL for the job or for `q`, all rows are held. The caller frees `samples`; a source without
 * `read` leaves its entry NULL. */
fdiv_status fdiv_read_sources(const char *job, const fdiv_source *p, const fdiv_source *q,
                              const fdiv_options *options, fdiv_sample *samples[2],
                              fdiv_error *error);

/* One profile of all the sources. If `with` is a profile, this is its sum with them, in one pass.
 * Otherwise the frame is that of a profile among the sources, or a new one that also suits the rows
 * `with`, which may be NULL. */
fdiv_status fdiv_profile_read(const fdiv_source *sources, size_t count, const fdiv_sample *with,
                              const fdiv_options *options, fdiv_sample **profile,
                              fdiv_error *error);

/* Adds a batch of any length or a profile, which is not used after the call; or a whole stream,
 * which is released even on failure. Columns are matched by name with those of earlier batches. */
fdiv_status fdiv_pass_add(fdiv_pass *pass, const fdiv_sample *batch);
fdiv_status fdiv_pass_add_arrow(fdiv_pass *pass, struct ArrowArrayStream *stream);

/* Sets a flag for each field of a table's schema, and at least one: whether the job needs that
 * column. The pass's later streams may then hold just those columns, in the schema's order. */
fdiv_status fdiv_pass_choose(fdiv_pass *pass, const struct ArrowSchema *schema, bool *is_needed);

/* Says about how many rows the pass will get in all, as often as the estimate improves. That saves
 * time, shows the progress, and lets a table that cannot be held be refused at once. */
void fdiv_pass_expect(fdiv_pass *pass, uint64_t rows);

/* A partitioned source is read twice. In the first pass fdiv_pass_profile is NULL, and the source
 * adds just the rows that fdiv_pass_rows lists, in that order. In the second it is a profile of no
 * rows: count each part on it, anywhere, with the option `first_row`, and add the sum. */
const fdiv_sample *fdiv_pass_profile(const fdiv_pass *pass);
fdiv_status fdiv_pass_rows(fdiv_pass *pass, uint64_t rows, size_t width, const uint64_t **wanted,
                           size_t *count, fdiv_error *error);

/* ---- The steps of those passes, for an engine that cannot be a source ----------------------- */

/* A frame depends on few of a table's rows, so a table too large to hold gets the same one. They
 * are the scouts, a nested stratified sample by position: fdiv_scout_rows lists them in rising
 * order and returns their count, and as a table grows it only drops earlier rows. Start a profile
 * from a sample of the scouts, with the table's first fdiv_head_rows rows, borrowed, as its head:
 * only consecutive rows show row numbers and dependence. Then add the rows in batches, the head
 * first. */
enum { FDIV_MOST_SCOUTS = 32768 };
size_t fdiv_scout_rows(uint64_t rows, size_t width, uint64_t picks[FDIV_MOST_SCOUTS]);
size_t fdiv_head_rows(size_t width);
void fdiv_sample_set_head(fdiv_sample *scouts, const fdiv_sample *head);

/* A profile of no rows, to count P and Q on for a job with these options. Its frame is that of `q`
 * or else `p`, if either is a profile; the other may then be NULL. A new frame has Q as its
 * reference and, unless `sample` is given or the method is rank, the usual row sample: nothing is
 * stored, so that costs no privacy, and it serves the parts of a job that need rows. This profile,
 * and any that is started from it, counts absent columns and unreadable cells for the job to judge.
 */
fdiv_status fdiv_profile_start_pair(const fdiv_sample *p, const fdiv_sample *q,
                                    const fdiv_options *options, fdiv_sample **profile,
                                    fdiv_error *error);

/* A row sample that keeps streaming in bounded memory, for rows of this width. */
size_t fdiv_usual_sample(size_t width);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
