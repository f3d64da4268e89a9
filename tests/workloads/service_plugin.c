// The library that busy_service copies, loads and unloads.
#include "workload.h"

void plugin_work(long steps) { spin(steps); }
