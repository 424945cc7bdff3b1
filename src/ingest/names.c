#include "ingest/names.h"

#include "ingest/name_hints.h"
#include "ingest/words.h"

enum { NUMERAL_SIZE = 8 };
_Static_assert(FDIV_MOST_COLUMNS < 10000000, "a position and its NUL fit in NUMERAL_SIZE");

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
    for (size_t j = 0; j < width; j++) {
        const char *name = names[j];
        size_t first = 0;
        FDIV_TRY(fdiv_dictionary_add(job, &taken, name, &first));
        while (taken.count == j) {
            FDIV_TRY(fdiv_new_text(job, &names[j], "%s (%zu)", name, ++repeats[first] + 1));
            FDIV_TRY(fdiv_dictionary_add(job, &taken, names[j], &(size_t){0}));
        }
    }
    return FDIV_OK;
}

fdiv_status fdiv_names_of(fdiv_job *job, const fdiv_sample *sample, fdiv_names *names)
{
    size_t width = sample->width;
    char *numerals = FDIV_ALLOCATE(job, width, NUMERAL_SIZE);
    *names = (fdiv_names){sample->label, FDIV_NEW(job, const char *, width), width,
                          .allows_renaming = sample->allows_renaming, .sample = sample};
    for (size_t j = 0; j < width; j++) {
        const char *name = sample->columns[j].name;
        names->has_names |= name != NULL;
        names->names[j] = name && *name ? name : numeral(j, numerals + (j + 1) * NUMERAL_SIZE - 1);
    }
    return names->has_names ? tell_apart(job, names->names, width) : FDIV_OK;
}

/* ---- Finding a name ------------------------------------------------------------------------ */

static char *lower_case(const char *name, char *lower)
{
    for (size_t i = 0; name[i]; i++)
        lower[i] = fdiv_lower_case(name[i]);
    return lower;
}

static fdiv_status index_lower_case(fdiv_job *job, fdiv_name_index *index)
{
    index->positions = FDIV_NEW(job, size_t, index->list.count);
    for (size_t j = 0; j < index->list.count; j++) {
        const char *name = index->list.names[j];
        const char *lower = lower_case(name, FDIV_NEW(job, char, strlen(name) + 1));
        size_t before = index->lower.count, number = 0;
        FDIV_TRY(fdiv_dictionary_add(job, &index->lower, lower, &number));
        index->positions[number] = number == before ? j : FDIV_ABSENT;
    }
    return FDIV_OK;
}

fdiv_status fdiv_find_name(fdiv_job *job, fdiv_name_index *index, const char *name,
                           size_t *position)
{
    if (index->exact.count == 0)
        FDIV_TRY(fdiv_dictionary_of(job, index->list.names, index->list.count, &index->exact));
    if ((*position = fdiv_dictionary_find(&index->exact, name)) < index->exact.count)
        return FDIV_OK;
    FDIV_TRY(index->positions ? FDIV_OK : index_lower_case(job, index));
    char *lower = lower_case(name, FDIV_NEW(job, char, strlen(name) + 1));
    size_t number = fdiv_dictionary_find(&index->lower, fdiv_trim(lower));
    *position = number < index->lower.count ? index->positions[number] : FDIV_ABSENT;
    return FDIV_OK;
}
