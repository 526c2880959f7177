/* The filters that Pegasys added one by one in 2008. */
#pragma once

/* A label, our chain, and their CUDA speed over CPU speed. */
typedef struct Rung {
    const char *label, *chain, *published;
} Rung;

enum { RUNG_COUNT = 6 };
extern const Rung rungs[RUNG_COUNT];
