#include "study/rungs.h"

#define RESIZE ",scale=iw*2/3:-2"
#define COLOUR ",eq=contrast=1.1:saturation=1.2"

const Rung rungs[RUNG_COUNT] = {
    {"deint., resize", "bwdif=0" RESIZE, "0.53"},
    {"+ denoise", "bwdif=0,hqdn3d" RESIZE, "0.83"},
    {"+ sharpen", "bwdif=0,hqdn3d,unsharp" RESIZE, "2.11"},
    {"+ smart sharpen", "bwdif=0,hqdn3d,unsharp,cas" RESIZE, "4.43"},
    {"+ colour", "bwdif=0,hqdn3d,unsharp,cas" COLOUR RESIZE, "unknown; at best 4.46"},
    {"+ nlmeans", "bwdif=0,hqdn3d,nlmeans=s=6,unsharp,cas" COLOUR RESIZE, "none"},
};
