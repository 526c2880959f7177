#include "filters/kernel.cuh"
#include "study/stages/reduce.h"

FLN_DEVICE unsigned own_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

FLN_DEVICE unsigned element_at(const GpuPlane &plane, unsigned x, unsigned y)
{
    return row_of<uint8_t>(plane, static_cast<int>(y))[x];
}

/* 0 for a thread beyond the last element. */
FLN_DEVICE unsigned own_element(const GpuFrame &frame, const ReduceLaunch &args)
{
    const unsigned i = own_index();
    return i < args.elements ? element_at(frame.in[0], i % args.width, i / args.width) : 0;
}

FLN_DEVICE void add_to_total(const GpuFrame &frame, unsigned sum)
{
    atomicAdd(static_cast<ReduceTotal *>(in_global_memory(frame.result)), ReduceTotal{sum});
}

/* Lane 0 gets the sum. */
FLN_DEVICE unsigned sum_of_warp(unsigned value)
{
#pragma unroll
    for (int step = WARP / 2; step > 0; step /= 2)
        value += warp_from_after(value, step);
    return value;
}

FLN_DEVICE void add_block_by_shuffles(const GpuFrame &frame, unsigned value)
{
    __shared__ unsigned warp_sums[REDUCE_MAX_BLOCK / WARP];
    value = sum_of_warp(value);
    if (threadIdx.x % WARP == 0)
        warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();
    value = sum_of_warp(threadIdx.x < blockDim.x / WARP ? warp_sums[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        add_to_total(frame, value);
}

FLN_KERNEL(reduce_barriers, ReduceLaunch)
{
    __shared__ unsigned sums[REDUCE_MAX_BLOCK];
    const GpuFrame &frame = batch.frames[blockIdx.z];
    sums[threadIdx.x] = own_element(frame, args);
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        add_to_total(frame, sums[0]);
}

FLN_KERNEL(reduce_shuffles, ReduceLaunch)
{
    const GpuFrame &frame = batch.frames[blockIdx.z];
    add_block_by_shuffles(frame, own_element(frame, args));
}

FLN_KERNEL(reduce_serial, ReduceLaunch)
{
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const GpuPlane in = frame.in[0];
    const unsigned first = own_index(), threads = gridDim.x * blockDim.x, width = args.width;
    const unsigned count = (args.elements + threads - 1 - first) / threads;

    /* Stepping by columns and rows keeps division out of the loop. */
    const unsigned step_x = threads % width, step_y = threads / width;
    unsigned x = first % width, y = first / width, sum = 0;
#pragma unroll 8
    for (unsigned i = 0; i < count; i++) {
        sum += element_at(in, x, y);
        x += step_x;
        y += step_y;
        if (x >= width) {
            x -= width;
            y++;
        }
    }
    add_block_by_shuffles(frame, sum);
}
