#pragma once

#include <stdint.h>
#include <time.h>

enum { NS_A_SECOND = 1000000000 };

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_A_SECOND + now.tv_nsec;
}

static inline int64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline double seconds_of(int64_t ns)
{
    return (double)ns / NS_A_SECOND;
}

static inline double seconds_since(int64_t start_ns)
{
    return seconds_of(now_ns() - start_ns);
}
