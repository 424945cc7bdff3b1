/* Following each row through structs, lists, dictionaries and runs to the array that has its value.
 * Every step checks its positions against the length of the array that they lead to. */
#include "arrow/import.h"

#include "arrow/cells.h"
#include "base/numeric.h"
#include "ingest/words.h"

typedef struct {
    fdiv_job *job;
    fdiv_sample *sample;
    const char *name;
    fdiv_arrow_rows rows;
    fdiv_meaning meaning;
    int depth;
    bool is_listed; /* within a list, where the column's name gets a number */
} cursor;

static fdiv_status refuse(const cursor *self, const char *fault)
{
    return fdiv_arrow_refuse(self->job->error, self->sample, self->name, fault);
}

/* Moves to a child or a dictionary. Until `first` gets its offset, positions are logical. */
static fdiv_status enter(cursor *self, const struct ArrowSchema *schema,
                         const struct ArrowArray *array, int64_t least_length)
{
    const char *fault = ++self->depth > FDIV_ARROW_DEEPEST
                            ? "it is nested too deeply"
                            : fdiv_arrow_type_of(schema, &self->rows.type);
    if (fault || (fault = fdiv_arrow_check(schema, self->rows.type, array)))
        return refuse(self, fault);
    if (array->length < least_length)
        return refuse(self, "an index or an offset lies past the end of an array");
    self->rows.schema = schema;
    self->rows.array = array;
    self->rows.first += array->offset;
    return FDIV_OK;
}

static fdiv_status add_without_cells(const cursor *self, fdiv_meaning meaning)
{
    return fdiv_sample_add_column(
        self->sample, (fdiv_given_column){self->name, fdiv_all_missing(), .meaning = meaning},
        self->job->error);
}

/* ---- Dictionaries and runs ----------------------------------------------------------------- */

static fdiv_status enter_dictionary(cursor *self)
{
    const fdiv_arrow_rows rows = self->rows;
    int64_t *at = FDIV_NEW(self->job, int64_t, self->sample->rows);
    uint64_t last = 0;
    bool has_any = false;
    for (size_t i = 0; i < self->sample->rows; i++)
        if ((at[i] = fdiv_arrow_position(&rows, i)) >= 0) {
            at[i] = fdiv_arrow_integer(rows.array->buffers[1], at[i], rows.type.size,
                                       rows.type.is_unsigned);
            last = (uint64_t)at[i] > last ? (uint64_t)at[i] : last;
            has_any = true;
        }
    self->rows = (fdiv_arrow_rows){.at = at};
    self->meaning = FDIV_CATEGORIES;
    return enter(self, rows.schema->dictionary, rows.array->dictionary,
                 last < INT64_MAX ? (int64_t)last + has_any : INT64_MAX);
}

static int64_t end_of_run(const fdiv_arrow_rows *ends, int64_t run)
{
    return fdiv_arrow_integer(ends->array->buffers[1], ends->array->offset + run, ends->type.size,
                              false);
}

static fdiv_status enter_runs(cursor *self)
{
    const fdiv_arrow_rows rows = self->rows;
    cursor ends = *self;
    FDIV_TRY(enter(&ends, rows.schema->children[0], rows.array->children[0], 1));
    int64_t runs = ends.rows.array->length, *at = FDIV_NEW(self->job, int64_t, self->sample->rows);
    if (ends.rows.type.kind != FDIV_ARROW_INTEGER || ends.rows.type.size > 8 ||
        end_of_run(&ends.rows, runs - 1) < rows.array->offset + rows.array->length)
        return refuse(self, "its runs do not cover its rows");
    for (size_t i = 0; i < self->sample->rows; i++) {
        int64_t position = fdiv_arrow_position(&rows, i), low = 0, high = runs - 1;
        while (low < high) {
            int64_t middle = low + (high - low) / 2;
            if (end_of_run(&ends.rows, middle) > position)
                high = middle;
            else
                low = middle + 1;
        }
        at[i] = position < 0 ? -1 : low;
    }
    self->rows = (fdiv_arrow_rows){.at = at};
    return enter(self, rows.schema->children[1], rows.array->children[1], runs);
}

/* ---- Lists --------------------------------------------------------------------------------- */

enum { NO_LIST = -1, RAGGED = -2 };

