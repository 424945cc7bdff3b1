#include "ingest/matcher.h"

#include "base/numeric.h"
#include "ingest/chains.h"
#include "ingest/lists.h"
#include "ingest/name_hints.h"
#include "ingest/words.h"

/* ---- Joining the sides --------------------------------------------------------------------- */

typedef struct {
    int sides;
    fdiv_name_index side[FDIV_SIDES];
    const fdiv_ingest_settings *settings;
    fdiv_chain_columns chains[FDIV_SIDES];
    fdiv_matches all; /* the first list's columns keep their positions here */
    size_t *match_of; /* each column of the second list */
} matcher;

static void join(matcher *self, size_t match, size_t position)
{
    self->all.items[match].position[1] = position;
    self->match_of[position] = match;
}

static void add_unshared(matcher *self)
{
    const fdiv_names *second = &self->side[1].list;
    for (size_t j = 0; j < second->count; j++)
        if (self->match_of[j] == FDIV_ABSENT) {
            self->all.items[self->all.count] =
                (fdiv_match){second->names[j], .position = {FDIV_ABSENT}};
            join(self, self->all.count++, j);
        }
}

/* Lists a side's positions without those of `extra` key columns, which the other side lacks: those
 * of the chains, and then the weights, clusters, time and metric. Gives NULL if there are too few.
 */
static fdiv_status skip_keys(fdiv_job *job, matcher *self, int side, size_t extra, size_t **kept)
{
    const char *names[] = {self->settings->weights, self->settings->cluster, self->settings->time,
                           self->settings->metric};
    const fdiv_chain_columns *chains = &self->chains[side];
    size_t count = self->side[side].list.count, skipped = 0;
    bool *is_key = FDIV_NEW(job, bool, count);
    for (size_t i = 0; extra >= chains->count && i < chains->count; i++, skipped++)
        is_key[chains->positions[i]] = true;
    for (size_t i = 0; i < FDIV_COUNT(names) && skipped < extra; i++) {
        size_t position = FDIV_ABSENT;
        FDIV_TRY(names[i] ? fdiv_find_name(job, &self->side[side], names[i], &position) : FDIV_OK);
        if (position != FDIV_ABSENT) {
            skipped += !is_key[position];
            is_key[position] = true;
        }
    }
    *kept = skipped == extra ? FDIV_NEW(job, size_t, count) : NULL;
    for (size_t j = 0, at = 0; *kept && j < count; j++)
        if (!is_key[j])
            (*kept)[at++] = j;
    return FDIV_OK;
}

/* A schema takes as many columns as its widest sample had, or else as many as it kept. */
static fdiv_status join_by_position(fdiv_job *job, matcher *self, size_t width)
{
    fdiv_names *first = &self->side[0].list, *second = &self->side[1].list;
    const fdiv_schema *schema = first->schema;
    size_t given = schema ? schema->given_width : width, *kept = NULL;
    bool fits = second->count == given || second->count == width;
    int wider = second->count > width;
    if (!fits && (wider || !schema))
        FDIV_TRY(skip_keys(job, self, wider, wider ? second->count - width : width - second->count,
                           &kept));
    if (!fits && !kept)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "the widths differ: %s has %zu column%s and %s has %zu, and without names "
                         "they match by position",
                         first->label, given, fdiv_plural(given), second->label, second->count);
    for (size_t j = 0; j < fdiv_min(width, second->count); j++)
        if (kept)
            join(self, wider ? j : kept[j], wider ? kept[j] : j);
        else
            join(self, j, schema && second->count == given ? schema->columns[j].position : j);
    if (!first->has_names && !schema && (wider || second->has_names)) {
        const char **names = FDIV_NEW(job, const char *, width);
        for (size_t j = 0; j < width; j++) {
            size_t partner = self->all.items[j].position[1];
            names[j] = partner == FDIV_ABSENT ? first->names[j] : second->names[partner];
            self->all.items[j].name = names[j];
        }
        self->side[0] = (fdiv_name_index){.list = *first};
        first->names = names;
    }
    self->all.widest = wider;
    if (kept)
        add_unshared(self);
    return FDIV_OK;
}

