/* FDIV_TUNED(name) is an empirical constant of tuning.def, as a double. In a build with
 * -DFDIV_TUNING=ON, the environment variable FDIV_TUNE_name overrides it, so it is no constant
 * expression: keep it out of static initialisers and inner loops. */
#ifndef FDIV_INFERENCE_TUNING_H
#define FDIV_INFERENCE_TUNING_H

#define TUNE(name, value, origin, purpose) static const double fdiv_tuned_##name = value;
#define FITTED(name, value, purpose) TUNE(name, value, FITTED, purpose)
#include "inference/tuning.def"
#undef FITTED
#undef TUNE

#ifdef FDIV_READS_TUNING
#include "base/text.h"

#include <stdlib.h>

static inline double fdiv_tuning_override(const char *variable, double usual)
{
    const char *text = getenv(variable);
    double value = 0;
    return text && fdiv_parse_number(text, &value) ? value : usual;
}

#define FDIV_TUNED(name) fdiv_tuning_override("FDIV_TUNE_" #name, fdiv_tuned_##name)
#else
#define FDIV_TUNED(name) fdiv_tuned_##name
#endif

/* The fitted constants are passed as a struct, so that `make tune` can try many. */
#define TUNE(name, value, origin, purpose)
typedef struct {
#define FITTED(name, value, purpose) double name;
#include "inference/tuning.def"
#undef FITTED
} fdiv_fitted;

static inline fdiv_fitted fdiv_fitted_constants(void)
{
    return (fdiv_fitted){
#define FITTED(name, value, purpose) FDIV_TUNED(name),
#include "inference/tuning.def"
#undef FITTED
    };
}
#undef TUNE

#endif
