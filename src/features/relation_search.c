#include "features/relation_search.h"

#include "inference/tuning.h"

size_t fdiv_relation_columns(const fdiv_relation_input *input, bool of_labels, size_t most,
                             size_t *columns)
{
    size_t count = 0;
    for (size_t j = 0; j < input->pair->width && count < most; j++)
        if ((input->pair->columns[j].labels != NULL) == of_labels &&
            (!input->is_usable || input->is_usable[j]))
            columns[count++] = j;
    return count;
}

fdiv_status fdiv_relation_search(fdiv_job *job, const fdiv_relation_input *input,
                                 fdiv_relation *relations, size_t *count)
{
    *count = 0;
    if ((double)input->count < FDIV_TUNED(relation_fewest_rows))
        return FDIV_OK;
    FDIV_TRY(fdiv_linear_search(job, input, relations, count));
    return fdiv_dependency_search(job, input, relations, count);
}
