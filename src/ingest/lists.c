#include "ingest/lists.h"

#include <string.h>

size_t fdiv_list_stem(const char *name)
{
    const char *bracket = strrchr(name, '[');
    size_t digits = bracket ? strspn(bracket + 1, "0123456789") : 0;
    return digits && strcmp(bracket + 1 + digits, "]") == 0 ? (size_t)(bracket - name)
                                                            : strlen(name);
}

static fdiv_status append(fdiv_job *job, fdiv_list *list, const char *item)
{
    if (!(list->items = fdiv_arena_grow(&job->arena, list->items, list->count, sizeof item)))
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while matching columns");
    list->items[list->count++] = item;
    return FDIV_OK;
}

/* Whether the name ends in an index of any kind: x[0], x[0,1] or x[Choate]. */
static bool has_index(const char *name)
{
    return strchr(name, '[') && name[strlen(name) - 1] == ']';
}

static fdiv_status expand(fdiv_job *job, const fdiv_list *columns, int sides, const char *item,
                          fdiv_list *expanded)
{
    size_t length = strlen(item), before = expanded->count;
    bool is_column = false;
    for (const fdiv_list *side = columns; side < columns + sides; side++) {
        size_t before_side = expanded->count;
        for (const char **name = side->items; name < side->items + side->count; name++) {
            if (fdiv_compare_caseless(*name, item, length) != 0)
                continue;
            if (!(*name)[length]) {
                is_column = true;
                expanded->count = before_side;
                break;
            }
            if ((*name)[length] == '[' && has_index(*name))
                FDIV_TRY(append(job, expanded, *name));
        }
    }
    return is_column || expanded->count == before ? append(job, expanded, item) : FDIV_OK;
}

fdiv_status fdiv_expand_lists(fdiv_job *job, const fdiv_list *columns, int sides, fdiv_list *items)
{
    bool has_lists = false;
    for (const fdiv_list *side = columns; items->count && side < columns + sides; side++)
        for (size_t j = 0; j < side->count && !has_lists; j++)
            has_lists = has_index(side->items[j]);
    if (!has_lists)
        return FDIV_OK;
    fdiv_list expanded = {0};
    for (const char **item = items->items; item < items->items + items->count; item++)
        FDIV_TRY(has_index(*item) ? append(job, &expanded, *item)
                                  : expand(job, columns, sides, *item, &expanded));
    *items = expanded;
    return FDIV_OK;
}
