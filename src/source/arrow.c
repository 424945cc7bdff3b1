/* Arrow streams in a pass, and which of their columns a job needs. */
#include "arrow/stream.h"
#include "arrow/type.h"
#include "base/numeric.h"
#include "ingest/chains.h"
#include "ingest/name_hints.h"
#include "source/pass.h"

/* A long array is read in parts, so that the copies of its columns stay small. */
static fdiv_status add_array(void *context, const struct ArrowSchema *schema,
                             struct ArrowArray *array)
{
    enum { MOST_ROWS = 1 << 17 };
    fdiv_pass *pass = context;
    fdiv_status status = FDIV_OK;
    int64_t first = 0;
    if (!pass->fields.count && schema->release && schema->format &&
        strcmp(schema->format, "+s") == 0 && !fdiv_arrow_brackets_of(schema))
        FDIV_TRY(fdiv_pass_choose(pass, schema, NULL));
    do {
        int64_t left = array->length - first;
        fdiv_sample batch = {.label = pass->source.label,
                             .rows = left > 0 ? fdiv_min((size_t)left, MOST_ROWS) : 0,
                             .normaliser = pass->source.normaliser};
        status = fdiv_arrow_import(&pass->job, &batch, NULL, schema, array, first, pass->fields);
        status = status == FDIV_OK ? fdiv_pass_add(pass, &batch) : status;
        fdiv_arena_free(&batch.arena);
    } while (status == FDIV_OK && (first += MOST_ROWS) < array->length);
    return status;
}

fdiv_status fdiv_pass_add_arrow(fdiv_pass *pass, struct ArrowArrayStream *stream)
{
    fdiv_arrow_fields chosen = pass->fields; /* or else each stream's own schema tells */
    fdiv_arena mark = pass->job.arena;
    fdiv_status status =
        fdiv_arrow_drain(stream, pass->source.label, add_array, pass, pass->job.error);
    pass->fields = chosen;
    fdiv_arena_rewind(&pass->job.arena, mark);
    return status;
}

/* Whether the matcher might take an item for the column: in any case, as one of a list's columns,
 * or as "name (2)". */
static bool may_name(const char *item, const char *name)
{
    if (!item)
        return false;
    size_t length = strlen(name);
    item += strspn(item, " ");
    return fdiv_compare_caseless(item, name, length) == 0 && strchr(" [", item[length]);
}

static bool may_list(fdiv_list items, const char *name)
{
    for (size_t i = 0; i < items.count; i++)
        if (may_name(items.items[i], name))
            return true;
    return false;
}

static bool is_ignored(fdiv_list items, const fdiv_arrow_field *fields, size_t j)
{
    size_t i = 0, first = 0;
    while (i < items.count && strcmp(items.items[i], fields[j].name) != 0)
        i++;
    while (i < items.count && strcmp(fields[first].name, fields[j].name) != 0)
        first++;
    return i < items.count && first == j;
}

static bool is_needed_by(const fdiv_options *options, const fdiv_arrow_field *fields, size_t j,
                         fdiv_arrow_type type)
{
    const char *name = fields[j].name;
    if (!*name || may_list(options->by, name) || may_name(options->cluster, name) ||
        may_name(options->time, name) || may_name(options->weights, name) ||
        may_list(options->x, name) || may_list(options->y, name) ||
        may_list(options->given, name) || may_name(options->metric, name) ||
        fdiv_names_chain_column(name))
        return true;
    if (is_ignored(options->ignore, fields, j))
        return false;
    if (options->columns.count == 0 && (options->x.count == 0 || options->y.count == 0))
        return true;
    /* A key that is not compared may still be the default `cluster`. */
    bool may_be_key = fdiv_names_key(name) || type.is_date ||
                      (type.kind >= FDIV_ARROW_TEXT && type.kind <= FDIV_ARROW_RUNS);
    return may_list(options->columns, name) ||
           (may_be_key && fdiv_ingest_settings_of(options).finds_candidates);
}

fdiv_status fdiv_pass_choose(fdiv_pass *pass, const struct ArrowSchema *schema, bool *is_needed)
{
    fdiv_job *job = &pass->job;
    fdiv_arrow_type type;
    const char *fault = fdiv_arrow_type_of(schema, &type);
    if (!fault && (type.kind != FDIV_ARROW_STRUCT || schema->n_children == 0))
        fault = "it is not a table with columns";
    size_t count = fault ? 0 : (size_t)schema->n_children, listed = 0;
    fdiv_arrow_field *fields = FDIV_NEW(job, fdiv_arrow_field, count);
    for (size_t j = 0; j < count && !(fault = fdiv_arrow_type_of(schema->children[j], &type));
         j++) {
        FDIV_TRY(fdiv_arrow_name(job, pass->source.normaliser, schema->children[j]->name,
                                 &fields[j].name));
        fields[j].is_nested = fdiv_arrow_is_nested(type);
        fields[j].is_needed = !fields[j].is_nested && is_needed_by(pass->options, fields, j, type);
        listed += fields[j].is_needed && (!pass->options->columns.count ||
                                          may_list(pass->options->columns, fields[j].name));
    }
    if (fault)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s: the Arrow data cannot be read: %s",
                         pass->source.label, fault);
    /* Where no name is found, the columns may match by position. */
    for (size_t j = 0; j < count; j++) {
        fields[j].is_needed |= listed == 0;
        if (is_needed)
            is_needed[j] = fields[j].is_needed;
    }
    pass->fields = (fdiv_arrow_fields){fields, count};
    return FDIV_OK;
}
