/* The boosted trees that files of version 1 hold. They are scored, and never fitted. */
#include "ratio/learners/learner.h"

enum { DEPTH = 6, LEAVES = 1 << DEPTH, most_trees = 192 };

/* Node 1 is the root, and a row goes from node k to 2 k, or to 2 k + 1 if above the threshold. */
typedef struct {
    uint32_t feature[LEAVES];
    float threshold[LEAVES], leaf[LEAVES];
} tree;

typedef struct {
    size_t count;
    tree trees[most_trees];
} forest;

static size_t model_size(const fdiv_layout *layout)
{
    (void)layout;
    return sizeof(forest);
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    (void)layout;
    const forest *model = fitted;
    for (const tree *it = model->trees; it < model->trees + model->count; it++) {
        uint32_t at[FDIV_TILE];
        for (size_t i = 0; i < rows.count; i++)
            at[i] = 1;
        for (int depth = 0; depth < DEPTH; depth++)
            for (size_t i = 0; i < rows.count; i++)
                at[i] =
                    2 * at[i] + (fdiv_feature(rows, it->feature[at[i]])[i] > it->threshold[at[i]]);
        for (size_t i = 0; i < rows.count; i++)
            out[i] += it->leaf[at[i] - LEAVES];
    }
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    forest *model = fitted;
    fdiv_code_size(codec, &model->count, 0, most_trees, "the number of trees");
    for (tree *it = model->trees; it < model->trees + model->count; it++) {
        for (size_t k = 1; k < LEAVES; k++) {
            FDIV_CODE(codec, it->feature[k]);
            FDIV_CODE(codec, it->threshold[k]);
            fdiv_codec_require(codec, it->feature[k] < layout->inputs && !isnan(it->threshold[k]),
                               "a tree's split");
        }
        fdiv_code_parameters(codec, it->leaf, LEAVES);
    }
}

const fdiv_model_type fdiv_stored_trees_model = {
    .model_size = model_size, .score = score, .code = code};
