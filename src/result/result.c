#include "result/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct fdiv_result {
    struct tree *tree;
    fdiv_kind kind;
    bool is_count;
    const char *name;
    double number;
    const void *data; /* text or an array */
    size_t count;
    fdiv_result *first, *last, *next;
};

struct tree {
    fdiv_result root;
    fdiv_arena arena;
    const char *layout;
    bool failed;
};

fdiv_result *fdiv_result_new(const char *layout)
{
    struct tree *tree = malloc(sizeof *tree);
    if (!tree)
        return NULL;
    *tree = (struct tree){.root = {.tree = tree, .kind = FDIV_RECORD}, .layout = layout};
    return &tree->root;
}

void fdiv_result_free(fdiv_result *result)
{
    if (!result)
        return;
    struct tree *tree = result->tree;
    fdiv_arena_free(&tree->arena);
    free(tree);
}

fdiv_status fdiv_result_finish(fdiv_job *job, fdiv_status status, fdiv_result *built,
                               fdiv_result **result)
{
    if (status == FDIV_OK && (!built || built->tree->failed))
        status = FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while storing the result");
    if (status == FDIV_OK)
        *result = built;
    else
        fdiv_result_free(built);
    return status;
}

/* A field, its `bytes` of data and its name share one allocation. */
static fdiv_result *put(fdiv_result *parent, const char *name, fdiv_result value, size_t bytes)
{
    if (!parent)
        return NULL;
    size_t name_bytes = name ? strlen(name) + 1 : 0;
    fdiv_result *field =
        fdiv_arena_allocate(&parent->tree->arena, sizeof *field + bytes + name_bytes, 1);
    if (!field) {
        parent->tree->failed = true;
        return NULL;
    }
    *field = value;
    field->tree = parent->tree;
    if (bytes)
        field->data = memcpy(field + 1, value.data, bytes);
    if (name)
        field->name = memcpy((char *)(field + 1) + bytes, name, name_bytes);
    *(parent->last ? &parent->last->next : &parent->first) = field;
    parent->last = field;
    return field;
}

fdiv_result *fdiv_put_record(fdiv_result *parent, const char *name)
{
    return put(parent, name, (fdiv_result){.kind = FDIV_RECORD}, 0);
}

fdiv_result *fdiv_put_list(fdiv_result *parent, const char *name)
{
    return put(parent, name, (fdiv_result){.kind = FDIV_LIST}, 0);
}

void fdiv_put_nothing(fdiv_result *parent, const char *name)
{
    put(parent, name, (fdiv_result){.kind = FDIV_NOTHING}, 0);
}

void fdiv_put_flag(fdiv_result *parent, const char *name, bool flag)
{
    put(parent, name, (fdiv_result){.kind = FDIV_FLAG, .number = flag}, 0);
}

void fdiv_put_number(fdiv_result *parent, const char *name, double number)
{
    put(parent, name, (fdiv_result){.kind = FDIV_NUMBER, .number = number}, 0);
}

void fdiv_put_count(fdiv_result *parent, const char *name, size_t count)
{
    put(parent, name, (fdiv_result){.kind = FDIV_NUMBER, .number = (double)count, .is_count = true},
        0);
}

void fdiv_put_text(fdiv_result *parent, const char *name, const char *format, ...)
{
    fdiv_result *field = put(parent, name, (fdiv_result){.kind = FDIV_TEXT}, 0);
    if (!field)
        return;
    va_list arguments;
    va_start(arguments, format);
    field->data = fdiv_arena_vformat(&field->tree->arena, format, arguments);
    va_end(arguments);
    field->tree->failed |= !field->data;
}

void fdiv_put_array(fdiv_result *parent, const char *name, const double *values, size_t count)
{
    put(parent, name, (fdiv_result){.kind = FDIV_ARRAY, .data = values, .count = count},
        count * sizeof *values);
}

void fdiv_put_notes(fdiv_result *parent, const fdiv_job *job)
{
    fdiv_result *notes = fdiv_put_list(parent, "notes");
    for (size_t i = 0; i < job->shared->note_count; i++)
        fdiv_put_text(notes, NULL, "%s", job->shared->notes[i]);
}

const fdiv_result *fdiv_result_get(const fdiv_result *record, const char *name)
{
    const fdiv_result *field = fdiv_result_first(record);
    while (field && !(field->name && strcmp(field->name, name) == 0))
        field = field->next;
    return field;
}

const fdiv_result *fdiv_result_first(const fdiv_result *record_or_list)
{
    return record_or_list ? record_or_list->first : NULL;
}

const fdiv_result *fdiv_result_next(const fdiv_result *field)
{
    return field ? field->next : NULL;
}

fdiv_kind fdiv_result_kind(const fdiv_result *field)
{
    return field ? field->kind : FDIV_NOTHING;
}

const char *fdiv_result_name(const fdiv_result *field)
{
    return field ? field->name : NULL;
}

double fdiv_result_number(const fdiv_result *field)
{
    fdiv_kind kind = fdiv_result_kind(field);
    return kind == FDIV_NUMBER || kind == FDIV_FLAG ? field->number : NAN;
}

const char *fdiv_result_text(const fdiv_result *field)
{
    return fdiv_result_kind(field) == FDIV_TEXT ? field->data : NULL;
}

const double *fdiv_result_array(const fdiv_result *field, size_t *count)
{
    bool is_array = fdiv_result_kind(field) == FDIV_ARRAY;
    if (count)
        *count = is_array ? field->count : 0;
    return is_array ? field->data : NULL;
}

const char *fdiv_result_layout(const fdiv_result *result)
{
    return result->tree->layout;
}

bool fdiv_result_is_count(const fdiv_result *field)
{
    return field->is_count;
}
