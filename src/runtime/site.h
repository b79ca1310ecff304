/* What the site module does at start-up, without the cost of loading it when it would find nothing. */
#pragma once

#include "heap/value.h"

void site_prepare(Vm *vm);
