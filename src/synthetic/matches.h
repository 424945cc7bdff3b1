/* Matches each synthetic row with its nearest real row, training or holdout alike, and grades how
 * close the match is. A near copy is far closer to one real row than to the others around, which
 * the ratio of the distances to its first and its FDIV_NEAREST-th neighbour shows (Lowe, 2004). */
#ifndef FDIV_SYNTHETIC_MATCHES_H
#define FDIV_SYNTHETIC_MATCHES_H

#include "synthetic/vectors.h"

/* Grade 0 is an equal row, and each later one takes in more of the matches that real rows find
 * among each other. A match of grade FDIV_GRADES is no near copy. */
enum { FDIV_GRADES = 11 };

/* The ways to measure how far a row is from its match. */
enum {
    FDIV_LOCAL_RATIO,   /* against its own other neighbours */
    FDIV_TYPICAL_RATIO, /* against a typical real row's: for noise of one size, at any density */
    FDIV_DISPLACEMENT,  /* only towards those neighbours: for noise in directions that no rows take
                         */
    FDIV_GRADINGS
};

typedef struct {
    uint32_t row; /* the first of the real rows that equal the nearest */
    uint32_t grade;
} fdiv_row_match;

typedef struct {
    fdiv_row_match *of_synthetic;
    /* The share of some real rows, each matched with the others, that reach each grade. */
    double fresh_share[FDIV_GRADES];
} fdiv_grading;

typedef struct {
    uint32_t (*equal)[2]; /* for such a first row: how many training and holdout rows equal it */
    fdiv_grading gradings[FDIV_GRADINGS];
    size_t fresh_rows;
} fdiv_row_matches;

/* The matches live in the job's arena. */
fdiv_status fdiv_match_rows(fdiv_job *job, const fdiv_generator_tables *data,
                            fdiv_row_matches *matches);

#endif
