#pragma once

/* Makes the Nth allocation from now fail, on whichever thread; 0 for none. Returns how many there
 * have been since the last call. Those that FFmpeg makes for itself are out of reach. */
long fail_allocation(long nth);
