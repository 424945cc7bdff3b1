/* "Do I have enough rows?": the estimate again at smaller sizes, and for rank at other orders. */
#ifndef FDIV_JOBS_CURVE_H
#define FDIV_JOBS_CURVE_H

#include "jobs/method.h"

/* Adds `curve` to each of the question's records, which `method` has already filled. */
fdiv_status fdiv_put_curve(fdiv_job *job, const fdiv_question *question, fdiv_method *method);

#endif
