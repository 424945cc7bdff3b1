/* Only the process that wrote the file reads it, so structs are written as they lie in memory. */
#include "source/spool.h"

#include <errno.h>

static fdiv_status refuse(fdiv_job *job, const char *label, int cause)
{
    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                     "cannot copy %s to a temporary file in %s (set TMPDIR for another place): %s",
                     label, fdiv_temporary_folder(), strerror(cause));
}

static void put(FILE *spool, const void *items, size_t count, size_t size)
{
    if (count > 0)
        (void)fwrite(items, size, count, spool);
}

/* A column without cells points to a constant, which stays where it is. */
static void put_values(FILE *spool, fdiv_values values, size_t rows)
{
    put(spool, values.data, values.stride ? rows : 0, (size_t)values.stride);
}

fdiv_status fdiv_spool_write(fdiv_job *job, FILE **spool, const fdiv_sample *batch)
{
    int cause = *spool ? 0 : fdiv_create_unnamed(spool);
    if (cause)
        return refuse(job, batch->label, cause);
    put(*spool, batch, 1, sizeof *batch);
    put(*spool, batch->line_starts, batch->line_start_count, sizeof *batch->line_starts);
    put(*spool, batch->columns, batch->width, sizeof *batch->columns);
    for (const fdiv_given_column *at = batch->columns; at < batch->columns + batch->width; at++) {
        put_values(*spool, at->values, batch->rows);
        put_values(*spool, at->remainders, batch->rows);
        size_t size = 0;
        for (size_t w = 0; w < at->word_count; w++)
            size += strlen(at->words[w]) + 1;
        put(*spool, &size, 1, sizeof size);
        for (size_t w = 0; w < at->word_count; w++)
            put(*spool, at->words[w], strlen(at->words[w]) + 1, 1);
    }
    return fflush(*spool) == 0 && !ferror(*spool) ? FDIV_OK : refuse(job, batch->label, errno);
}

/* Sets the pointer at `items` to a copy in the job's arena. */
static fdiv_status get(fdiv_job *job, FILE *spool, void *items, size_t count, size_t size)
{
    void *copy = FDIV_ALLOCATE(job, count, size);
    memcpy(items, &copy, sizeof copy);
    return fread(copy, size, count, spool) == count
               ? FDIV_OK
               : FDIV_FAIL(job->error, FDIV_BAD_INPUT, "cannot read a temporary file in %s again",
                           fdiv_temporary_folder());
}

static fdiv_status get_column(fdiv_job *job, FILE *spool, size_t rows, fdiv_given_column *column)
{
    fdiv_values *both[] = {&column->values, &column->remainders};
    for (int i = 0; i < 2; i++)
        if (both[i]->stride)
            FDIV_TRY(get(job, spool, &both[i]->data, rows, (size_t)both[i]->stride));
    const size_t *size = NULL;
    const char *word = NULL;
    FDIV_TRY(get(job, spool, &size, 1, sizeof *size));
    FDIV_TRY(get(job, spool, &word, *size, 1));
    column->words = FDIV_NEW(job, const char *, column->word_count);
    for (size_t w = 0; w < column->word_count; w++, word += strlen(word) + 1)
        column->words[w] = word;
    return FDIV_OK;
}

fdiv_status fdiv_spool_replay(fdiv_job *job, FILE *spool, fdiv_pass *pass)
{
    if (fseek(spool, 0, SEEK_SET) != 0)
        return refuse(job, "the rows", errno);
    while (ungetc(getc(spool), spool) != EOF) {
        fdiv_arena mark = job->arena;
        fdiv_sample *batch = NULL;
        FDIV_TRY(get(job, spool, &batch, 1, sizeof *batch));
        FDIV_TRY(get(job, spool, &batch->line_starts, batch->line_start_count,
                     sizeof *batch->line_starts));
        FDIV_TRY(get(job, spool, &batch->columns, batch->width, sizeof *batch->columns));
        for (size_t j = 0; j < batch->width; j++)
            FDIV_TRY(get_column(job, spool, batch->rows, &batch->columns[j]));
        FDIV_TRY(fdiv_pass_add(pass, batch));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return ferror(spool) ? refuse(job, "the rows", errno) : FDIV_OK;
}
