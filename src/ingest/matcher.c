/* Which columns are compared, and with which. */
#include "ingest/draft.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/text.h"
#include "ingest/words.h"

enum { NUMERAL_SIZE = 8 };

static bool has_names(const fdiv_sample *sample)
{
    for (size_t j = 0; j < sample->width; j++)
        if (sample->columns[j].name)
            return true;
    return false;
}

/* Writes backwards from `end`. For a wide matrix, printf would cost more than all the rest. */
static const char *numeral(size_t number, char *end)
{
    do
        *--end = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    return end;
}

/* The second column named x becomes "x (2)". */
static fdiv_status tell_apart(fdiv_job *job, const char **names, size_t width)
{
    fdiv_dictionary taken = {0};
    size_t *repeats = FDIV_NEW(job, size_t, width);
    if (!repeats)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < width; j++) {
        const char *name = names[j];
        size_t first = 0;
        FDIV_TRY(fdiv_dictionary_add(job, &taken, name, &first));
        while (taken.count == j) {
            if (!(names[j] =
                      fdiv_arena_format(&job->arena, "%s (%zu)", name, ++repeats[first] + 1)))
                return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while naming columns");
            FDIV_TRY(fdiv_dictionary_add(job, &taken, names[j], &(size_t){0}));
        }
    }
    return FDIV_OK;
}

fdiv_status fdiv_sample_names(fdiv_job *job, const fdiv_sample *sample, const char ***names)
{
    char *numerals = FDIV_NEW(job, char, sample->width *NUMERAL_SIZE);
    if (!numerals || !(*names = FDIV_NEW(job, const char *, sample->width)))
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < sample->width; j++) {
        const char *name = sample->columns[j].name;
        (*names)[j] = name && *name ? name : numeral(j, numerals + (j + 1) * NUMERAL_SIZE - 1);
    }
    return has_names(sample) ? tell_apart(job, *names, sample->width) : FDIV_OK;
}

