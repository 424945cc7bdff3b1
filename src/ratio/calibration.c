#include "ratio/calibration.h"

#include "base/algebra.h"
#include "base/numeric.h"

enum { TERMS = FDIV_LINK_TERMS };

/* The line that leaves scores as they are. */
static const double unchanged[TERMS] = {0, 1, 0, 0};

void fdiv_link_terms(double score, double terms[FDIV_LINK_TERMS])
{
    terms[0] = 1;
    terms[1] = score;
    terms[2] = fmax(score - 1, 0);
    terms[3] = fmin(score + 1, 0);
}

static double line(const fdiv_link *link, double score)
{
    double terms[TERMS], sum = 0;
    fdiv_link_terms(score, terms);
    for (size_t k = 0; k < TERMS; k++)
        sum += link->coefficients[k] * terms[k];
    return sum;
}

double fdiv_link_apply(const fdiv_link *link, double score)
{
    return fdiv_clamp(line(link, score), -link->limits[FDIV_Q], link->limits[FDIV_P]);
}

/* Sets the link's covariance and information, and the descent of the penalised loss. */
static void expand(const fdiv_scores *scores, const double *variances, fdiv_link *link,
                   double *descent)
{
    double curvature[TERMS][TERMS] = {{0}},
           prior = log(scores->rows[FDIV_P] / scores->rows[FDIV_Q]);
    link->information = 0;
    for (size_t k = 0; k < TERMS; k++) {
        descent[k] = (unchanged[k] - link->coefficients[k]) / variances[k];
        curvature[k][k] = 1 / variances[k];
    }
    for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++) {
        double in_p = scores->counts.on[FDIV_P][cell],
               rows = in_p + scores->counts.on[FDIV_Q][cell];
        if (rows == 0)
            continue;
        double score = fdiv_cell_score(cell), terms[TERMS];
        double chance = 1 / (1 + exp(-prior - line(link, score)));
        fdiv_link_terms(score, terms);
        link->information += rows * chance * (1 - chance);
        for (size_t k = 0; k < TERMS; k++) {
            descent[k] += (in_p - rows * chance) * terms[k];
            for (size_t l = 0; l <= k; l++)
                curvature[k][l] += rows * chance * (1 - chance) * terms[k] * terms[l];
        }
    }
    fdiv_whiten(&curvature[0][0], TERMS);
    memset(link->covariance, 0, sizeof link->covariance);
    for (size_t i = 0; i < TERMS; i++)
        for (size_t k = 0; k < TERMS; k++)
            for (size_t l = 0; l < TERMS; l++)
                link->covariance[k][l] += curvature[i][k] * curvature[i][l];
}

static void descend(const fdiv_scores *scores, const double *variances, fdiv_link *link)
{
    const double longest_step = 0.3;
    for (int turn = 0; turn < 30; turn++) {
        double descent[TERMS], step[TERMS] = {0}, longest = 0;
        expand(scores, variances, link, descent);
        for (size_t k = 0; k < TERMS; k++) {
            for (size_t l = 0; l < TERMS; l++)
                step[k] += link->covariance[k][l] * descent[l];
            longest = fmax(longest, fabs(step[k]));
        }
        if (longest < 1e-7)
            break;
        for (size_t k = 0; k < TERMS; k++)
            link->coefficients[k] += step[k] * fmin(1, longest_step / longest);
    }
}

void fdiv_link_fit(const fdiv_scores *scores, double evidence, bool is_flexible, fdiv_link *link)
{
    const double even_evidence = 2.2, past_the_rows = 4;
    double bending = is_flexible ? 0.03 : 0.001;
    memcpy(link->coefficients, unchanged, sizeof unchanged);
    descend(scores, (double[]){100, 0.5, bending, bending}, link);
    /* The stack fitted the slope on these same rows, so no prior may hide its variance. */
    expand(scores, (double[]){100, 1e4, 0.01, 0.01}, link, (double[TERMS]){0});
    for (size_t k = 0; k < TERMS; k++)
        link->coefficients[k] /= 1 + exp(1.5 * (even_evidence - evidence));
    for (int side = 0; side < FDIV_SIDES; side++)
        link->limits[side] = log(scores->rows[!side] + 1) + past_the_rows;
}
