#include "data/schema.h"

/* Replaces each word, unless it is NULL, with a copy. */
static bool copy_words(fdiv_arena *arena, const char **words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && !(words[i] = fdiv_arena_copy(arena, words[i])))
            return false;
    return true;
}

static bool copy_list(fdiv_arena *arena, const char ***words, size_t count)
{
    if (count == 0)
        return true;
    const char **copy = fdiv_arena_allocate(arena, count, sizeof *copy);
    return copy && copy_words(arena, *words = memcpy(copy, *words, count * sizeof *copy), count);
}

fdiv_status fdiv_schema_copy(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_arena *arena, fdiv_schema *schema)
{
    *schema = (fdiv_schema){
        .width = pair->width,
        .given_width = pair->given_width,
        .columns = fdiv_arena_allocate(arena, pair->width, sizeof(fdiv_column)),
        .ignored = fdiv_arena_allocate(arena, pair->ignored_count + 1, sizeof(fdiv_ignored)),
        .ignored_count = pair->ignored_count,
        .has_names = pair->has_names,
        .missing = options->missing,
        .decimal = options->decimal,
        .dates = options->dates};
    bool copied = schema->columns && schema->ignored && copy_words(arena, &schema->decimal, 1) &&
                  copy_words(arena, &schema->dates, 1) &&
                  copy_list(arena, &schema->missing.items, schema->missing.count);
    for (size_t j = 0; copied && j < pair->width; j++) {
        fdiv_column *column = &schema->columns[j];
        *column = pair->columns[j];
        column->counts[FDIV_P] = column->counts[FDIV_Q] = NULL;
        copied = copy_words(arena, &column->name, 1) &&
                 copy_list(arena, &column->labels, column->label_count);
    }
    for (size_t i = 0; copied && i < pair->ignored_count; i++) {
        fdiv_ignored *ignored = &schema->ignored[i];
        *ignored = pair->ignored[i];
        copied = copy_words(arena, &ignored->name, 1) && copy_words(arena, &ignored->reason, 1);
    }
    return copied
               ? FDIV_OK
               : FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while keeping the columns");
}
