/* Two groups of one table's rows, as the two sides. */

#include "base/numeric.h"
#include "ingest/internal.h"
#include "ingest/matcher.h"
#include "ingest/windows.h"

static bool is_same_number(const char *a, const char *b)
{
    double x = 0, y = 0;
    return fdiv_parse_number(a, &x) && fdiv_parse_number(b, &y) && x == y;
}

/* The label as it is spelt, or else the only one with that value or, in any case, that start. */
static fdiv_status find_group(fdiv_job *job, const fdiv_column *by, const char *name, size_t *code)
{
    bool is_number = is_same_number(name, name);
    size_t near = 0;
    for (size_t i = 0; i < by->label_count; i++) {
        bool is_exact = strcmp(by->labels[i], name) == 0;
        if (is_exact ||
            (is_number ? is_same_number(by->labels[i], name)
                       : fdiv_compare_caseless(by->labels[i], name, strlen(name)) == 0)) {
            *code = i;
            near++;
        }
        if (is_exact)
            return FDIV_OK;
    }
    if (near == 1)
        return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`groups` names '%s', but column '%s' has %s",
                     fdiv_shorten(name, 60).text, fdiv_shorten(by->name, 60).text,
                     fdiv_list_words(by->labels, by->label_count).text);
}

static fdiv_status choose_groups(fdiv_job *job, const fdiv_column *by, fdiv_list names,
                                 size_t codes[FDIV_SIDES])
{
    if (by->label_count < FDIV_SIDES || (names.count == 0 && by->label_count > FDIV_SIDES))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "column '%s' has %zu group%s%s%s; %s",
                         fdiv_shorten(by->name, 60).text, by->label_count,
                         fdiv_plural(by->label_count), by->label_count ? ": " : "",
                         fdiv_list_words(by->labels, by->label_count).text,
                         by->label_count < FDIV_SIDES ? "`by` needs two" : "name two in `groups`");
    for (size_t side = 0; side < names.count && side < FDIV_SIDES; side++)
        FDIV_TRY(find_group(job, by, names.items[side], &codes[side]));
    if ((names.count != 0 && names.count != FDIV_SIDES) || codes[FDIV_P] == codes[FDIV_Q])
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`groups` must name two different groups");
    return FDIV_OK;
}

static fdiv_status take_group(fdiv_job *job, const fdiv_sample *whole, const fdiv_column_reader *by,
                              size_t code, fdiv_sample *group)
{
    uint32_t *rows = FDIV_NEW(job, uint32_t, by->column.counts[FDIV_P][code]);
    size_t count = 0;
    for (size_t row = 0; row < whole->rows; row++)
        if (fdiv_value(by->side->values, row) == (double)code)
            rows[count++] = (uint32_t)row;
    FDIV_TRY(fdiv_sample_take(job, whole, (fdiv_rows){rows, 0, count}, group));
    const char *file = strcmp(whole->label, fdiv_side_name(FDIV_P)) != 0 ? whole->label : NULL;
    return fdiv_new_text(job, &group->label, "%s%s%s = %s", file ? file : "", file ? ", " : "",
                         by->column.name, by->column.labels[code]);
}

fdiv_status fdiv_take_groups(fdiv_job *job, const fdiv_ingest_settings *settings,
                             fdiv_sample samples[FDIV_SIDES])
{
    const fdiv_sample whole = samples[FDIV_P];
    if (settings->by.count != 1)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`by` must name one column");
    size_t codes[FDIV_SIDES] = {0, 1}, grouped = 0;
    fdiv_names names;
    fdiv_matches matches;
    FDIV_TRY(fdiv_names_of(job, &whole, &names));
    FDIV_TRY(
        fdiv_match_columns(job, &names, 1, &(fdiv_ingest_settings){.by = settings->by}, &matches));
    while (matches.items->cause != FDIV_IGNORED_GROUPING)
        matches.items++;
    fdiv_column_reader by = {
        .job = job,
        .settings = settings,
        .type = FDIV_READ_CATEGORIES,
        .is_chosen = true,
        .sides = 1,
        .side = {{.sample = &whole, .given = &whole.columns[matches.items->position[0]]}},
        .column.name = settings->by.items[0]};
    FDIV_TRY(fdiv_read_column(&by));
    FDIV_TRY(choose_groups(job, &by.column, settings->groups, codes));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(take_group(job, &whole, &by, codes[side], &samples[side]));
    for (size_t i = 0; i < by.column.label_count; i++)
        grouped += by.column.counts[FDIV_P][i];
    if (grouped == whole.rows)
        return FDIV_OK;
    return fdiv_note(job, "column '%s' is missing in %zu of %zu rows, which are in neither group",
                     by.column.name, whole.rows - grouped, whole.rows);
}