/* The same spelling comes first, so that "A" never takes the partner of "a". */
static fdiv_status join_by_name(fdiv_job *job, matcher *self)
{
    const fdiv_names *second = &self->side[1].list;
    for (int pass = 0; pass < 2; pass++)
        for (size_t j = 0; j < self->all.count; j++) {
            const char *name = self->all.items[j].name;
            size_t position = j;
            if (self->all.items[j].position[1] != FDIV_ABSENT)
                continue;
            if (j >= second->count || strcmp(name, second->names[j]) != 0)
                FDIV_TRY(fdiv_find_name(job, &self->side[1], name, &position));
            if (position != FDIV_ABSENT && self->match_of[position] == FDIV_ABSENT &&
                (pass == 1 || strcmp(name, second->names[position]) == 0))
                join(self, j, position);
        }
    return FDIV_OK;
}

static fdiv_status join_sides(fdiv_job *job, matcher *self)
{
    const fdiv_names *first = &self->side[0].list, *second = &self->side[1].list;
    size_t width = first->schema ? first->schema->width : first->count, shared = 0;
    self->match_of = FDIV_NEW(job, size_t, second->count);
    memset(self->match_of, 0xff, second->count * sizeof *self->match_of);
    if (!first->has_names || !second->has_names)
        return join_by_position(job, self, width);
    FDIV_TRY(join_by_name(job, self));
    for (size_t j = 0; j < width; j++)
        shared += self->all.items[j].position[1] != FDIV_ABSENT;
    if (shared < width && width == second->count &&
        (first->allows_renaming || second->allows_renaming))
        return join_by_position(job, self, width);
    if (shared == 0 && !first->schema && !self->settings->is_gated)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "no column is shared: %s has %s; %s has %s",
                         first->label, fdiv_list_words(first->names, first->count).text,
                         second->label, fdiv_list_words(second->names, second->count).text);
    add_unshared(self);
    self->all.are_by_name = true;
    return FDIV_OK;
}

/* ---- Choosing ------------------------------------------------------------------------------ */

