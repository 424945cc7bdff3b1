/* Altered values against a change of mix. The smaller set of columns wins, and a likelihood ratio
 * decides between sets of about one size. */
#ifndef FDIV_EXPLAIN_CONTEST_H
#define FDIV_EXPLAIN_CONTEST_H

#include "explain/explanation.h"

/* Finds the plain causes, and lets explanations with a mix compete with that by values. */
fdiv_status fdiv_complete_explanation(fdiv_job *job, fdiv_explanation *explanation);

#endif