static fdiv_status no_such_column(fdiv_job *job, const fdiv_sample *sample, const char **names,
                                  const char *option, const char *name)
{
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s` names '%s', but the columns of %s are %s",
                     option, fdiv_shorten(name, 60).text, sample->label,
                     fdiv_list_words(names, sample->width).text);
}

/* Finds names as they are spelt or else, where that is unambiguous, in any case. */
typedef struct {
    fdiv_dictionary exact, folded;
    size_t *positions; /* of each folded name; the width if several have it */
} name_index;

static fdiv_status fold(fdiv_job *job, const char *name, char **folded)
{
    if (!(*folded = FDIV_NEW(job, char, strlen(name) + 1)))
        return FDIV_NO_MEMORY;
    for (size_t i = 0; name[i]; i++)
        (*folded)[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    return FDIV_OK;
}

static fdiv_status index_folded(fdiv_job *job, const char **names, size_t width, name_index *index)
{
    if (!(index->positions = FDIV_NEW(job, size_t, width)))
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < width; j++) {
        char *folded = NULL;
        size_t before = index->folded.count, number = 0;
        FDIV_TRY(fold(job, names[j], &folded));
        FDIV_TRY(fdiv_dictionary_add(job, &index->folded, folded, &number));
        index->positions[number] = number == before ? j : width;
    }
    return FDIV_OK;
}

/* Gives `width` if there is no such name. The index starts zeroed, and is filled as needed. */
static fdiv_status look_up(fdiv_job *job, const char **names, size_t width, name_index *index,
                           const char *name, size_t *position)
{
    while (index->exact.count < width)
        FDIV_TRY(fdiv_dictionary_add(job, &index->exact, names[index->exact.count], position));
    if ((*position = fdiv_dictionary_find(&index->exact, name)) < width)
        return FDIV_OK;
    char *folded = NULL;
    if (!index->positions)
        FDIV_TRY(index_folded(job, names, width, index));
    FDIV_TRY(fold(job, name, &folded));
    size_t number = fdiv_dictionary_find(&index->folded, fdiv_trim(folded));
    *position = number < index->folded.count ? index->positions[number] : width;
    return FDIV_OK;
}

fdiv_status fdiv_sample_find(fdiv_job *job, const fdiv_sample *sample, const char *option,
                             const char *name, size_t *position)
{
    const char **names = NULL;
    FDIV_TRY(fdiv_sample_names(job, sample, &names));
    FDIV_TRY(look_up(job, names, sample->width, &(name_index){0}, name, position));
    return *position < sample->width ? FDIV_OK : no_such_column(job, sample, names, option, name);
}

/* ---- Lining up ----------------------------------------------------------------------------- */

typedef struct {
    fdiv_draft *draft;
    const char **names[FDIV_SIDES];
    name_index index[FDIV_SIDES];
    size_t *column_of_q; /* for each of Q's columns, its place in the draft; P's keep theirs */
} matcher;

static fdiv_status find_in(fdiv_job *job, matcher *match, int side, const char *name,
                           size_t *position)
{
    return look_up(job, match->names[side], match->draft->sample[side].width, &match->index[side],
                   name, position);
}

static void join(matcher *match, size_t column, size_t position)
{
    match->draft->columns[column].given[FDIV_Q] = &match->draft->sample[FDIV_Q].columns[position];
    match->column_of_q[position] = column;
}

static fdiv_status join_by_position(fdiv_job *job, matcher *match)
{
    const fdiv_sample *p = &match->draft->sample[FDIV_P], *q = &match->draft->sample[FDIV_Q];
    if (p->width != q->width)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "the widths differ: %s has %zu column%s and %s has %zu, and without names "
                         "they match by position",
                         p->label, p->width, p->width == 1 ? "" : "s", q->label, q->width);
    if (!has_names(p))
        match->names[FDIV_P] = match->names[FDIV_Q];
    for (size_t j = 0; j < p->width; j++) {
        join(match, j, j);
        match->draft->columns[j].column.name = match->names[FDIV_P][j];
    }
    return FDIV_OK;
}

/* The same spelling comes first, so that "A" never takes the partner of "a". */
static fdiv_status join_by_name(fdiv_job *job, matcher *match, size_t *shared)
{
    fdiv_draft *draft = match->draft;
    size_t width = draft->sample[FDIV_Q].width;
    for (int pass = 0; pass < 2; pass++)
        for (size_t j = 0; j < draft->width; j++) {
            const char *name = match->names[FDIV_P][j];
            size_t position = j;
            if (draft->columns[j].given[FDIV_Q])
                continue;
            if (j >= width || strcmp(name, match->names[FDIV_Q][j]) != 0)
                FDIV_TRY(find_in(job, match, FDIV_Q, name, &position));
            if (position == width || match->column_of_q[position] != SIZE_MAX ||
                (pass == 0 && strcmp(name, match->names[FDIV_Q][position]) != 0))
                continue;
            join(match, j, position);
            ++*shared;
        }
    return FDIV_OK;
}

static fdiv_status join_sides(fdiv_job *job, matcher *match)
{
    fdiv_draft *draft = match->draft;
    const fdiv_sample *p = &draft->sample[FDIV_P], *q = &draft->sample[FDIV_Q];
    if (!(match->column_of_q = FDIV_NEW(job, size_t, q->width)))
        return FDIV_NO_MEMORY;
    if (!has_names(p) || !has_names(q))
        return join_by_position(job, match);
    memset(match->column_of_q, 0xff, q->width * sizeof *match->column_of_q);
    size_t shared = 0;
    FDIV_TRY(join_by_name(job, match, &shared));
    if (shared < p->width && p->width == q->width && (p->allows_renaming || q->allows_renaming))
        return join_by_position(job, match);
    if (shared == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "no column is shared: %s has %s; %s has %s",
                         p->label, fdiv_list_words(match->names[FDIV_P], p->width).text, q->label,
                         fdiv_list_words(match->names[FDIV_Q], q->width).text);
    for (size_t j = 0; j < p->width; j++)
        if (!draft->columns[j].given[FDIV_Q])
            draft->columns[j].reason = "only in P";
    for (size_t j = 0; j < q->width; j++)
        if (match->column_of_q[j] == SIZE_MAX) {
            draft->columns[draft->width] =
                (fdiv_draft_column){.column.name = match->names[FDIV_Q][j], .reason = "only in Q"};
            join(match, draft->width++, j);
        }
    return FDIV_OK;
}

/* ---- Choosing ------------------------------------------------------------------------------ */

static fdiv_status find_column(fdiv_job *job, matcher *match, const char *option, const char *name,
                               fdiv_draft_column **column)
{
    fdiv_draft *draft = match->draft;
    for (int side = 0; side < draft->sides; side++) {
        size_t position = 0;
        FDIV_TRY(find_in(job, match, side, name, &position));
        if (position < draft->sample[side].width) {
            bool is_q = side == FDIV_Q && match->column_of_q;
            *column = &draft->columns[is_q ? match->column_of_q[position] : position];
            return FDIV_OK;
        }
    }
    return no_such_column(job, &draft->sample[FDIV_P], match->names[FDIV_P], option, name);
}

static fdiv_status keep_only(fdiv_job *job, matcher *match, fdiv_list names)
{
    fdiv_draft *draft = match->draft;
    fdiv_draft_column *kept = FDIV_NEW(job, fdiv_draft_column, names.count), *column = NULL;
    bool *is_kept = FDIV_NEW(job, bool, draft->width);
    size_t count = 0;
    if (!kept || !is_kept)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < names.count; i++) {
        FDIV_TRY(find_column(job, match, "columns", names.items[i], &column));
        for (int side = 0; side < draft->sides; side++)
            if (!column->given[side])
                return no_such_column(job, &draft->sample[side], match->names[side], "columns",
                                      names.items[i]);
        column->is_chosen = true;
        if (!is_kept[column - draft->columns])
            kept[count++] = *column;
        is_kept[column - draft->columns] = true;
    }
    draft->columns = kept;
    draft->width = count;
    return FDIV_OK;
}

static fdiv_status choose(fdiv_job *job, matcher *match)
{
    const fdiv_ingest_settings *settings = match->draft->settings;
    fdiv_draft_column *column = NULL;
    for (size_t i = 0; i < settings->categorical.count; i++) {
        FDIV_TRY(find_column(job, match, "categorical", settings->categorical.items[i], &column));
        column->is_categorical = column->is_chosen = true;
    }
    for (size_t i = 0; i < settings->ignore.count; i++) {
        FDIV_TRY(find_column(job, match, "ignore", settings->ignore.items[i], &column));
        column->reason = "left out as asked";
    }
    if (settings->by.count > 0 && match->draft->sides == FDIV_SIDES) {
        FDIV_TRY(find_column(job, match, "by", settings->by.items[0], &column));
        column->reason = "it defines the groups";
    }
    return settings->columns.count > 0 ? keep_only(job, match, settings->columns) : FDIV_OK;
}

fdiv_status fdiv_draft_match(fdiv_job *job, fdiv_draft *draft)
{
    const fdiv_sample *p = &draft->sample[FDIV_P], *q = &draft->sample[FDIV_Q];
    matcher match = {.draft = draft};
    FDIV_TRY(fdiv_sample_names(job, p, &match.names[FDIV_P]));
    FDIV_TRY(fdiv_sample_names(job, q, &match.names[FDIV_Q])); /* which may have no columns */
    draft->has_names = has_names(p) || has_names(q);
    draft->width = p->width;
    draft->columns = FDIV_NEW(job, fdiv_draft_column, p->width + (has_names(q) ? q->width : 0));
    if (!draft->columns)
        return FDIV_NO_MEMORY;
    for (size_t j = 0; j < p->width; j++) {
        draft->columns[j].column = (fdiv_column){.name = match.names[FDIV_P][j], .position = j};
        draft->columns[j].given[FDIV_P] = &p->columns[j];
    }
    if (draft->sides == FDIV_SIDES)
        FDIV_TRY(join_sides(job, &match));
    return choose(job, &match);
}
