#include "study/stages/stages.h"

#include "study/stages/classes.h"

const StageClass *const study_stage_classes[] = {&stencil_stage, &reduce_stage, &search_stage,
                                                 NULL};

int check_depth_and_block(const Stage *stage, int block, FlnError *error)
{
    if (stage->in.depth != 8)
        return fail_usage(error,
                          "it takes 8-bit pictures only, and these have %d bits. Put "
                          "format=yuv420p or format=gray before it.",
                          stage->in.depth);
    if (block & (block - 1))
        return fail_usage(error, "block=%d is not a power of two, such as 128 or 256.", block);
    return 0;
}
