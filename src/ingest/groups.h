/* Two groups of one table's rows, as the two sides. */
#ifndef FDIV_INGEST_GROUPS_H
#define FDIV_INGEST_GROUPS_H

#include "base/sides.h"
#include "ingest/sample.h"
#include "ingest/settings.h"

/* Replaces the first sample, which has a label, with the groups that `by` and `groups` name. */
fdiv_status fdiv_take_groups(fdiv_job *job, const fdiv_ingest_settings *settings,
                             fdiv_sample samples[FDIV_SIDES]);

#endif