/* Returns the list's length. */
static int64_t list_at(const fdiv_arrow_rows *rows, int64_t position, int64_t *start)
{
    const void **buffers = rows->array->buffers;
    int64_t size = rows->type.size;
    if (rows->type.kind == FDIV_ARROW_FIXED_LIST)
        return *start = position * size, size;
    *start = fdiv_arrow_integer(buffers[1], position, size, false);
    if (rows->type.kind == FDIV_ARROW_LIST_VIEW)
        return fdiv_arrow_integer(buffers[2], position, size, false);
    int64_t end = fdiv_arrow_integer(buffers[1], position + 1, size, false);
    return *start < 0 || end < *start ? -1 : end - *start;
}

/* Moves to the first items of the lists, if those have one `length`. */
static fdiv_status enter_lists(cursor *self, int64_t *length)
{
    const fdiv_arrow_rows rows = self->rows;
    int64_t *at = FDIV_NEW(self->job, int64_t, self->sample->rows), end = 0;
    bool is_even = true;
    *length = rows.type.kind == FDIV_ARROW_FIXED_LIST ? rows.type.size : NO_LIST;
    for (size_t i = 0; i < self->sample->rows; i++) {
        if ((at[i] = fdiv_arrow_position(&rows, i)) < 0) {
            is_even = false;
            continue;
        }
        int64_t own = list_at(&rows, at[i], &at[i]);
        if (at[i] < 0 || own < 0 || own > INT64_MAX - at[i])
            return refuse(self, "a list's offset or length is negative");
        if (*length != NO_LIST && own != *length)
            return *length = RAGGED, FDIV_OK;
        *length = own;
        is_even &= i == 0 || at[i] == at[i - 1] + own;
        end = at[i] + own > end ? at[i] + own : end;
    }
    self->rows = (fdiv_arrow_rows){.at = at};
    FDIV_TRY(enter(self, rows.schema->children[0], rows.array->children[0], end));
    if (is_even) { /* so that an item can be borrowed, with a stride */
        self->rows.at = NULL;
        self->rows.first += at[0];
        self->rows.step = *length;
    }
    return FDIV_OK;
}

/* ---- Columns ------------------------------------------------------------------------------- */

static fdiv_status add_leaf(const cursor *self, size_t first_column)
{
    cursor named = *self;
    if (self->is_listed)
        FDIV_TRY(fdiv_new_text(self->job, &named.name, "%s[%zu]", self->name ? self->name : "",
                               self->sample->width - first_column));
    if (self->rows.type.kind == FDIV_ARROW_NULL || self->rows.array->length == 0)
        return add_without_cells(&named, FDIV_INFERRED);
    return fdiv_arrow_add_cells(self->job, self->sample, named.name, self->meaning, &self->rows);
}

static fdiv_status add_intervals(cursor self, size_t first_column)
{
    const struct ArrowArray *array = self.rows.array;
    fdiv_arrow_rows ends[2];
    for (int k = 0; k < 2; k++) {
        cursor end = self;
        end.rows = (fdiv_arrow_rows){.step = 1};
        FDIV_TRY(enter(&end, self.rows.schema->children[k], array->children[k],
                       array->offset + array->length));
        fdiv_arrow_type type = (ends[k] = end.rows).type;
        if (type.kind == FDIV_ARROW_FLOAT ? type.size < 4
                                          : type.kind != FDIV_ARROW_INTEGER || type.size > 8)
            return refuse(&self, "the ends of its intervals are not numbers or times");
    }
    self.rows.ends = ends;
    return add_leaf(&self, first_column);
}

/* Sets `is_nested` in place of adding all the columns, where that cannot be done. */
/* NOLINTNEXTLINE(misc-no-recursion): `enter` limits the depth */
static fdiv_status add_columns(cursor self, size_t first_column, bool *is_nested)
{
    while (self.rows.array->length > 0 &&
           (self.rows.type.kind == FDIV_ARROW_DICTIONARY || self.rows.type.kind == FDIV_ARROW_RUNS))
        FDIV_TRY(self.rows.type.kind == FDIV_ARROW_RUNS ? enter_runs(&self)
                                                        : enter_dictionary(&self));
    if ((*is_nested = fdiv_arrow_is_nested(self.rows.type)))
        return FDIV_OK;
    if (self.rows.type.brackets)
        return add_intervals(self, first_column);
    int64_t length = NO_LIST;
    cursor items = self;
    if (self.rows.type.kind >= FDIV_ARROW_LIST && self.rows.array->length > 0)
        FDIV_TRY(enter_lists(&items, &length));
    if (length == NO_LIST) {
        self.rows.type.kind =
            self.rows.type.kind >= FDIV_ARROW_LIST ? FDIV_ARROW_NULL : self.rows.type.kind;
        return add_leaf(&self, first_column);
    }
    *is_nested = length <= 0;
    items.is_listed = true;
    for (int64_t k = 0; k < length && !*is_nested; k++, items.rows.first++) {
        fdiv_arena mark = self.job->arena;
        FDIV_TRY(add_columns(items, first_column, is_nested));
        fdiv_arena_rewind(&self.job->arena, mark);
    }
    return FDIV_OK;
}

