/* A file that holds a profile, for both sets of readers. */
#ifndef CLI_STORED_PROFILE_H
#define CLI_STORED_PROFILE_H

#include "input/table.h"

/* Gives `on_batch` the profile whose stored form is in the table's `cells`. */
static inline fdiv_status cli_send_profile(cli_table *table)
{
    fdiv_sample *profile = NULL;
    CLI_TRY(fdiv_profile_load(table->cells.data, table->cells.size, table->label, &profile,
                              table->error));
    table->is_profile = true;
    fdiv_status status = table->on_batch(table, profile);
    fdiv_sample_free(profile);
    return status;
}

#endif
