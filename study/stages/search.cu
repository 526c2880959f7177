#include "filters/kernel.cuh"
#include "study/stages/search.h"

/* A thread for each vector of each neighbour that the frame has. */
FLN_KERNEL(search_sum, SearchSum)
{
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const int neighbour = static_cast<int>(blockIdx.y), index = neighbour * args.count + thread_x();
    const bool exists = neighbour_distance(neighbour) < 0 ? frame.facts.before : frame.facts.after;
    uint32_t mark =
        exists && thread_x() < args.count
            ? vector_mark(static_cast<const MotionVector *>(frame.scratch)[index], index)
            : 0;
#pragma unroll
    for (int step = WARP / 2; step; step /= 2)
        mark += warp_exchange(mark, step);
    if (threadIdx.x % WARP == 0)
        atomicAdd(static_cast<uint32_t *>(in_global_memory(frame.result)), mark);
}