static fdiv_status add_field(cursor self)
{
    size_t width = self.sample->width;
    bool is_nested = false;
    if (self.sample->rows == 0)
        return add_without_cells(&self, FDIV_INFERRED);
    FDIV_TRY(add_columns(self, width, &is_nested));
    if (!is_nested)
        return FDIV_OK;
    self.sample->width = width;
    self.name = self.name ? self.name : "";
    return add_without_cells(&self, FDIV_NESTED);
}

fdiv_status fdiv_arrow_name(fdiv_job *job, fdiv_normaliser *normaliser, const char *given,
                            const char **name)
{
    size_t size = strlen(given = given ? given : "") + 1;
    char *copy = memcpy(FDIV_NEW(job, char, FDIV_NFC_GROWTH *size), given, size);
    while (*given > 0 && !(*given & 0x80))
        given++;
    /* A name that is not UTF-8 has no normal form, and stays as it is. */
    if (*given && normaliser)
        (void)normaliser(copy, size, FDIV_NFC_GROWTH * size);
    *name = fdiv_trim(copy);
    return FDIV_OK;
}

static fdiv_status add_child(cursor self, int64_t child)
{
    const fdiv_arrow_rows table = self.rows;
    const struct ArrowSchema *schema = table.schema->children[child];
    if (schema && schema->release)
        FDIV_TRY(fdiv_arrow_name(self.job, self.sample->normaliser, schema->name, &self.name));
    FDIV_TRY(enter(&self, schema, table.array->children[child],
                   table.array->offset + table.array->length));
    return add_field(self);
}

static fdiv_status add_table(cursor self, fdiv_arrow_fields fields)
{
    size_t children = (size_t)self.rows.schema->n_children, needed = 0, child = 0;
    for (size_t j = 0; j < fields.count; j++)
        needed += fields.items[j].is_needed;
    if (fields.count && children != fields.count && children != needed)
        return refuse(&self, "it has neither all the columns nor just those that are needed");
    if (fdiv_arrow_validity(self.rows.array)) {
        int64_t *at = FDIV_NEW(self.job, int64_t, self.sample->rows);
        for (size_t i = 0; i < self.sample->rows; i++)
            at[i] = fdiv_arrow_position(&self.rows, i);
        self.rows.at = at;
        self.rows.first = 0;
    }
    for (size_t j = 0; j < fdiv_max(fields.count, children); j++) {
        fdiv_arena mark = self.job->arena;
        if (!fields.count || fields.items[j].is_needed) {
            FDIV_TRY(add_child(self, (int64_t)(children < fields.count ? child++ : j)));
        } else {
            self.name = fields.items[j].name;
            FDIV_TRY(
                add_without_cells(&self, fields.items[j].is_nested ? FDIV_NESTED : FDIV_INFERRED));
        }
        fdiv_arena_rewind(&self.job->arena, mark);
    }
    return FDIV_OK;
}

static fdiv_status add_array(cursor self, const struct ArrowSchema *schema,
                             const struct ArrowArray *array, fdiv_arrow_fields fields)
{
    FDIV_TRY(enter(&self, schema, array, self.rows.first + (int64_t)self.sample->rows));
    if (self.name)
        return add_field(self);
    if (self.rows.type.kind == FDIV_ARROW_STRUCT && !self.rows.type.brackets)
        return add_table(self, fields);
    if (schema->name && *schema->name)
        FDIV_TRY(fdiv_arrow_name(self.job, self.sample->normaliser, schema->name, &self.name));
    fdiv_sample_allow_renaming(self.sample);
    return add_field(self);
}

fdiv_status fdiv_arrow_import(fdiv_job *job, fdiv_sample *sample, const char *name,
                              const struct ArrowSchema *schema, const struct ArrowArray *array,
                              int64_t first, fdiv_arrow_fields fields)
{
    size_t width = sample->width;
    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_sample_check_size(sample, job->error));
    fdiv_status status = add_array((cursor){job, sample, name, .rows = {.first = first, .step = 1}},
                                   schema, array, fields);
    sample->width = status == FDIV_OK ? sample->width : width;
    fdiv_arena_rewind(&job->arena, mark);
    return status;
}
