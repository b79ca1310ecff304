/* Audit events. The runtime supplies this. */
#pragma once

#include "object/binder.h"

/* Tells the hooks of sys.addaudithook, any of which may raise. */
void audit(Vm *vm, const char *event, const Args *args);