static fdiv_status no_such_column(fdiv_job *job, const fdiv_names *list, const char *option,
                                  const char *name)
{
    size_t count = list->schema ? list->schema->width : list->count;
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s` names '%s', but the columns of %s are %s",
                     option, fdiv_shorten(name, 60).text, list->label,
                     fdiv_list_words(list->names, count).text);
}

/* Gives NULL if no side has the name. */
static fdiv_status find_match(fdiv_job *job, matcher *self, const char *name, fdiv_match **match)
{
    size_t found = FDIV_ABSENT;
    for (int side = 0; side < self->sides && found == FDIV_ABSENT; side++) {
        FDIV_TRY(fdiv_find_name(job, &self->side[side], name, &found));
        found = side == 1 && found != FDIV_ABSENT ? self->match_of[found] : found;
    }
    *match = found == FDIV_ABSENT ? NULL : &self->all.items[found];
    return FDIV_OK;
}

/* Gives the named columns a cause or, with FDIV_COMPARED, makes them categorical. A schema may have
 * been made without a column, so there an unknown name is no mistake. */
static fdiv_status mark(fdiv_job *job, matcher *self, const char *option, fdiv_list names,
                        fdiv_ignore_cause cause)
{
    for (size_t i = 0; i < names.count; i++) {
        fdiv_match *match = NULL;
        FDIV_TRY(find_match(job, self, names.items[i], &match));
        if (match && cause) {
            match->cause = cause;
            match->is_unwanted = true;
        } else if (match) {
            match->is_categorical = match->is_chosen = true;
        } else if (!self->side[0].list.schema) {
            return no_such_column(job, &self->side[0].list, option, names.items[i]);
        }
    }
    return FDIV_OK;
}

/* Rows without names lack a schema's keys if they have only the columns that it kept. */
static fdiv_status mark_key(fdiv_job *job, matcher *self, const char *option, const char *name,
                            fdiv_ignore_cause cause, fdiv_match *key)
{
    const fdiv_schema *schema = self->side[0].list.schema;
    fdiv_match *match = NULL;
    FDIV_TRY(name ? find_match(job, self, name, &match) : FDIV_OK);
    if (match) {
        match->cause = cause ? cause : match->cause;
        *key = *match;
    } else if (name && !schema && !self->settings->may_lack_keys) {
        return no_such_column(job, &self->side[self->all.widest].list, option, name);
    }
    if (match && schema && key->position[1] == FDIV_ABSENT && self->sides == FDIV_SIDES &&
        self->side[1].list.count > schema->width)
        return fdiv_find_name(job, &self->side[1], name, &key->position[1]);
    return FDIV_OK;
}

/* The sides may have different names for their chains and draws. */
static void mark_chains(matcher *self, int side)
{
    const fdiv_chain_columns *chains = &self->chains[side];
    for (size_t i = 0; i < chains->count; i++) {
        size_t position = chains->positions[i], j = side ? self->match_of[position] : position;
        fdiv_match *key = i == 0 ? &self->all.chain : &self->all.time;
        if (j != FDIV_ABSENT && !self->all.items[j].cause)
            self->all.items[j].cause = FDIV_IGNORED_ORDER;
        if (!key->name)
            *key = (fdiv_match){self->side[side].list.names[position],
                                .position = {FDIV_ABSENT, FDIV_ABSENT}};
        if (key->position[side] == FDIV_ABSENT)
            key->position[side] = position;
    }
}

static fdiv_status mark_keys(fdiv_job *job, matcher *self)
{
    const fdiv_ingest_settings *settings = self->settings;
    fdiv_matches *all = &self->all;
    FDIV_TRY(mark_key(job, self, "time", settings->time, FDIV_IGNORED_ORDER, &all->time));
    FDIV_TRY(
        mark_key(job, self, "cluster", settings->cluster, FDIV_IGNORED_CLUSTER, &all->cluster));
    FDIV_TRY(
        mark_key(job, self, "weights", settings->weights, FDIV_IGNORED_WEIGHTS, &all->weights));
    FDIV_TRY(mark_key(job, self, "metric", settings->metric, FDIV_COMPARED, &all->metric));
    for (int side = 0; side < self->sides; side++)
        mark_chains(self, side);
    return FDIV_OK;
}

/* Whether a schema's column may be absent from the rows is for the schema's reader to say. */
static fdiv_status keep_only(fdiv_job *job, matcher *self, fdiv_list names, fdiv_matches *kept)
{
    const fdiv_schema *schema = self->side[0].list.schema;
    bool *is_kept = FDIV_NEW(job, bool, self->all.count);
    fdiv_match *unlisted = FDIV_NEW(job, fdiv_match, self->all.count);
    kept->items = FDIV_NEW(job, fdiv_match, self->all.count);
    kept->count = 0;
    kept->unlisted = unlisted;
    for (size_t i = 0; i < names.count; i++) {
        fdiv_match *match = NULL;
        FDIV_TRY(find_match(job, self, names.items[i], &match));
        if (!match || match->position[0] >= (schema ? schema->width : FDIV_ABSENT))
            return no_such_column(job, &self->side[0].list, "columns", names.items[i]);
        if (self->sides == FDIV_SIDES && !schema && match->position[1] == FDIV_ABSENT)
            return no_such_column(job, &self->side[1].list, "columns", names.items[i]);
        match->is_chosen = true;
        if (!is_kept[match->position[0]])
            kept->items[kept->count++] = *match;
        is_kept[match->position[0]] = true;
    }
    for (size_t j = 0; j < self->all.count; j++) {
        fdiv_ignore_cause cause = self->all.items[j].cause;
        self->all.items[j].is_unwanted = true;
        if (!is_kept[j] && cause >= FDIV_IGNORED_CLUSTER && cause <= FDIV_IGNORED_WEIGHTS)
            kept->items[kept->count++] = self->all.items[j];
        else if (!is_kept[j])
            unlisted[kept->unlisted_count++] = self->all.items[j];
    }
    return FDIV_OK;
}

/* The given columns are never taken for identifiers, and `columns` need not name them. */
static fdiv_status choose_given(fdiv_job *job, matcher *self, fdiv_list given, fdiv_list *columns)
{
    const char **both = FDIV_NEW(job, const char *, columns->count + given.count);
    for (size_t i = 0; i < columns->count; i++)
        both[i] = columns->items[i];
    for (size_t i = 0; i < given.count; i++) {
        fdiv_match *match = NULL;
        FDIV_TRY(find_match(job, self, both[columns->count + i] = given.items[i], &match));
        int side = match && self->sides == FDIV_SIDES && match->position[0] != FDIV_ABSENT;
        if (!match || match->position[side] == FDIV_ABSENT)
            return no_such_column(job, &self->side[side].list, "given", given.items[i]);
        match->is_chosen = true;
    }
    *columns = (fdiv_list){both, columns->count ? columns->count + given.count : 0};
    return FDIV_OK;
}

/* Nor need `columns` name the metric, where both sides have it. */
static fdiv_status choose_metric(fdiv_job *job, const fdiv_match *metric, fdiv_list *columns)
{
    if (!columns->count || !metric->name || metric->position[0] == FDIV_ABSENT ||
        metric->position[1] == FDIV_ABSENT)
        return FDIV_OK;
    const char **names = FDIV_NEW(job, const char *, columns->count + 1);
    memcpy(names, columns->items, columns->count * sizeof *names);
    names[columns->count] = metric->name;
    *columns = (fdiv_list){names, columns->count + 1};
    return FDIV_OK;
}

static bool is_nested(const fdiv_names *list, size_t position)
{
    if (list->sample)
        return list->sample->columns[position].meaning == FDIV_NESTED;
    return list->schema && position >= list->schema->width &&
           list->schema->ignored[position - list->schema->width].cause == FDIV_IGNORED_NESTED;
}

/* Lists that differ in length in one table may by chance have one length in the other, and so be
 * columns there. They are not missing. */
static fdiv_status excuse_even_lists(fdiv_job *job, matcher *self)
{
    for (fdiv_match *match = self->all.items; match < self->all.items + self->all.count; match++) {
        int lacking = match->position[1] == FDIV_ABSENT;
        if (match->position[lacking] != FDIV_ABSENT ||
            !is_nested(&self->side[!lacking].list, match->position[!lacking]))
            continue;
        const char *first = NULL;
        size_t position = FDIV_ABSENT;
        FDIV_TRY(fdiv_new_text(job, &first, "%s[0]", match->name));
        FDIV_TRY(fdiv_find_name(job, &self->side[lacking], first, &position));
        match->is_unwanted |= position != FDIV_ABSENT;
    }
    return FDIV_OK;
}

fdiv_status fdiv_match_columns(fdiv_job *job, const fdiv_names *lists, int sides,
                               const fdiv_ingest_settings *settings, fdiv_matches *matches)
{
    const fdiv_names *last = &lists[sides - 1];
    bool all_pair_up = !last->has_names && !lists->schema && last->count == lists->count;
    size_t most = lists->count + (all_pair_up ? 0 : last->count);
    matcher self = {sides,
                    {{.list = *lists}, {.list = *last}},
                    settings,
                    .all = {.items = FDIV_NEW(job, fdiv_match, most), .count = lists->count}};
    for (size_t j = 0; j < lists->count; j++)
        self.all.items[j] = (fdiv_match){lists->names[j], .position = {j, FDIV_ABSENT}};
    for (int side = 0; side < sides; side++)
        self.chains[side] = fdiv_find_chain_columns(lists[side].sample, settings, lists->schema);
    FDIV_TRY(sides == FDIV_SIDES ? join_sides(job, &self) : FDIV_OK);
    fdiv_list columns = settings->columns, categorical = settings->categorical,
              ignore = settings->ignore, given = settings->given;
    const fdiv_list names[] = {{lists->names, lists->count}, {last->names, last->count}};
    FDIV_TRY(fdiv_expand_lists(job, names, sides, &columns));
    FDIV_TRY(fdiv_expand_lists(job, names, sides, &categorical));
    FDIV_TRY(fdiv_expand_lists(job, names, sides, &ignore));
    FDIV_TRY(fdiv_expand_lists(job, names, sides, &given));
    FDIV_TRY(given.count ? choose_given(job, &self, given, &columns) : FDIV_OK);
    FDIV_TRY(mark(job, &self, "categorical", categorical, FDIV_COMPARED));
    FDIV_TRY(mark(job, &self, "ignore", ignore, FDIV_IGNORED_AS_ASKED));
    FDIV_TRY(mark(job, &self, "by", settings->by, FDIV_IGNORED_GROUPING));
    FDIV_TRY(mark_keys(job, &self));
    FDIV_TRY(choose_metric(job, &self.all.metric, &columns));
    FDIV_TRY(sides == FDIV_SIDES ? excuse_even_lists(job, &self) : FDIV_OK);
    *matches = self.all;
    return columns.count ? keep_only(job, &self, columns, matches) : FDIV_OK;
}
