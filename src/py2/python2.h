/* Python 2.7, as a mode of a whole VM: set Config.dialect to this. docs/python2.md explains how it is made. */
#pragma once

#include "object/dialect.h"

/* Absent from a build that leaves Python 2 out. */
extern const Dialect python2_dialect __attribute__((weak));
