#include "data/schema.h"

#include "base/numeric.h"

/* Replaces the word, unless it is NULL, with a copy. */
static fdiv_status copy_word(fdiv_job *job, const char **word)
{
    return *word ? fdiv_new_text(job, word, "%s", *word) : FDIV_OK;
}

fdiv_status fdiv_copy_words(fdiv_job *job, const char ***words, size_t count)
{
    if (count > 0)
        *words = memcpy(FDIV_NEW(job, const char *, count), *words, count * sizeof **words);
    for (size_t i = 0; i < count; i++)
        FDIV_TRY(copy_word(job, *words + i));
    return FDIV_OK;
}

fdiv_status fdiv_schema_copy(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_schema *schema)
{
    *schema = (fdiv_schema){.width = pair->width,
                            .given_width = pair->given_width,
                            .columns = FDIV_NEW(job, fdiv_column, pair->width),
                            .ignored = FDIV_NEW(job, fdiv_ignored, pair->ignored_count),
                            .ignored_count = pair->ignored_count,
                            .has_names = pair->has_names,
                            .missing = options->missing,
                            .decimal = options->decimal,
                            .dates = options->dates,
                            .cluster = pair->keys.cluster.name,
                            .chain = pair->keys.chain.name,
                            .time = pair->keys.time.name,
                            .weights = pair->keys.weights.name};
    const char **words[] = {&schema->decimal, &schema->dates, &schema->cluster,
                            &schema->chain,   &schema->time,  &schema->weights};
    for (size_t i = 0; i < FDIV_COUNT(words); i++)
        FDIV_TRY(copy_word(job, words[i]));
    for (size_t j = 0; j < pair->width; j++) {
        fdiv_column *column = &schema->columns[j];
        *column = pair->columns[j];
        column->counts[FDIV_P] = column->counts[FDIV_Q] = NULL;
        FDIV_TRY(copy_word(job, &column->name));
        FDIV_TRY(fdiv_copy_words(job, &column->labels, column->label_count));
        fdiv_origins *origins = &column->origins;
        if (origins->count > 0)
            origins->items = memcpy(FDIV_NEW(job, fdiv_origin, origins->count), origins->items,
                                    origins->count * sizeof *origins->items);
    }
    for (size_t i = 0; i < pair->ignored_count; i++) {
        schema->ignored[i] = pair->ignored[i];
        FDIV_TRY(copy_word(job, &schema->ignored[i].name));
        FDIV_TRY(copy_word(job, &schema->ignored[i].reason));
    }
    return fdiv_copy_words(job, &schema->missing.items, schema->missing.count);
}
