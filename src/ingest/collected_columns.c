#include "ingest/collected_columns.h"

#include "ingest/lists.h"

#include <stdlib.h>

void fdiv_collected_free(fdiv_collected *column)
{
    free(column->cells);
    free(column->remainders);
}

/* Consecutive columns that are one list, as x[0] and x[1] are; or else one column. */
typedef struct {
    const fdiv_given_column *first;
    size_t count, stem;
} field;

static field field_at(const fdiv_sample *sample, size_t j)
{
    const fdiv_given_column *first = &sample->columns[j];
    field found = {first, 1, first->name ? fdiv_list_stem(first->name) : 0};
    while (first->name && first->name[found.stem] && j + found.count < sample->width) {
        const char *name = first[found.count].name;
        if (!name || strncmp(name, first->name, found.stem + 1) != 0 ||
            fdiv_list_stem(name) != found.stem)
            break;
        found.count++;
    }
    return found;
}

static bool have_one_stem(field a, field b)
{
    if (!a.first->name || !b.first->name)
        return a.first->name == b.first->name;
    return a.stem == b.stem && memcmp(a.first->name, b.first->name, a.stem) == 0;
}

static bool is_list(field columns)
{
    return columns.first->name && columns.first->name[columns.stem];
}

static bool is_blank(const fdiv_given_column *column)
{
    return column->meaning != FDIV_NESTED && !fdiv_has_cells(column);
}

/* The columns as they will be. */
typedef struct {
    fdiv_given_column *given;
    fdiv_collected *columns;
    size_t width;
    fdiv_sample *sample; /* as it is, */
    fdiv_collected *old; /* with these */
} layout;

static bool add_new(layout *next, const char *name, size_t length, fdiv_meaning meaning,
                    size_t from)
{
    char *copy = name ? fdiv_arena_allocate(&next->sample->arena, length + 1, 1) : NULL;
    next->given[next->width] = (fdiv_given_column){.name = copy ? memcpy(copy, name, length) : NULL,
                                                   .values = fdiv_all_missing(),
                                                   .meaning = meaning};
    next->columns[next->width++] = (fdiv_collected){.from = from};
    return copy || !name;
}

static bool add_field(layout *next, const fdiv_sample *batch, field new)
{
    bool fits = true;
    for (const fdiv_given_column *at = new.first; at < new.first + new.count; at++)
        fits &= add_new(next, at->name, at->name ? strlen(at->name) : 0, at->meaning,
                        (size_t)(at - batch->columns));
    return fits;
}

/* `new` has no columns if the batch lacks the field. */
static bool merge_field(layout *next, const fdiv_sample *batch, field old, field new)
{
    fdiv_collected *columns = &next->old[old.first - next->sample->columns];
    bool is_same = old.count == new.count &&is_list(old) == is_list(new) &&
                   old.first->meaning != FDIV_NESTED &&new.first->meaning != FDIV_NESTED;
    if (is_same || !new.count || old.first->meaning == FDIV_NESTED ||
        (!is_list(new) && is_blank(new.first))) {
        for (size_t k = 0; k < old.count; k++) {
            columns[k].from =
                is_same ? (size_t)(new.first - batch->columns) + k : FDIV_NOT_IN_BATCH;
            next->given[next->width] = old.first[k];
            next->columns[next->width++] = columns[k];
        }
        return true;
    }
    for (size_t k = 0; k < old.count; k++)
        fdiv_collected_free(&columns[k]);
    return !is_list(old) && is_blank(old.first)
               ? add_field(next, batch, new)
               : add_new(next, old.first->name, old.stem, FDIV_NESTED, FDIV_NOT_IN_BATCH);
}

/* The batch's first field of that name that is not taken, which is usually the one at `*start`. */
static field take_field(const fdiv_sample *batch, field old, bool *is_taken, size_t *start)
{
    while (*start < batch->width && is_taken[*start])
        *start += field_at(batch, *start).count;
    for (size_t j = *start; j < batch->width;) {
        field new = field_at(batch, j);
        if (!is_taken[j] && (is_taken[j] = have_one_stem(old, new)))
            return new;
        j += new.count;
    }
    return (field){0};
}

fdiv_status fdiv_collected_match(fdiv_job *job, fdiv_sample *sample, fdiv_collected **columns,
                                 const fdiv_sample *batch)
{
    if (sample->width && batch->width && !batch->columns->name && batch->width != sample->width)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "%s has batches of %zu and of %zu columns, without names to match them by",
                         batch->label, sample->width, batch->width);
    size_t most = sample->width + batch->width + 1, start = 0;
    bool *is_taken = FDIV_NEW(job, bool, batch->width), fits = true;
    layout next = {malloc(most * sizeof *next.given), malloc(most * sizeof *next.columns), 0,
                   sample, *columns};
    if (!next.given || !next.columns) {
        free(next.given);
        free(next.columns);
        return fdiv_cannot_hold(job, batch);
    }
    for (size_t j = 0; j < sample->width;) {
        field old = field_at(sample, j);
        fits &= merge_field(&next, batch, old, take_field(batch, old, is_taken, &start));
        j += old.count;
    }
    for (size_t j = start; j < batch->width;) {
        field new = field_at(batch, j);
        fits &= is_taken[j] || add_field(&next, batch, new);
        j += new.count;
    }
    free(sample->columns);
    free(*columns);
    sample->columns = next.given;
    *columns = next.columns;
    sample->width = next.width;
    return fits ? FDIV_OK : fdiv_cannot_hold(job, batch);
}
