/* A list of one length is the columns x[0], x[1], ..., and an option may name them all as x. */
#ifndef FDIV_INGEST_LISTS_H
#define FDIV_INGEST_LISTS_H

#include "options/options.h"

/* The length of "x" in the name "x[12]"; of any other name, its own length. */
size_t fdiv_list_stem(const char *name);

/* Replaces each item that names a list or a posterior's variable with its columns, on one side or
 * both. On a side that has a column of just that name, the item means that column alone. */
fdiv_status fdiv_expand_lists(fdiv_job *job, const fdiv_list *columns, int sides, fdiv_list *items);

#endif
