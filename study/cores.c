#include "study/cores.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/host.h"

/* The lowest-numbered thread of the same physical core. */
static size_t core_of(size_t cpu)
{
    char path[96], list[32] = "";
    (void)snprintf(path, sizeof path,
                   "/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
    file_append_first_line(list, sizeof list, path);
    return *list ? strtoul(list, NULL, 10) % CPU_SETSIZE : cpu;
}

int confine_to_cores(int count, FlnError *error)
{
    cpu_set_t allowed, chosen, cores;
    CPU_ZERO(&chosen);
    CPU_ZERO(&cores);
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return check(error, AVERROR(errno), "read the processor affinity");
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < count; cpu++) {
        const size_t core = CPU_ISSET(cpu, &allowed) ? core_of(cpu) : cpu;
        if (CPU_ISSET(cpu, &allowed) && !CPU_ISSET(core, &cores)) {
            CPU_SET(cpu, &chosen);
            CPU_SET(core, &cores);
        }
    }
    return sched_setaffinity(0, sizeof chosen, &chosen)
               ? check(error, AVERROR(errno), "set the processor affinity")
               : host_threads();
}
